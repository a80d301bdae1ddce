use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::guard;
use super::zoo::{Hit, List, Part, Ref, hits, tree};
use crate::serde_bridge::{Guard, SerdeError, decode, encode};

fn through<T: Serialize + DeserializeOwned>(value: &T, guard: &mut Guard) -> Result<T, SerdeError> {
    decode(&encode(value)?, guard)
}

#[track_caller]
fn assert_takes<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, memory: usize) {
    assert_eq!(through(&value, &mut Guard { memory: memory - 1, ..guard() }), Err(SerdeError::TooLarge));
    let mut enough = Guard { memory, ..guard() };
    assert_eq!(through(&value, &mut enough), Ok(value));
    assert_eq!(enough.memory, 0);
}

#[test]
fn elements_strings_and_boxes_are_charged_their_size() {
    assert_takes(vec![7u32; 10_000], 40_000);
    assert_takes(vec![(); 100_000], 100_000);
    assert_takes((1u8, "four".to_owned()), 4);
    assert_takes(vec!["ab".to_owned(); 3], 3 * (size_of::<String>() + 2));
    assert_takes(BTreeMap::from([(1u16, 1u64), (2, 2)]), 20);
    assert_takes(vec![Some(Box::new([0u64; 32])), None], 2 * size_of::<usize>() + 256);
}

#[test]
fn nesting_is_allowed_up_to_the_limit_and_siblings_do_not_add_to_it() {
    let value = vec![(Some(1u8), Some(2u8)); 100];
    let mut exact = Guard { depth: 3, ..guard() };
    assert_eq!(through(&value, &mut exact).as_ref(), Ok(&value));
    assert_eq!(exact.depth, 3);
    assert_eq!(through(&value, &mut Guard { depth: 2, ..guard() }), Err(SerdeError::TooDeep));
}

#[test]
fn a_sender_is_told_of_a_value_that_no_receiver_would_take() {
    let list = |links| (0..links).fold(List(None), |rest, _| List(Some(Box::new(rest))));
    assert_eq!(through(&list(255), &mut Guard { depth: 512, ..guard() }), Ok(list(255)));
    assert_eq!(encode(&list(256)), Err(SerdeError::TooDeep));

    assert_eq!(through(&tree(14), &mut guard()), Ok(tree(14)));
    assert_eq!(through(&vec![tree(8); 50], &mut guard()), Ok(vec![tree(8); 50]));
    assert_eq!(encode(&vec![tree(10); 2]), Err(SerdeError::TooLarge));
}

#[test]
fn a_list_of_large_arrays_of_enums_is_not_taken_for_a_hostile_tree() {
    let chunks = vec![Some([[[Some(1u8); 16]; 16]; 16]); 2];
    assert!(through(&chunks, &mut guard()) == Ok(chunks));
}

#[test]
fn nan_and_infinity_are_refused_at_any_depth_only_when_asked() {
    for part in [Part::Point(f32::NAN, 0.0), Part::Point(0.0, f64::NEG_INFINITY)] {
        let value = vec![Some(part)];
        assert_eq!(through(&value, &mut Guard { finite_only: true, ..guard() }), Err(SerdeError::NotFinite));
        assert!(through(&value, &mut guard()).is_ok());
    }
    assert_eq!(through(&hits(), &mut Guard { finite_only: true, ..guard() }), Ok(hits()));
}

#[test]
fn handles_are_mapped_and_collected_and_other_numbers_are_not() {
    let mut mapping = Guard { map_handle: |handle| handle + 100, handles: Some(vec![9]), ..guard() };
    let value = through(&(Ref(1), 2u64, vec![Some(Ref(3))]), &mut mapping);
    assert_eq!(value, Ok((Ref(101), 2, vec![Some(Ref(103))])));
    assert_eq!(mapping.handles, Some(vec![9, 101, 103]));
}

#[test]
fn missing_and_spare_bytes_are_named() {
    let bytes = encode(&hits()).unwrap();
    let error = |bytes: &[u8]| decode::<Vec<Hit>>(bytes, &mut guard()).unwrap_err().to_string();
    assert!(error(&bytes[..bytes.len() - 1]).contains("end early"));
    assert!(error(&[&bytes[..], &[0]].concat()).contains("left over"));
}

#[test]
fn a_types_own_refusal_is_passed_on_short_and_printable() {
    #[derive(Debug, Deserialize)]
    #[serde(try_from = "String")]
    struct Refuses;
    impl TryFrom<String> for Refuses {
        type Error = String;
        fn try_from(text: String) -> Result<Self, String> {
            Err(format!("bad name {text}"))
        }
    }
    let bytes = encode(&["\x1b[2J\n".repeat(1000)]).unwrap();
    let message = decode::<[Refuses; 1]>(&bytes, &mut guard()).unwrap_err().to_string();
    assert!(message.starts_with("bad name \\u{1b}[2J\\n") && message.len() < 1000, "{message}");
}

#[test]
fn a_type_may_decode_or_panic_while_it_is_being_decoded() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(from = "Vec<u8>")]
    struct Packed(u16);
    impl From<Vec<u8>> for Packed {
        fn from(bytes: Vec<u8>) -> Self {
            Self(decode(&bytes, &mut guard()).expect("packed"))
        }
    }
    let error = decode::<Packed>(&[0], &mut guard()).unwrap_err().to_string();
    assert!(error.contains("panicked: packed"), "{error}");
    let bytes = encode(&(encode(&7u16).unwrap(), 8u8)).unwrap();
    assert_eq!(decode(&bytes, &mut guard()), Ok((Packed(7), 8u8)));
}
