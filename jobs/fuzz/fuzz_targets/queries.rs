//! Fuzzes the parsers of queries.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::queries::read(bytes));
