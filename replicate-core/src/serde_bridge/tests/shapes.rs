use std::collections::{BTreeMap, HashMap, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::num::{NonZeroI8, NonZeroU32};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::zoo::{Hit, List, Tree};
use crate::serde_bridge::{encode, shape_of};

fn expanded<T: Serialize + DeserializeOwned + 'static>() -> String {
    shape_of::<T>().unwrap().expanded()
}

/// Declares a type that is read as `$raw` and accepted only if `$accepts`.
macro_rules! checked {
    ($name:ident, $raw:ty, $text:literal, $accepts:expr) => {
        #[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = $text)]
        struct $name($raw);
        impl TryFrom<$raw> for $name {
            type Error = &'static str;
            fn try_from(raw: $raw) -> Result<Self, Self::Error> {
                let accepts: fn($raw) -> bool = $accepts;
                if accepts(raw.to_owned()) { Ok(Self(raw)) } else { Err("refused") }
            }
        }
    };
}

checked!(Password, String, "String", |text| text == "swordfish");

#[test]
fn every_field_and_variant_is_found() {
    assert_eq!(shape_of::<Option<Hit>>().unwrap().to_string(), "Option<Hit>");
    assert_eq!(
        expanded::<Option<Hit>>(),
        "Option<Hit> where struct Hit { damage: u16, part: Part, by: Option<ActorRef> }, \
         enum Part { Head, Limb(u8), Point(f32, f64), Armour { name: String } }"
    );
    assert_eq!(expanded::<BTreeMap<char, ([i8; 4], (bool,), ())>>(), "Map<char, ([i8; 4], (bool,), ())>");
}

#[test]
fn recursive_types_end_even_when_their_first_variant_does_not() {
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Nameless(Vec<Nameless>);

    assert_eq!(
        expanded::<(Tree, List, u8)>(),
        "(Tree, List, u8) where enum Tree { Fork(Tree, Tree), Leaf }, struct List(Option<List>)"
    );
    assert_eq!(expanded::<Nameless>(), "Vec<..>");
}

#[derive(Serialize, Deserialize)]
struct Wrap<T> {
    inner: T,
}

#[test]
fn generics_of_one_name_are_told_apart_even_inside_each_other() {
    assert_eq!(
        expanded::<(Wrap<Wrap<u8>>, Wrap<f32>)>(),
        "(Wrap, Wrap#2) where struct Wrap { inner: Wrap#3 }, struct Wrap#2 { inner: f32 }, struct Wrap#3 { inner: u8 }"
    );
    assert_ne!(shape_of::<Wrap<Wrap<u8>>>(), shape_of::<Wrap<Wrap<i8>>>());
}

#[test]
fn types_that_look_the_same_to_serde_have_one_shape() {
    assert_eq!(shape_of::<(Wrap<Vec<u64>>, Wrap<Vec<u64>>)>(), shape_of::<(Wrap<VecDeque<usize>>, Wrap<Box<[u64]>>)>());
    assert_eq!(shape_of::<HashMap<u8, Box<Hit>>>(), shape_of::<BTreeMap<u8, Hit>>());
}

#[test]
fn tracing_gets_past_types_that_check_their_values() {
    checked!(Zero, u8, "u8", |number| number == 0);
    checked!(Rising, (u8, u8), "(u8, u8)", |(min, max)| min < max);
    checked!(Filled, Vec<NonZeroU32>, "Vec<NonZeroU32>", |items| items.len() > 1);
    checked!(Address, String, "String", |text| text.parse::<IpAddr>().is_ok());
    checked!(Asserts, u16, "u16", |number| 100 / (number - 1) > 0);

    assert_eq!(
        expanded::<(Zero, NonZeroI8, Rising, Filled, Address, Asserts, bool)>(),
        "(u8, i8, (u8, u8), Vec<u32>, String, u16, bool)"
    );
    let text = expanded::<(IpAddr, SocketAddr, Duration, SystemTime, std::ffi::CString, bool)>();
    assert!(text.starts_with("(IpAddr, SocketAddr, Duration, SystemTime, Bytes, bool) where"), "{text}");
    assert!(text.contains("V6([u8; 16])") && !text.contains('?'), "{text}");
}

#[test]
fn a_value_that_cannot_be_guessed_hides_only_the_rest_of_its_tuple() {
    #[derive(Serialize, Deserialize)]
    struct Login {
        password: Password,
        #[serde(alias = "age")]
        years: Wrap<u8>,
        pair: (Password, u8),
        table: BTreeMap<Password, u8>,
    }
    assert_eq!(
        expanded::<Login>(),
        "Login where struct Login { password: String, age|years: Wrap, pair: (String, ?), table: Map<String, ?> }, \
         struct Wrap { inner: u8 }"
    );
}

#[test]
fn aliases_and_skipped_fields_do_not_shift_names() {
    #[derive(Serialize, Deserialize)]
    enum Order {
        #[serde(alias = "Halt")]
        Stop,
        Go {
            #[serde(skip)]
            _cache: u64,
            #[serde(alias = "pace", rename = "velocity")]
            speed: u8,
            far: bool,
        },
    }
    assert_eq!(expanded::<Order>(), "Order where enum Order { Halt|Stop, Go { pace|velocity: u8, far: bool } }");
}

#[test]
fn the_stored_form_of_a_shape_does_not_change() {
    use crate::serde_bridge::shape::Kind::{Enum, Handle, Opaque, Option, Seq, String, Struct, U8};
    let stored = |kind| encode(&kind).unwrap()[0];
    assert_eq!([Opaque, U8, String, Handle, Option, Seq, Struct, Enum].map(stored), [0, 3, 16, 18, 19, 20, 24, 25]);

    let table = vec![(Struct, "Wrap", vec![("inner", 1u32)]), (Seq, "", vec![("", 2)]), (U8, "", vec![])];
    assert_eq!(encode(&shape_of::<Wrap<Vec<u8>>>().unwrap()), encode(&table));
}
