//! Encoding, of nothing that would be read back as another value.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{PoisonError, RwLock};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::decode::decode;
use super::dry_run::{MAX_DEPTH, Rename, dry_run};
use super::error::{SerdeError, contain_panic};
use super::guard::Guard;
use super::shape::{Kind, SerdeShape};
use super::trace::trace;

/// Encodes a value of a type that is known to read what it writes. Its `Serialize` runs twice.
///
/// # Errors
/// If bitcode cannot carry the value, it is too deep or too large to be decoded, or its `Serialize` fails or panics.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, SerdeError> {
    contain_panic(|| dry_run(value, None, MAX_DEPTH, false).and_then(|_| serialize(value)))
}

fn serialize<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, SerdeError> {
    bitcode::serialize(value).map_err(|_| SerdeError::malformed("the value changed while it was being encoded"))
}

/// As [`encode`], for a game's type: the value must be what its `Deserialize` reads, within `depth` levels.
pub fn encode_checked<T: Serialize + DeserializeOwned + 'static>(value: &T, depth: u32) -> Result<Vec<u8>, SerdeError> {
    let Reading { shape, renames, is_partly_opaque } = Reading::of::<T>()?;
    contain_panic(|| {
        let findings = dry_run(value, Some(shape), depth, *is_partly_opaque)?;
        if let Some((rename, _)) = findings.renames.iter().find(|(rename, _)| !renames.contains(rename)) {
            return Err(never_read(rename));
        }
        let bytes = serialize(value)?;
        // Where tracing could not see what is read, only reading shows it.
        if *is_partly_opaque {
            let copy: T = decode(&bytes, &mut Guard::new(depth, usize::MAX))?;
            if dry_run(&copy, None, depth, true)?.digest != findings.digest {
                return Err(SerdeError::two_layouts("one value", "another"));
            }
        }
        Ok(bytes)
    })
}

/// The structure of `T`, the same on every platform.
///
/// # Errors
/// [`SerdeError::Unsupported`] if bitcode cannot carry a part of `T`, or `T` writes one layout and reads another.
pub fn shape_of<T: Serialize + DeserializeOwned + 'static>() -> Result<SerdeShape, SerdeError> {
    Reading::of::<T>().map(|reading| reading.shape.clone())
}

/// What a type's `Deserialize` reads.
struct Reading {
    shape: SerdeShape,
    /// The members that are written under another name, and were seen to be the same ones for all that.
    renames: BTreeSet<Rename>,
    is_partly_opaque: bool,
}

impl Reading {
    fn of<T: Serialize + DeserializeOwned + 'static>() -> Result<&'static Self, SerdeError> {
        static KNOWN: RwLock<BTreeMap<TypeId, Result<&Reading, SerdeError>>> = RwLock::new(BTreeMap::new());
        if let Some(known) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(&TypeId::of::<T>()) {
            return known.clone();
        }
        // Outside the lock, since this runs the game's code.
        let traced = trace::<T>().and_then(|(shape, samples)| Self::checked(shape, &samples));
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        known.entry(TypeId::of::<T>()).or_insert_with(|| traced.map(|reading| &*Box::leak(Box::new(reading)))).clone()
    }

    /// Writes made-up values, to see that they come out in the shape that they were read in.
    fn checked(shape: SerdeShape, samples: &[impl Serialize]) -> Result<Self, SerdeError> {
        let mut digests = BTreeMap::<Rename, BTreeSet<u64>>::new();
        for sample in samples {
            match contain_panic(|| dry_run(sample, Some(&shape), MAX_DEPTH, true)) {
                Ok(findings) => findings.renames.into_iter().for_each(|(rename, digest)| {
                    digests.entry(rename).or_default().insert(digest);
                }),
                Err(error @ SerdeError::Unsupported(_)) => return Err(error),
                // A type may refuse to write a value that no game would have made.
                Err(_) => {}
            }
        }
        // A field that is not read holds its default in every sample.
        if let Some((rename, _)) = digests.iter().find(|(rename, seen)| !rename.is_variant && seen.len() == 1) {
            return Err(never_read(rename));
        }
        let is_partly_opaque = shape.nodes.iter().any(|node| node.kind == Kind::Opaque);
        Ok(Self { shape, renames: digests.into_keys().collect(), is_partly_opaque })
    }
}

fn never_read(Rename { owner, name, .. }: &Rename) -> SerdeError {
    SerdeError::two_layouts(format_args!("`{name}`"), "something else in its place").within(owner)
}
