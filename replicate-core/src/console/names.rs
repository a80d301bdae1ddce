//! Finds the command that a typed name means.

use super::error::ConsoleError;

/// The place of `typed` among `names`. An exact match wins, and then the first.
pub fn find(typed: &str, names: impl Iterator<Item = &'static str> + Clone) -> Result<usize, ConsoleError> {
    let folded = fold(typed);
    let matches = names.clone().enumerate().filter(|(_, name)| fold(name) == folded);
    let found = matches.min_by_key(|&(_, name)| name != typed).map(|(place, _)| place);
    found.ok_or_else(|| ConsoleError::Unknown { name: typed.into(), nearest: nearest(&folded, names) })
}

/// A name in which `SetFOV`, `set_fov` and `set-fov` are equal.
fn fold(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
}

fn nearest(folded: &str, names: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let allowed = (folded.len() / 3).max(1);
    let candidates =
        names.map(|name| (fold(name), name)).filter(|(name, _)| name.len().abs_diff(folded.len()) <= allowed);
    let (distance, name) = candidates.map(|(other, name)| (strsim::osa_distance(folded, &other), name)).min()?;
    (distance <= allowed).then_some(name)
}
