use serde::de::{DeserializeOwned, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::guard;
use super::zoo::Marker;
use crate::serde_bridge::{SerdeError, decode, encode, shape_of};

#[track_caller]
fn assert_names<T>(result: Result<T, SerdeError>, words: &str) {
    let error = result.err();
    assert!(matches!(&error, Some(SerdeError::Unsupported(text)) if text.contains(words)), "{error:?}");
}

#[derive(Serialize, Deserialize)]
struct Point {
    x: u8,
}

#[derive(Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    point: Point,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(u8),
    Text(String),
    Nothing,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Stop,
    Go { speed: u8 },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", content = "value")]
enum Adjacent {
    Small(u8),
    Large(u64),
}

#[test]
fn flatten_is_named_by_encode_decode_and_trace() {
    assert_names(encode(&Flat { point: Point { x: 1 } }), "flatten");
    assert_names(decode::<Flat>(&[1, 0], &mut guard()), "flatten");
    assert_names(shape_of::<Flat>(), "flatten");
}

#[test]
fn enums_with_other_representations_are_named() {
    fn check<T: Serialize + DeserializeOwned + 'static>(mixed: Vec<T>, attribute: &str) {
        assert_names(encode(&mixed), attribute);
        assert_names(shape_of::<T>(), attribute);
    }
    check(vec![Untagged::Number(1), Untagged::Text(String::new())], "untagged");
    check(vec![Untagged::Nothing, Untagged::Number(1)], "untagged");
    check(vec![Tagged::Stop, Tagged::Go { speed: 1 }], "tag = ");
    check(vec![Adjacent::Small(1), Adjacent::Large(1)], "tag = ");
    assert_names(decode::<Untagged>(&[1], &mut guard()), "untagged");
    assert_names(decode::<Adjacent>(&[0, 7], &mut guard()), "content = ");
}

#[test]
fn bytes_that_make_a_type_change_its_layout_are_an_error() {
    /// A flag, then a number whose width depends on it.
    struct Varying;
    impl<'de> Visitor<'de> for Varying {
        type Value = Self;
        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a flag and a number")
        }
        fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
            match fields.next_element()? {
                Some(true) => fields.next_element::<u16>().map(|_| self),
                _ => fields.next_element::<u8>().map(|_| self),
            }
        }
    }
    impl<'de> Deserialize<'de> for Varying {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_tuple(2, Self)
        }
    }
    assert_names(decode::<Vec<Varying>>(&[2, 0b10, 7, 7], &mut guard()), "differ in layout");
}

#[test]
fn trace_says_where_the_unsupported_part_is() {
    #[derive(Serialize, Deserialize)]
    enum Event {
        Quiet,
        Loud(Marker, Vec<Option<Untagged>>),
    }
    #[derive(Serialize, Deserialize)]
    struct Holder {
        id: u8,
        inner: Flat,
    }
    assert_names(shape_of::<Vec<Event>>(), "in `Event::Loud`: ");
    assert_names(shape_of::<Option<Holder>>(), "in `Holder.inner`: ");
}

#[test]
fn a_skipped_variant_is_named_wherever_its_enum_is_unless_it_comes_last() {
    #[derive(Serialize, Deserialize)]
    enum Shifted {
        Idle,
        #[serde(skip)]
        Local,
        Walk(u8),
        Run {
            speed: u8,
        },
    }
    #[derive(Serialize, Deserialize)]
    enum Harmless {
        Idle,
        #[serde(alias = "Jog")]
        Run(Box<Harmless>),
        #[serde(skip)]
        Local,
    }
    #[derive(Serialize, Deserialize)]
    enum Outer<T> {
        Deep(u8, Vec<Option<T>>, String),
        Other,
    }
    #[derive(Serialize, Deserialize)]
    struct Holder<T> {
        before: Point,
        table: std::collections::BTreeMap<u8, Outer<T>>,
        after: Point,
    }
    assert!(encode(&Shifted::Local).is_err() && encode(&Harmless::Local).is_err());
    assert_names(shape_of::<Shifted>(), "in `Shifted`: `#[serde(skip)]`");
    assert_names(shape_of::<Holder<Shifted>>(), "in `Shifted`: `#[serde(skip)]`");
    assert!(shape_of::<Holder<Harmless>>().is_ok());
}

#[test]
fn a_skipped_field_is_named() {
    #[derive(Serialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<u8>,
    }
    assert_names(encode(&Sparse { note: None }), "skip_serializing_if = ..)]` on `note`");
    assert_names(encode(&vec![Sparse { note: Some(1) }, Sparse { note: None }]), "skip_serializing_if");
}

#[test]
fn a_sequence_must_announce_its_true_length() {
    struct OneElement(Option<usize>);
    impl Serialize for OneElement {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut seq = serializer.serialize_seq(self.0)?;
            seq.serialize_element(&1u8)?;
            seq.end()
        }
    }
    assert_names(encode(&OneElement(None)), "unknown length");
    for announced in [0, 2, usize::MAX] {
        assert!(encode(&OneElement(Some(announced))).unwrap_err().to_string().contains("announced one length"));
    }
}

#[test]
fn a_variant_past_the_256th_is_refused() {
    struct Variant(u32);
    impl Serialize for Variant {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_unit_variant("Wide", self.0, "")
        }
    }
    assert_eq!(encode(&Variant(255)), Ok(vec![255]));
    assert_names(encode(&Variant(256)), "256 variants");
}
