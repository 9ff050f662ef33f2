//! The host's `crypto.getRandomValues`, as the source of `rand`.

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    fn fill_random(start: *mut u8, length: usize);
}

/// The function that `getrandom` calls under the flag in `.cargo/config.toml`.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    start: *mut u8,
    length: usize,
) -> Result<(), getrandom::Error> {
    // SAFETY: the caller lends these bytes, and the host writes all of them or throws.
    unsafe { fill_random(start, length) };
    Ok(())
}
