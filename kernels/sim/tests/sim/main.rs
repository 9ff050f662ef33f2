//! Drives the simulator through the driver API. Only the tests in `compiled` need nvcc.

mod arithmetic;
#[cfg(feature = "cuda")]
mod compiled;
mod cublas;
mod device;
mod limits;
mod settings;
mod streams;
mod warps;
