//! PIR libraries: packing them, keeping them on devices, and answering queries from them.

#![forbid(unsafe_code)]

mod answer;
mod answerer;
mod command;
mod error;
mod library;
mod lookups;
mod measure;
mod pack;
mod parsers;
pub mod serve;
mod shelf;
mod tile;

pub use answer::answer;
pub use command::{Command, LookupOptions};
pub use error::PirError;
pub use library::{read_generation, read_key_server_key, read_publisher};
pub use pack::{PackOptions, TableOptions, pack, pack_table};
