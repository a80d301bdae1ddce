//! Which codec a field gets, and what `#[derive(NetValue)]` does to a value.

use std::collections::{BTreeMap, HashMap};

use replicate_core::{ClassError, Classes, World, prelude::*};
use serde::{Deserialize, Serialize};

use crate::sent;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Tag(String);

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
enum Order {
    #[default]
    Wait,
    Turn(#[net(precision = 0.25, range = -1..=1)] f32),
    Go {
        to: Vector,
        tag: Tag,
    },
    Both(Box<Order>, Vec<Self>),
}

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
struct Pair<T, const N: usize>
where
    T: Clone,
{
    one: T,
    many: Vec<[T; N]>,
}

#[derive(NetValue, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Either(Vector);

#[test]
fn each_kind_of_variant_is_quantised_by_its_own_options() {
    let go = |x| Order::Go { to: Vector::new(x, 0.0, 0.0), tag: Tag("home".into()) };
    let written = Order::Both(Box::new(Order::Turn(0.3)), vec![Order::Wait, Order::Turn(7.0), go(1.6)]);
    let expected = Order::Both(Box::new(Order::Turn(0.25)), vec![Order::Wait, Order::Turn(1.0), go(819.0 / 512.0)]);
    assert_eq!(sent!(Order = written), expected);
}

#[test]
fn a_generic_value_travels_as_its_parameter_does() {
    let written = Pair { one: Vector::new(5.001, 0.0, 0.0), many: vec![[Vector::new(0.0, 6.999, 0.0); 2]] };
    let expected = Pair { one: Vector::new(5.0, 0.0, 0.0), many: vec![[Vector::new(0.0, 7.0, 0.0); 2]] };
    assert_eq!(sent!(Pair<Vector, 2> = written), expected);
}

#[test]
fn a_type_that_could_go_either_way_is_bit_packed() {
    assert_eq!(sent!(Either = Either(Vector::new(0.6, 0.0, 0.0))), Either(Vector::new(614.0 / 1024.0, 0.0, 0.0)));
}

#[test]
fn a_vector_inside_a_serde_type_is_exact() {
    let value = (Vector::new(0.6, 0.0, 0.0), Tag("a".into()));
    assert_eq!(sent!((Vector, Tag) = value.clone()), value);
}

#[test]
fn an_alias_gets_the_codec_of_its_type() {
    type Fuel = Option<[f32; 2]>;
    assert_eq!(sent!(Fuel = Some([0.3, 0.9]), precision = 0.5), Some([0.5, 1.0]));
}

#[test]
fn a_map_can_mix_a_serde_key_with_a_packed_value() {
    let map = |value| BTreeMap::from([(Tag("a".into()), value)]);
    assert_eq!(sent!(BTreeMap<Tag, f32> = map(0.3), precision = 0.5), map(0.5));
    let tags = HashMap::from([(1, Tag("a".into())), (2, Tag("b".into()))]);
    assert_eq!(sent!(HashMap<u8, Tag> = tags.clone()), tags);
}

#[test]
fn options_can_be_constants() {
    const STEP: f32 = 0.5;
    const MOST: u8 = 10;
    assert_eq!(sent!(f64 = 99.0, precision = STEP, range = -1..=MOST), 10.0);
}

#[test]
fn options_from_f32_constants_reach_the_end_of_their_range() {
    const STEP: f32 = 0.1;
    const MOST: f32 = 100.7;
    assert_eq!(sent!(f32 = 100.0, precision = STEP, range = 0..=100), 100.0);
    assert_eq!(sent!(f32 = MOST, precision = 0.1, range = 0..=MOST), MOST);
    assert_eq!(sent!(f32 = 3.0 / 4096.0, precision = 1.0 / 4096.0), 3.0 / 4096.0);
}

#[test]
fn precision_that_serde_would_ignore_is_refused() {
    #[derive(Actor, Default)]
    struct Shop {
        #[replicated(precision = 0.5)]
        prices: Option<BTreeMap<Tag, f32>>,
    }
    let error = World::new(Classes::new().with::<Shop>()).unwrap_err();
    assert!(matches!(error, ClassError::Unsendable { class: "Shop", member: "prices", .. }), "{error}");
    assert!(error.to_string().contains("`precision`"), "{error}");
}

#[test]
fn two_classes_of_one_name_are_refused_until_one_is_renamed() {
    #[derive(Actor, Default)]
    struct Door;
    #[derive(Actor, Default)]
    #[actor(name = "Door")]
    struct Gate;
    #[derive(Actor, Default)]
    #[actor(name = "castle.Door")]
    struct Portcullis;
    assert_eq!(
        World::new(Classes::new().with::<Door>().with::<Gate>()).unwrap_err(),
        ClassError::DuplicateName("Door")
    );
    assert!(World::new(Classes::new().with::<Door>().with::<Portcullis>()).is_ok());
}
