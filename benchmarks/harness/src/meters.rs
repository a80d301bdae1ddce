//! CPU clocks, and an allocator that counts what the server asks for.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// What has been allocated on this thread while [`counting`] was on.
#[derive(Clone, Copy, Debug)]
pub struct Heap {
    pub live: isize,
    pub peak: isize,
    pub allocations: u64,
}

thread_local! {
    static IS_COUNTING: Cell<bool> = const { Cell::new(false) };
    static HEAP: Cell<Heap> = const { Cell::new(Heap { live: 0, peak: 0, allocations: 0 }) };
}

pub fn heap() -> Heap {
    HEAP.get()
}

/// Turns the counting of memory on or off for some work.
#[inline]
pub fn counting<T>(is_on: bool, work: impl FnOnce() -> T) -> T {
    let before = IS_COUNTING.replace(is_on);
    let result = work();
    IS_COUNTING.set(before);
    result
}

#[inline]
fn count(freed: usize, taken: usize) {
    if IS_COUNTING.get() {
        let Heap { live, peak, allocations } = HEAP.get();
        let live = live + taken as isize - freed as isize;
        HEAP.set(Heap { live, peak: peak.max(live), allocations: allocations + u64::from(taken > 0) });
    }
}

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: each method passes its arguments on to the system's allocator, and counting does not allocate.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(layout.size(), size);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        unsafe { System.dealloc(block, layout) }
    }
}

fn micros(clock: libc::clockid_t) -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`.
    assert_eq!(unsafe { libc::clock_gettime(clock, &raw mut time) }, 0, "this system has no CPU clock");
    time.tv_sec as f64 * 1e6 + time.tv_nsec as f64 / 1e3
}

/// The CPU time of all this process's threads so far.
pub fn process_micros() -> f64 {
    micros(libc::CLOCK_PROCESS_CPUTIME_ID)
}

/// The CPU time of this thread so far.
pub fn thread_micros() -> f64 {
    micros(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// The microseconds of CPU that some work takes, on whichever threads.
pub fn cpu_of(work: impl FnOnce()) -> f64 {
    let start = process_micros();
    work();
    process_micros() - start
}

/// The sample that this share of the others are below.
pub fn percentile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

pub fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}
