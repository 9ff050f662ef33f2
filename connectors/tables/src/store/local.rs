//! Local folders, and local files that appear whole.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

use super::Stamp;
use crate::error::{Cause, TableError};

const ASIDE_PREFIX: &str = ".hushmill-unfinished-";

/// An unfinished file that has not grown for this long has no writer.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

pub(crate) fn stamp(metadata: &Metadata) -> Stamp {
    let nanos = i128::from(metadata.mtime()) * 1_000_000_000 + i128::from(metadata.mtime_nsec());
    Stamp { size: metadata.len(), version: nanos.to_string() }
}

pub(crate) fn is_aside(name: &str) -> bool {
    name.starts_with(ASIDE_PREFIX)
}

/// The relative names of the files below `root`, following links but not their loops.
/// `keep` is given each name and whether it is a folder.
pub(crate) fn walk(
    root: &Path,
    keep: &dyn Fn(&str, bool) -> bool,
) -> Result<Vec<String>, TableError> {
    let mut files = Vec::new();
    let mut folders = vec![(String::new(), Vec::new())];
    while let Some((prefix, mut ancestors)) = folders.pop() {
        let folder = root.join(&prefix);
        let naming = |error: io::Error| Cause::from(error).at(folder.display());
        let metadata = fs::metadata(&folder).map_err(naming)?;
        let identity = (metadata.dev(), metadata.ino());
        if ancestors.contains(&identity) {
            continue;
        }
        ancestors.push(identity);
        for entry in fs::read_dir(&folder).map_err(naming)? {
            let entry = entry.map_err(naming)?;
            let (name, is_folder) = (entry.file_name(), entry.path().is_dir());
            if !keep(&name.to_string_lossy(), is_folder) {
                continue;
            }
            let Some(name) = name.to_str() else {
                let why = "the name is not UTF-8; rename the file".into();
                return Err(Cause::BadLocation(why).at(entry.path().display()));
            };
            if is_folder {
                folders.push((format!("{prefix}{name}/"), ancestors.clone()));
            } else {
                files.push(format!("{prefix}{name}"));
            }
        }
    }
    Ok(files)
}

/// Removes a file, if it is there.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

pub(crate) fn remove_abandoned(folder: &Path) -> io::Result<()> {
    if !folder.is_dir() {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if is_aside(&entry.file_name().to_string_lossy()) && age() > Some(ABANDONED_AFTER) {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(parent(path))?.sync_all()
}

/// Like `create_dir_all`, but each new folder survives a power cut.
fn create_folders(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> =
        folder.ancestors().take_while(|f| !f.as_os_str().is_empty() && !f.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.into_iter().try_for_each(sync_parent)
}

/// The disk is handed a file in runs of this size, so that it works while the rest is encoded.
const WRITE_BACK_BYTES: u64 = 2 << 20;

/// A hidden file beside its target, which it replaces on `commit`.
pub(crate) struct Aside {
    file: BufWriter<File>,
    path: TempPath,
    target: PathBuf,
    /// The bytes that the disk has not been handed yet.
    waiting: Range<u64>,
}

impl Aside {
    pub(super) fn create(target: &Path, mode: u32) -> io::Result<Self> {
        if target.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        create_folders(parent(target))?;
        let (file, path) = tempfile::Builder::new()
            .prefix(ASIDE_PREFIX)
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(parent(target))?
            .into_parts();
        let file = BufWriter::with_capacity(64 << 10, file);
        Ok(Self { file, path, target: target.into(), waiting: 0..0 })
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.waiting.end += written as u64;
        if self.waiting.end - self.waiting.start >= WRITE_BACK_BYTES {
            // Linux starts to write such pages, and keeps them because they are still dirty. This
            // is only advice: `commit` syncs, and reports any fault.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(
                self.file.get_ref(),
                self.waiting.start,
                None,
                rustix::fs::Advice::DontNeed,
            );
            self.waiting.start = self.waiting.end;
        }
        Ok(written)
    }

    pub(super) fn commit(self) -> io::Result<()> {
        self.file.into_inner()?.sync_all()?;
        self.path.persist(&self.target)?;
        sync_parent(&self.target)
    }
}
