//! Fuzzes the parsers of shares.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::shares::read(bytes));
