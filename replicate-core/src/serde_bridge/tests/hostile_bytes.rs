use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use super::zoo::{List, Marker, Tree, everything, hits, tree};
use super::{Random, assert_no_panic, guard};
use crate::serde_bridge::{Guard, SerdeError, decode, encode, inspect, shape_of};

const ROUNDS: usize = 3000;

/// A sequence's length of four billion, and nothing else.
const HUGE_LENGTH: [u8; 6] = [255, 2, 255, 255, 255, 255];

#[derive(Debug, Default, PartialEq, Deserialize)]
struct TakesNoBytes {
    #[serde(skip)]
    cache: u64,
}

#[test]
fn six_bytes_cannot_ask_for_billions_of_elements_that_take_no_bytes() {
    assert_eq!(decode::<Vec<TakesNoBytes>>(&HUGE_LENGTH, &mut guard()), Err(SerdeError::TooLarge));
    assert_eq!(decode::<Vec<()>>(&HUGE_LENGTH, &mut guard()), Err(SerdeError::TooLarge));
    assert_eq!(decode::<BTreeSet<()>>(&HUGE_LENGTH, &mut guard()), Err(SerdeError::TooLarge));
    assert_eq!(decode::<BTreeMap<(), ()>>(&HUGE_LENGTH, &mut guard()), Err(SerdeError::TooLarge));
}

#[test]
fn a_long_chain_of_boxes_does_not_overflow_the_stack() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(transparent)]
    struct Nested(Vec<Nested>);

    assert_eq!(decode::<List>(&[1; 1 << 20], &mut guard()), Err(SerdeError::TooDeep));
    assert_eq!(decode::<Tree>(&[0; 1 << 20], &mut guard()), Err(SerdeError::TooDeep));
    assert_eq!(decode::<Nested>(&[1; 1 << 20], &mut guard()), Err(SerdeError::TooDeep));
}

/// Two trees of one outline, where each leaf of the second has variant 255. bitcode makes room for 256 variants at
/// every leaf while it reads the first.
fn trees_with_bad_leaves(levels: u32, bytes: &mut Vec<u8>) {
    if levels == 0 {
        return bytes.extend([1, 255]);
    }
    bytes.extend([0, 0]);
    trees_with_bad_leaves(levels - 1, bytes);
    trees_with_bad_leaves(levels - 1, bytes);
}

#[test]
fn bad_variants_waiting_in_a_tree_cannot_make_bitcode_take_gigabytes() {
    let mut bytes = vec![2];
    trees_with_bad_leaves(15, &mut bytes);
    let mut roomy = Guard { memory: usize::MAX, ..guard() };
    assert_eq!(decode::<Vec<Tree>>(&bytes, &mut roomy).err(), Some(SerdeError::TooLarge));
}

#[test]
fn a_type_that_swallows_errors_cannot_read_on_in_a_column_that_failed_to_load() {
    #[derive(Debug, PartialEq)]
    struct Lenient(Option<u64>);
    impl<'de> Deserialize<'de> for Lenient {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            Ok(Self(u64::deserialize(from).ok()))
        }
    }
    assert!(matches!(decode::<Vec<Lenient>>(&[200], &mut guard()), Err(SerdeError::Malformed(_))));
}

/// Whatever the guard accepts, plain bitcode must read as the same value, and the shape must be able to inspect.
fn survives_mutation<T: Serialize + DeserializeOwned + 'static>(seed: u64, value: T) {
    let (valid, shape, mut random) = (encode(&value).unwrap(), shape_of::<T>().unwrap(), Random(seed));
    let mut accepted = 0;
    for _ in 0..ROUNDS {
        let bytes = random.mutated(&valid);
        let decoded = decode::<T>(&bytes, &mut Guard { memory: 1 << 14, ..guard() });
        let inspected = inspect(&shape, &bytes, &mut Guard { memory: 1 << 22, ..guard() });
        assert_no_panic(&decoded, &bytes);
        assert_no_panic(&inspected, &bytes);
        if let Ok(decoded) = decoded {
            accepted += 1;
            assert_eq!(encode(&decoded), encode(&bitcode::deserialize::<T>(&bytes).unwrap()), "{bytes:?}");
            assert_eq!(inspected.err(), None, "{bytes:?}");
        }
    }
    assert!(accepted > 0 && accepted < ROUNDS, "{accepted} accepted with seed {seed}");
}

#[test]
fn random_and_mutated_bytes_give_a_value_or_an_error() {
    survives_mutation(1, everything());
    survives_mutation(2, hits());
    survives_mutation(3, vec![tree(3), tree(1), tree(2)]);
    survives_mutation(4, vec![vec![Marker; 300], vec![]]);
    survives_mutation(5, vec![vec![Some(7u128); 9], vec![None]]);
    survives_mutation(6, vec!["é".repeat(200), String::new(), "z".into()]);
    survives_mutation(7, BTreeMap::from([('a', vec![true; 20]), ('b', vec![])]));
    survives_mutation(8, shape_of::<Vec<super::zoo::Hit>>().unwrap());
}
