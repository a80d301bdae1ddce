use super::guard;
use super::zoo::{Everything, everything};
use crate::serde_bridge::{SerdeShape, decode, encode, shape_of};

#[test]
fn every_kind_of_value_comes_back_from_plain_bitcode_bytes() {
    let bytes = encode(&everything()).unwrap();
    assert_eq!(bytes, bitcode::serialize(&everything()).unwrap());
    assert_eq!(decode(&bytes, &mut guard()), Ok(everything()));
}

#[test]
fn a_shape_is_itself_a_value_that_can_be_sent() {
    let shape = shape_of::<Everything>().unwrap();
    assert!(!shape.expanded().contains('?'), "{}", shape.expanded());
    let mut five_levels = crate::serde_bridge::Guard { depth: 5, ..guard() };
    assert_eq!(decode::<SerdeShape>(&encode(&shape).unwrap(), &mut five_levels), Ok(shape));
}
