//! Fuzzes the parsers of tables.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::tables::read(bytes));
