#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    replicate_fuzz::harness::save(input);
});
