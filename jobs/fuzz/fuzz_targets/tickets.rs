//! Fuzzes the parsers of tickets.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::tickets::read(bytes));
