//! Asks for memory ahead of its use.
//!
//! A game's own work between two ticks empties the caches, so replication mostly waits for memory, and each actor is a
//! chain of pointers. Following many chains a step at a time makes those waits overlap. No result depends on it.

const CACHE_LINE: usize = 64;
/// The processor keeps up by itself with anything longer that is read in order.
const MAX_BYTES: usize = 8 * CACHE_LINE;

/// Starts to bring a value into the cache, without what it points to.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    prefetch_start(value, size_of_val(value).min(MAX_BYTES));
}

/// As [`prefetch`], for a large value that is not read in order.
#[inline(always)]
pub fn prefetch_whole<T: ?Sized>(value: &T) {
    prefetch_start(value, size_of_val(value));
}

#[inline(always)]
fn prefetch_start<T: ?Sized>(value: &T, size: usize) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    let fetch = |offset| branches::prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
    // An empty slice points nowhere, which is harmless but slow.
    if size > 0 {
        let mut offset = 0;
        while offset < size {
            fetch(offset);
            offset += CACHE_LINE;
        }
        // Its end may be in one more line, unless it is as small as its alignment.
        if size > align_of_val(value) {
            fetch(size - 1);
        }
    }
}

/// Starts to bring the middle of one item into the cache. An index out of range is harmless, and is not checked.
#[inline(always)]
pub fn prefetch_item<T>(items: &[T], index: usize) {
    branches::prefetch_read_data::<u8, 0>(
        items.as_ptr().wrapping_add(index).cast::<u8>().wrapping_add(size_of::<T>() / 2),
    );
}
