//! From the user's arguments to a list of files.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glob::{MatchOptions, Pattern};
use serde::{Deserialize, Serialize};

use crate::error::{Cause, Result, TableError};
use crate::folders::{self, is_data, is_data_path};
use crate::in_flight::{REQUESTS_IN_FLIGHT, in_flight};
use crate::location::{Location, Place};
use crate::memory::{MemoryTable, not_a_file};
use crate::read::Memos;
use crate::store::{Source, Stamp, local, s3};
use crate::text::Encoding;

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// One file of a job's input, as it was when it was found. Another process can read a saved one
/// from any working folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "SavedFile", try_from = "SavedFile")]
pub struct InputFile {
    name: String,
    pub(crate) location: Location,
    pub(crate) stamp: Stamp,
    /// How much of the name the user spelled out, in bytes.
    pub(crate) given: usize,
    pub(crate) encoding: Encoding,
    pub(crate) memos: Arc<Memos>,
}

impl InputFile {
    fn new(name: String, location: Location, stamp: Stamp, given: usize) -> Self {
        Self { name, location, stamp, given, encoding: Encoding::default(), memos: Arc::default() }
    }

    /// Whether it was found in a folder or by a glob, and not named.
    fn is_found(&self) -> bool {
        self.given < self.name.len()
    }

    /// That of its text, if it has text with no byte order mark.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The path as the user would know it, built from their argument.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    /// The modification time in nanoseconds, or the ETag.
    pub fn version(&self) -> &str {
        &self.stamp.version
    }

    /// Whether it is in an object store, where a reader mostly waits and many should work at once.
    pub fn is_remote(&self) -> bool {
        matches!(self.location.0, Place::S3(_))
    }

    /// The first and the last `length` bytes. Fails if it has changed since it was found.
    pub fn ends(&self, length: u64) -> Result<[Vec<u8>; 2], TableError> {
        let read = || -> Result<_> {
            let whole = Source::open(&self.location, &self.stamp)?.whole();
            let length = length.min(whole.len());
            Ok([whole.slice(0, length)?.to_vec()?, whole.after(whole.len() - length)?.to_vec()?])
        };
        read().map_err(|cause| cause.at(&self.name))
    }
}

#[derive(Serialize, Deserialize)]
struct SavedFile {
    name: String,
    location: String,
    size: u64,
    version: String,
    given: usize,
    #[serde(default)]
    encoding: Encoding,
}

impl From<InputFile> for SavedFile {
    fn from(InputFile { name, location, stamp, given, encoding, .. }: InputFile) -> Self {
        let absolute = location.as_path().and_then(|path| std::path::absolute(path).ok());
        let location = absolute.map_or(location, Location::from).to_string();
        Self { name, location, size: stamp.size, version: stamp.version, given, encoding }
    }
}

impl TryFrom<SavedFile> for InputFile {
    type Error = TableError;

    fn try_from(saved: SavedFile) -> Result<Self, TableError> {
        let SavedFile { name, location, size, version, given, encoding } = saved;
        let (location, stamp) = (Location::parse(&location)?, Stamp { size, version });
        Ok(Self { encoding, ..Self::new(name, location, stamp, given) })
    }
}

/// The files of a job's input, each once, sorted bytewise by name.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    files: Vec<InputFile>,
    left_out: Vec<String>,
}

impl Inputs {
    /// Expands files, folders, globs and `s3://` prefixes.
    ///
    /// In folders and globs, names that begin with `.` or `_` are left out, as Spark leaves them
    /// out. So are the side files of Athena and Spark. Every other file counts, whatever its
    /// extension. The folder of a Delta, Iceberg or Hudi table, or of an unfinished write, is refused.
    pub fn discover(arguments: &[String]) -> Result<Self, TableError> {
        let found = in_flight(arguments, REQUESTS_IN_FLIGHT, |argument| find(argument))?;
        let mut found: Found = found.into_iter().flatten().collect();
        found.sort_by(|(_, a), (_, b)| (&a.name, a.given).cmp(&(&b.name, b.given)));
        let mut seen = HashSet::new();
        let first_sight = |(identity, file)| seen.insert(identity).then_some(file);
        let mut inputs = Self::default();
        for file in found.into_iter().filter_map(first_sight) {
            match folders::side_file(&file.name, file.size()).filter(|_| file.is_found()) {
                Some(why) => inputs.left_out.push(format!("{} ({why})", file.name)),
                None => inputs.files.push(file),
            }
        }
        Ok(inputs)
    }

    /// Names the encoding of the files' text.
    pub fn with_encoding(mut self, encoding: Encoding) -> Self {
        self.files.iter_mut().for_each(|file| file.encoding = encoding);
        self
    }

    /// The side files that were found, each with what it is.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// The names of the files and folders that match a glob, with no look inside the folders.
    /// In S3 a folder is named by its files.
    pub fn names_matching(pattern: &str) -> Result<Vec<String>, TableError> {
        match Location::parse(pattern)?.0 {
            Place::Local(path) => {
                let paths = glob_local(&path.to_string_lossy())?;
                Ok(paths.iter().map(|path| path.to_string_lossy().into_owned()).collect())
            }
            Place::S3(object) => match Listing::of_glob(&object) {
                Ok(Listing { folder, chosen, .. }) => {
                    Ok(chosen.iter().map(|(name, _)| folder.join(name).to_string()).collect())
                }
                Err(Cause::NoMatch) => Ok(Vec::new()),
                Err(cause) => Err(cause.at(pattern)),
            },
            Place::Memory(_) => Err(not_a_file().at(pattern)),
        }
    }

    /// The files.
    pub fn files(&self) -> &[InputFile] {
        &self.files
    }

    /// The files that `keep` chooses.
    pub fn only<E>(&self, mut keep: impl FnMut(&InputFile) -> Result<bool, E>) -> Result<Self, E> {
        let mut files = Vec::new();
        for file in &self.files {
            if keep(file)? {
                files.push(file.clone());
            }
        }
        Ok(Self { files, left_out: self.left_out.clone() })
    }
}

/// Equal for two names of one file.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Inode { device: u64, number: u64 },
    Url(String),
}

type Found = Vec<(Identity, InputFile)>;

fn find(argument: &str) -> Result<Found, TableError> {
    let mut found = Vec::new();
    match Location::parse(argument)?.0 {
        Place::Local(path) => {
            find_local(&path, &mut found)?;
            require_plain_folders(&path, &found)?;
        }
        Place::S3(object) => find_s3(&object, &mut found)?,
        Place::Memory(table) => found.push(in_memory(table).map_err(|c| c.at(argument))?),
    }
    Ok(found)
}

/// The length of a pattern's leading folders that hold no wildcard, with their last slash.
fn fixed_prefix(pattern: &str) -> usize {
    let wildcard = pattern.find(WILDCARDS).unwrap_or(pattern.len());
    pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1)
}

fn bad_pattern(error: glob::PatternError) -> Cause {
    Cause::BadLocation(format!("no such file, and not a valid pattern: {}", error.msg))
}

fn find_local(path: &Path, found: &mut Found) -> Result<(), TableError> {
    let text = path.to_string_lossy();
    if path.exists() || !text.contains(WILDCARDS) {
        return add_local(path, text.len(), found);
    }
    // The glob crate drops a leading "./" from what it finds.
    let pattern = text.trim_start_matches("./");
    let given = fixed_prefix(pattern);
    let entries = glob_local(pattern)?;
    for entry in &entries {
        if is_data_path(entry.to_string_lossy().get(given..).unwrap_or(""), entry.is_dir()) {
            add_local(entry, given, found)?;
        }
    }
    if entries.is_empty() { Err(Cause::NoMatch.at(text)) } else { Ok(()) }
}

/// Looks into every folder from those of the found files up to the root of their table.
fn require_plain_folders(argument: &Path, found: &Found) -> Result<(), TableError> {
    let mut seen = BTreeSet::from_iter(argument.is_dir().then_some(argument));
    for (_, file) in found.iter().filter(|(_, file)| file.is_found()) {
        let root = folders::table_root(Path::new(file.name.get(..file.given).unwrap_or_default()));
        let above = Path::new(&file.name).ancestors().skip(1);
        seen.extend(above.take_while(|folder| folder.starts_with(root)));
    }
    let names_in = |folder: &Path| {
        let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
    };
    for folder in seen {
        let within = |inner| names_in(&folder.join(inner)).map(move |it| format!("{inner}/{it}"));
        let inner = ["metadata", folders::JOURNAL_FOLDER].into_iter().flat_map(within);
        for name in names_in(folder).chain(inner) {
            if let Some((_, cause)) = folders::objection(&name) {
                return Err(cause.at(Path::new(".")
                    .join(folder)
                    .display()
                    .to_string()
                    .trim_start_matches("./")));
            }
        }
    }
    Ok(())
}

fn glob_local(pattern: &str) -> Result<Vec<PathBuf>, TableError> {
    let unreadable = |error: glob::GlobError| {
        let folder = error.path().display().to_string();
        Cause::from(std::io::Error::from(error)).at(folder)
    };
    let entries = glob::glob(pattern).map_err(|error| bad_pattern(error).at(pattern))?;
    entries.map(|entry| entry.map_err(unreadable)).collect()
}

fn add_local(path: &Path, given: usize, found: &mut Found) -> Result<(), TableError> {
    let name = path.to_string_lossy().into_owned();
    let metadata = fs::metadata(path).map_err(|error| Cause::from(error).at(&name))?;
    if metadata.is_dir() {
        let below = local::walk(path, &is_data)?;
        return below.iter().try_for_each(|file| add_local(&path.join(file), given, found));
    }
    if !metadata.is_file() {
        let what = "a pipe or device".into();
        let cure = "jobs read their input more than once, so save it to a file";
        return Err(Cause::Unsupported { what, cure }.at(name));
    }
    let identity = Identity::Inode { device: metadata.dev(), number: metadata.ino() };
    let stamp = local::stamp(&metadata);
    found.push((identity, InputFile::new(name, path.into(), stamp, given)));
    Ok(())
}

fn in_memory(table: MemoryTable) -> Result<(Identity, InputFile)> {
    let (name, stamp) = (table.to_string(), table.contents()?.stamp);
    let (location, given) = (Location(Place::Memory(table)), name.len());
    Ok((Identity::Url(name.clone()), InputFile::new(name, location, stamp, given)))
}

fn find_s3(object: &s3::Object, found: &mut Found) -> Result<(), TableError> {
    let mut add = |file: s3::Object, stamp, given| {
        let (name, location) = (file.to_string(), Location(Place::S3(file)));
        found.push((Identity::Url(name.clone()), InputFile::new(name, location, stamp, given)));
    };
    let naming = |cause: Cause| cause.at(object);
    // A job's output may have an empty object beside it, named as its folder is.
    let is_pattern = object.key().contains(WILDCARDS);
    let itself = object.head().map_err(naming)?;
    let is_file = itself.as_ref().is_some_and(|stamp| stamp.size > 0);
    let below = if is_file { None } else { object.list_if_folder().map_err(naming)? };
    let listing = match (below, itself) {
        (Some(files), _) => Listing { folder: object.clone(), chosen: files.clone(), files },
        (None, Some(stamp)) => {
            add(object.clone(), stamp, object.to_string().len());
            return Ok(());
        }
        (None, None) if is_pattern => Listing::of_glob(object).map_err(naming)?,
        (None, None) => return Err(naming(Cause::NotFound)),
    };
    listing.require_plain_folders()?;
    let Listing { folder, chosen, .. } = listing;
    let given = folder.to_string().len();
    for (name, stamp) in chosen.into_iter().filter(|(name, _)| is_data_path(name, false)) {
        add(folder.join(&name), stamp, given);
    }
    Ok(())
}

/// The files below a folder in S3.
struct Listing {
    folder: s3::Object,
    files: Vec<(String, Stamp)>,
    /// Those that the argument names.
    chosen: Vec<(String, Stamp)>,
}

impl Listing {
    /// Of the folder in which the pattern's wildcards begin.
    fn of_glob(object: &s3::Object) -> Result<Self> {
        let (fixed, pattern) = object.key().split_at(fixed_prefix(object.key()));
        let pattern = Pattern::new(pattern).map_err(bad_pattern)?;
        let folder = object.root().join(fixed);
        let files = folder.list()?;
        let mut chosen = files.clone();
        chosen.retain(|(name, _)| matches_self_or_folder(&pattern, name));
        if chosen.is_empty() { Err(Cause::NoMatch) } else { Ok(Self { folder, files, chosen }) }
    }

    fn require_plain_folders(&self) -> Result<(), TableError> {
        let mut seen = HashSet::new();
        for (root, cause) in self.files.iter().filter_map(|(name, _)| folders::objection(name)) {
            if seen.insert(root) && self.chosen.iter().any(|(name, _)| name.starts_with(root)) {
                return Err(cause.at(self.folder.join(root)));
            }
        }
        let root = folders::table_root(Path::new(self.folder.key())).to_string_lossy();
        if root == self.folder.key() {
            return Ok(());
        }
        // The keys may have no right to look above their own prefix.
        let root = self.folder.root().join(&root);
        let objection = |records: &&str| {
            let first = root.join(records).first_names().unwrap_or_default();
            let mut paths = first.iter().map(|name| format!("{records}/{name}"));
            paths.find_map(|path| Some(folders::objection(&path)?.1.at(&root))).map_or(Ok(()), Err)
        };
        in_flight(&folders::RECORDS, REQUESTS_IN_FLIGHT, objection).map(drop)
    }
}

fn matches_self_or_folder(pattern: &Pattern, name: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let mut paths = Path::new(name).ancestors().filter(|path| !path.as_os_str().is_empty());
    paths.any(|path| pattern.matches_path_with(path, options))
}
