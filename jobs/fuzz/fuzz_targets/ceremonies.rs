//! Fuzzes the parsers of key ceremonies.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::ceremonies::read(bytes));
