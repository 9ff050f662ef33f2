//! Fuzzes the parsers of poplar.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::poplar::read(bytes));
