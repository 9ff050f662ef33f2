//! The protocols' clients, for JavaScript. `jobs/web/src/wasm.ts` is the other side.
//!
//! Every function takes byte strings and gives one, or an error's text. A protocol adds a module
//! of such functions, and names them with [`calls::export`].

mod ballots;
mod calls;
mod pir;
#[cfg(target_arch = "wasm32")]
mod random;
