//! Fuzzes the parsers of audits.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::audits::read(bytes));
