//! SplitMix64, so that every program plays the same game.

pub struct Random(pub u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)]
            .into_iter()
            .fold(self.0, |value, (shift, factor)| (value ^ value >> shift).wrapping_mul(factor));
        mixed ^ mixed >> 31
    }

    /// From zero up to one.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// From `-reach` up to `reach`.
    pub fn within(&mut self, reach: f64) -> f64 {
        (2.0 * self.fraction() - 1.0) * reach
    }

    pub fn index(&mut self, len: usize) -> usize {
        (self.bits() % len as u64) as usize
    }
}
