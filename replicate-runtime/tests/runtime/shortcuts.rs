//! The quick ways to write bits and round vectors, against the plain ones.

use replicate_runtime::__private::engine::{BitBuf, Flaws, Scalar};
use replicate_runtime::Vector;

/// Numbers of every length, at each edge.
fn numbers() -> impl Iterator<Item = u64> {
    (0..64).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]).chain([u64::MAX])
}

#[test]
fn a_packer_writes_what_a_buffer_does_from_any_position() {
    for start in 0..=64 {
        let (mut plain, mut packed) = (BitBuf::default(), BitBuf::default());
        plain.write(u64::MAX, start);
        packed.write(u64::MAX, start);
        let mut packer = packed.packer();
        for (number, count) in numbers().zip((0..=64).cycle()) {
            plain.write(number, count);
            plain.write_golomb(number, count % 16);
            packer.write(number, count);
            packer.write_golomb(number, count % 16);
            assert_eq!(packer.position(), plain.len());
        }
        drop(packer);
        assert_eq!(packed, plain);
    }
}

#[test]
fn a_code_takes_no_more_bits_than_a_packet_sets_aside_and_fails_to_read_with_fewer() {
    for (number, expected_bits) in numbers().flat_map(|number| [0, 1, 7, 15].map(|bits| (number, bits))) {
        let mut bits = BitBuf::default();
        bits.write_golomb(number, expected_bits);
        assert!(bits.len() as u64 <= (number >> expected_bits).saturating_add(u64::from(expected_bits) + 2));
        for length in 0..=bits.len() {
            let mut input = bits.slice(0..length);
            let read = input.read_golomb(expected_bits);
            assert_eq!((!input.has_failed()).then_some(read), (length == bits.len()).then_some(number));
        }
    }
}

#[test]
fn a_vector_rounds_as_its_floats_do_at_every_tie_and_limit() {
    let scalar = Scalar::Vector { precision: 1.0, range: None };
    for tie in numbers().map(|number| number as f32 + 0.5) {
        for x in [tie.next_down(), tie, tie.next_up()].into_iter().flat_map(|x| [x, -x]) {
            let lanes = scalar.quantise_vector(Vector::new(x, -2.5, 0.0), &mut Flaws::default());
            assert_eq!(lanes.map(|lane| lane as i32), [x.round() as i32, -3, 0], "{x}");
        }
    }
}
