//! Fuzzes the parsers of manifests.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hushmill_fuzz::manifests::read(bytes));
