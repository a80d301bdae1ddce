//! What handles and deadlines become while a save is read. serde has no other way to tell them.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub struct Translation {
    /// The bits of each saved id that is another here.
    pub handles: FxHashMap<u64, u64>,
    /// Whether all other ids mean nothing here, and how many of those have been read.
    pub is_closed: bool,
    pub cut: u64,
    /// The milliseconds by which this world's clock is ahead of the saved one.
    pub shift: i64,
}

thread_local! {
    static CURRENT: RefCell<Option<Translation>> = const { RefCell::new(None) };
}

/// Applies a translation while `code` runs, and gives it back.
pub fn during(translation: Translation, code: impl FnOnce()) -> Translation {
    struct Reset;

    impl Drop for Reset {
        fn drop(&mut self) {
            CURRENT.take();
        }
    }

    let _reset = Reset;
    CURRENT.set(Some(translation));
    code();
    CURRENT.take().unwrap_or_default()
}

pub fn handle(bits: u64) -> u64 {
    CURRENT.with_borrow_mut(|current| match current {
        Some(Translation { handles, .. }) if let Some(&new) = handles.get(&bits) => new,
        Some(Translation { is_closed: true, cut, .. }) if bits != 0 => {
            *cut += 1;
            0
        }
        _ => bits,
    })
}

/// The default deadline stays over.
pub fn moment(millis: u64) -> u64 {
    let shift = CURRENT.with_borrow(|current| current.as_ref().map_or(0, |translation| translation.shift));
    if millis == 0 { 0 } else { millis.saturating_add_signed(shift) }
}
