//! Fuzzes the parsers of keys.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::keys::read(bytes));
