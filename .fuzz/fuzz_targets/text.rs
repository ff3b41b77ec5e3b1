#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| binade_fuzz::exercise(bytes));
