//! The files of a folder, as a library's objects.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hushmill_engine::IoContext;

use crate::PirError;
use crate::library::{OPRF_KEY, SIGNING_KEY, read_key_server_key, read_publisher_key};

/// A file to be packed. A folder may have a million, so this is all that is kept of each.
pub(super) struct Source {
    /// Its path below the folder.
    pub(super) name: Box<str>,
    pub(super) bytes: u64,
    modified: i64,
}

impl Source {
    fn new(name: String, metadata: &Metadata) -> Self {
        Self { name: name.into(), bytes: metadata.len(), modified: modified(metadata) }
    }

    pub(super) fn is_still(&self, now: &Metadata) -> bool {
        (self.bytes, self.modified) == (now.len(), modified(now))
    }
}

/// In nanoseconds, which are only compared.
fn modified(metadata: &Metadata) -> i64 {
    metadata.mtime().wrapping_mul(1_000_000_000).wrapping_add(metadata.mtime_nsec())
}

/// What a folder holds, in byte order of names.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) sources: Vec<Source>,
    /// The hidden files and folders that are not among them.
    pub(super) left_out: Vec<String>,
}

/// Every file below `folder`. Links are followed. A name that begins with a dot counts only
/// `with_hidden`, since tools keep their settings and passwords under such names.
pub(super) fn list(folder: &Path, with_hidden: bool) -> Result<Listing, PirError> {
    if folder.is_file() {
        let reason = "it is a file; give a folder, or a table with --key and --value";
        return Err(PirError::Source { path: folder.to_owned(), reason });
    }
    let mut listing = Listing::default();
    listing.walk(folder, "", with_hidden, &mut Vec::new())?;
    if listing.sources.is_empty() {
        let reason = match listing.left_out.is_empty() {
            true => "it holds no files",
            false => "it holds only hidden files, which need --hidden",
        };
        return Err(PirError::Source { path: folder.to_owned(), reason });
    }
    listing.sources.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    listing.left_out.sort_unstable();
    Ok(listing)
}

impl Listing {
    fn walk(
        &mut self,
        folder: &Path,
        prefix: &str,
        with_hidden: bool,
        ancestors: &mut Vec<PathBuf>,
    ) -> Result<(), PirError> {
        let refuse = |path: &Path, reason| Err(PirError::Source { path: path.to_owned(), reason });
        let real = folder.canonicalize().or_cannot("open", folder)?;
        if ancestors.contains(&real) {
            return refuse(folder, "it links to a folder above it");
        }
        ancestors.push(real);
        for entry in fs::read_dir(folder).or_cannot("list", folder)? {
            let entry = entry.or_cannot("list", folder)?;
            let (path, own_name) = (entry.path(), entry.file_name());
            if !with_hidden && own_name.as_encoded_bytes().starts_with(b".") {
                self.left_out.push(format!("{prefix}{}", own_name.display()));
                continue;
            }
            let Some(name) = own_name.to_str().map(|name| format!("{prefix}{name}")) else {
                return refuse(&path, "its name is not UTF-8");
            };
            let metadata = fs::metadata(&path).or_cannot("open", &path)?;
            if metadata.is_dir() {
                self.walk(&path, &format!("{name}/"), with_hidden, ancestors)?;
            } else if !metadata.is_file() {
                return refuse(&path, "it is neither a file nor a folder");
            } else if is_secret_key(&path) {
                return refuse(&path, "it is one of a library's secret keys; keep those elsewhere");
            } else {
                self.sources.push(Source::new(name, &metadata));
            }
        }
        ancestors.pop();
        Ok(())
    }
}

fn is_secret_key(path: &Path) -> bool {
    let folder = path.parent().unwrap_or(path);
    (path.ends_with(SIGNING_KEY) && read_publisher_key(folder).is_ok())
        || (path.ends_with(OPRF_KEY) && read_key_server_key(folder).is_ok())
}
