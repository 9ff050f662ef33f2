//! Parquet, Arrow IPC and CSV, on disk or in an object store, and Arrow in memory.
//!
//! A job names the columns it needs and gets byte-bounded batches of them, whatever wrote the
//! file. An unreadable value is a fault of its row; an unreadable file is a [`TableError`].
//!
//! ```no_run
//! use hushmill_tables::{Column, Inputs, ReadOptions};
//!
//! let options = ReadOptions::new(&[Column::text("client"), Column::bytes("ballot")]);
//! for file in Inputs::discover(&["ballots/".into()])?.files() {
//!     for batch in file.read(&options)? {
//!         let batch = batch?;
//!         for i in 0..batch.len() {
//!             println!("{:?} sent {:?} bytes", batch.text(0, i), batch.bytes(1, i).map(<[u8]>::len));
//!         }
//!     }
//! }
//! # Ok::<(), hushmill_tables::TableError>(())
//! ```

#![forbid(unsafe_code)]

mod ahead;
mod batch;
mod blob;
mod buffers;
mod error;
mod files;
mod folders;
mod in_flight;
mod inputs;
mod location;
mod memory;
mod options;
mod read;
mod spreadsheet;
mod store;
mod text;
mod values;
mod write;
mod written;

pub use ahead::{ReadAhead, Step, open_ahead};
pub use batch::Batch;
pub use blob::{BlobReader, BlobWriter};
pub use buffers::Space;
pub use error::{Cause, TableError};
pub use folders::JOURNAL_FOLDER;
pub use in_flight::{REQUESTS_IN_FLIGHT, in_flight};
pub use inputs::{InputFile, Inputs};
pub use location::Location;
pub use memory::MemoryTable;
pub use options::{Column, ReadOptions};
pub use read::{Batches, OpenFile};
pub use text::Encoding;
pub use write::TableWriter;
pub use written::Written;
