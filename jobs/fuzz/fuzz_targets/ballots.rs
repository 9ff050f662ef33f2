//! Fuzzes the parsers of ballots.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::ballots::read(bytes));
