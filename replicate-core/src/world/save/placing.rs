//! Finds a save's placed actors in this build's map, which may have gained some, lost some or changed their order.

use rustc_hash::FxHashMap;

use super::classes::SavedClass;
use crate::world::World;

/// The place today of each saved one. It is the one of its class that starts at the same spot, or else the one of its class
/// that has its old place, which has been moved.
pub(super) fn places_today(world: &World, classes: &[SavedClass], saved: &[(usize, [u32; 4])]) -> Vec<Option<usize>> {
    let today: Vec<_> = world.map.marks().map(|(type_id, mark)| (world.registry.find(type_id), mark)).collect();
    let mut by_mark = FxHashMap::<_, Vec<_>>::default();
    today.iter().enumerate().rev().for_each(|(place, key)| by_mark.entry(*key).or_default().push(place));
    let mut places: Vec<_> =
        saved.iter().map(|&(class, mark)| by_mark.get_mut(&(classes[class].now, mark))?.pop()).collect();
    let mut is_taken = vec![false; today.len()];
    places.iter().flatten().for_each(|&place| is_taken[place] = true);
    for (old, place) in places.iter_mut().enumerate().filter(|(_, place)| place.is_none()) {
        *place = today.get(old).filter(|(class, _)| *class == classes[saved[old].0].now && !is_taken[old]).map(|_| old);
    }
    places
}
