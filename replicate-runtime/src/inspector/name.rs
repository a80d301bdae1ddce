//! An actor's id as the page, logs and `replicate-demo dump` spell it, such as `#12v0`.

use replicate_core::__private::engine::{ActorId, Origin};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name(ActorId);

impl From<ActorId> for Name {
    fn from(id: ActorId) -> Self {
        Self(id)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:?}", self.0))
    }
}

pub fn parse(name: &str) -> Option<ActorId> {
    let (prefix, numbers) = name.split_once('#')?;
    let (index, generation) = numbers.split_once('v')?;
    let origin = if prefix == "placed" { Origin::Placed } else { Origin::Server };
    let (index, generation) = (index.parse::<u32>().ok()?, generation.parse::<u32>().ok()?);
    let id = ActorId::from_bits((origin as u64) << 62 | u64::from(generation) << 32 | u64::from(index));
    (format!("{id:?}") == name).then_some(id)
}
