//! Fuzzes the parsers of reports.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::reports::read(bytes));
