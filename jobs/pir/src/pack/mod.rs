//! `pir pack`: a folder of files or a table in, one generation of a library out.

mod folder;
mod lineage;
mod options;
mod report;
mod sealer;
mod sources;
mod store;
mod table;
mod titles;

pub use self::folder::pack;
pub use self::options::{PackOptions, TableOptions};
pub(crate) use self::report::Report;
pub(crate) use self::table::TableReport;
pub use self::table::pack_table;
pub(crate) use self::titles::FolderReport;
