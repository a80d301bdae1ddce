//! What writing and reading both do to a number.

/// Past this many prefix bits, a varint spells its length out.
pub(super) const LONGEST_PREFIX: u32 = 11;

/// The bits that `value` needs: none for zero.
#[inline]
pub fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// Maps 0, -1, 1, -2.. to 0, 1, 2, 3..
#[inline]
pub fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// The reverse of [`zigzag`].
#[inline]
pub fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

/// The places of a word's set bits, counted from `base`.
#[inline]
pub fn ones(mut word: u64, base: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| base + word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

#[inline]
pub(super) fn low(value: u64, count: u32) -> u64 {
    if count >= 64 { value } else { value & ((1 << count) - 1) }
}
