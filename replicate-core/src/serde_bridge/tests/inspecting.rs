use super::zoo::{Everything, Hit, everything, hits};
use super::{Random, assert_no_panic, guard};
use crate::serde_bridge::Inspected::{F32, F64, Handle, List, Map, Null, Record, Signed, Text, Unsigned};
use crate::serde_bridge::shape::{Kind, Member, Node};
use crate::serde_bridge::{Guard, Inspected, SerdeError, SerdeShape, decode, encode, inspect, shape_of};

fn record<const N: usize>(fields: [(&str, Inspected); N]) -> Inspected {
    Record(fields.map(|(name, value)| (name.to_owned(), value)).into())
}

fn shape(nodes: impl IntoIterator<Item = (Kind, Vec<u32>)>) -> SerdeShape {
    let node = |(kind, members): (Kind, Vec<u32>)| Node {
        kind,
        name: String::new(),
        members: members.into_iter().map(|node| Member { name: String::new(), node }).collect(),
    };
    SerdeShape { nodes: nodes.into_iter().map(node).collect() }
}

#[test]
fn a_value_is_read_by_its_shape_alone() {
    let mut mapping = Guard { map_handle: |handle| handle * 10, ..guard() };
    let tree = inspect(&shape_of::<Vec<Hit>>().unwrap(), &encode(&hits()[..4]).unwrap(), &mut mapping);
    let hit = |damage, part, by| record([("damage", Unsigned(damage)), ("part", part), ("by", by)]);
    let expected = vec![
        hit(1, record([("Point", List(vec![F32(0.5), F64(-2.0)]))]), Null),
        hit(2, Text("Head".into()), Handle(20)),
        hit(3, record([("Armour", record([("name", Text("écu".into()))]))]), Null),
        hit(4, record([("Limb", Unsigned(3))]), Handle(40)),
    ];
    assert_eq!(tree, Ok(List(expected)));
}

#[test]
fn maps_and_negative_numbers_keep_their_values() {
    type Table = std::collections::BTreeMap<i8, i128>;
    let bytes = encode(&Table::from([(-1, i128::MIN)])).unwrap();
    let tree = inspect(&shape_of::<Table>().unwrap(), &bytes, &mut guard());
    assert_eq!(tree, Ok(Map(vec![(Signed(-1), Signed(i128::MIN))])));
}

#[test]
fn a_tree_serialises_as_plain_data() {
    use std::collections::BTreeMap;
    assert_eq!(encode(&Handle(7)), encode(&BTreeMap::from([("actor", 7u64)])));
    assert_eq!(encode(&record([("x", F32(0.5))])), encode(&BTreeMap::from([("x", 0.5f32)])));
    assert_eq!(encode(&Map(vec![(Signed(1), Null)])), encode(&vec![(1i128, ())]));
}

#[test]
fn an_opaque_part_is_an_error_only_when_the_value_has_one() {
    let shape = shape([(Kind::Option, vec![1]), (Kind::Opaque, vec![])]);
    assert_eq!(inspect(&shape, &[0], &mut guard()), Ok(Null));
    assert!(matches!(inspect(&shape, &[1, 5], &mut guard()), Err(SerdeError::Unsupported(_))));
}

#[test]
fn a_shape_that_loops_or_doubles_without_end_is_stopped() {
    for kind in [Kind::Newtype, Kind::Tuple] {
        assert_eq!(inspect(&shape([(kind, vec![0])]), &[], &mut guard()), Err(SerdeError::TooDeep));
    }
    let doubling = shape((1..60).map(|next| (Kind::Tuple, vec![next; 2])).chain([(Kind::Unit, vec![])]));
    assert_eq!(inspect(&doubling, &[], &mut guard()), Err(SerdeError::TooLarge));
    assert!(doubling.to_string().len() < 300 && doubling.expanded().len() < 17_000);
}

#[test]
fn long_field_names_are_charged_each_time_they_are_copied() {
    let mut shape = shape([(Kind::Seq, vec![1]), (Kind::Struct, vec![2]), (Kind::Unit, vec![])]);
    shape.nodes[1].members[0].name = "n".repeat(10_000);
    let mut left = guard();
    assert!(inspect(&shape, &[100], &mut left).is_ok());
    assert!(left.memory < guard().memory - 1_000_000);
    assert_eq!(inspect(&shape, &[200], &mut guard()), Err(SerdeError::TooLarge));
}

#[test]
fn damaged_shapes_can_be_printed_and_inspected_with() {
    let (stored, value) = (encode(&shape_of::<Everything>().unwrap()).unwrap(), encode(&everything()).unwrap());
    let mut random = Random(9);
    let mut tried = 0;
    for _ in 0..4000 {
        let Ok(shape) = decode::<SerdeShape>(&random.mutated(&stored), &mut guard()) else { continue };
        tried += 1;
        assert!(!shape.expanded().contains(char::is_control));
        assert_no_panic(&inspect(&shape, &value, &mut guard()), &value);
    }
    assert!(tried > 100, "{tried}");
}

#[test]
fn random_shapes_can_be_printed_and_inspected_with() {
    let mut random = Random(10);
    let mut accepted = 0;
    for _ in 0..4000 {
        let mut node = || {
            let lowest = [0, Kind::Option as usize][random.below(2)];
            let kind = lowest + random.below(Kind::Enum as usize + 1 - lowest);
            let kind = decode(&[kind as u8], &mut guard()).unwrap();
            (kind, (0..random.below(4)).map(|_| random.below(7) as u32).collect())
        };
        let shape = shape(std::iter::repeat_with(&mut node).take(6));
        let bytes = random.mutated(&[1, 0, 2, 1]);
        let result = inspect(&shape, &bytes, &mut Guard { memory: 1 << 14, ..guard() });
        assert_no_panic(&result, &bytes);
        assert!(shape.to_string().len() < 300);
        accepted += usize::from(result.is_ok());
    }
    assert!(accepted > 10, "{accepted}");
}
