mod hostile_bytes;
mod inspecting;
mod limits;
mod round_trips;
mod shapes;
mod unsupported;
mod zoo;

use super::Guard;

fn guard() -> Guard {
    Guard::new(64, 1 << 20)
}

/// SplitMix64, so that a seed repeats a run.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    /// Leans to the bytes that mean something to bitcode: variants, packings and the mark of a long length.
    fn byte(&mut self) -> u8 {
        match self.below(8) {
            0 => 255,
            1 | 2 => self.below(256) as u8,
            3 => self.below(12) as u8,
            _ => self.below(3) as u8,
        }
    }

    fn mutated(&mut self, bytes: &[u8]) -> Vec<u8> {
        if self.below(4) == 0 {
            return (0..self.below(48)).map(|_| self.byte()).collect();
        }
        let mut bytes = bytes.to_vec();
        for _ in 0..=self.below(3) {
            let at = self.below(bytes.len() + 1);
            match self.below(8) {
                0 => bytes.truncate(at),
                1 if at < bytes.len() => drop(bytes.remove(at)),
                3.. if at < bytes.len() => bytes[at] = self.byte(),
                _ => bytes.insert(at, self.byte()),
            }
        }
        bytes
    }
}

/// `decode` turns a panic into an error, but a game that aborts on panic would not have survived it.
#[track_caller]
fn assert_no_panic<T>(result: &Result<T, super::SerdeError>, bytes: &[u8]) {
    if let Err(error) = result {
        assert!(!error.to_string().contains("panicked"), "{error} on {bytes:?}");
    }
}
