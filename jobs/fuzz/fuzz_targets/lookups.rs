//! Fuzzes the parsers of lookups.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::lookups::read(bytes));
