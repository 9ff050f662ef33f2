//! Fuzzes the parsers of stubs.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::stubs::read(bytes));
