//! `hushmill._native`: runs the command's code in Python's process, and trades Arrow data with it.
//!
//! The typed functions that people call are in `hushmill/`, and its stubs in `hushmill/_native.pyi`.

mod arrow;
mod command;
mod errors;
mod pir;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::arrow::{Memory, export_stream};
    #[pymodule_export]
    use crate::command::{call, main};
    #[pymodule_export]
    use crate::pir::PirSession;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
