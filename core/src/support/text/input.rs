//! Reading text files, within a limit on their size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{Error, Result, SecretString};

/// The size of the largest file that is read.
pub(crate) const LARGEST_FILE: u64 = 32 << 20;

/// Reads a file as UTF-8, or as UTF-16 if its byte-order mark says so.
///
/// # Errors
/// `Invalid`, naming the file, if it is missing, unreadable, larger than 32 MiB or not text.
pub fn read(path: &Path) -> Result<String> {
    read_up_to(path, LARGEST_FILE)
}

/// Like [`read`], with another limit in bytes.
pub(crate) fn read_up_to(path: &Path, limit: u64) -> Result<String> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
    decode(file, &name, limit)
}

/// Like [`read`], but a missing file is `None`.
///
/// # Errors
/// As for [`read`].
pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    match path.try_exists() {
        Ok(false) => Ok(None),
        // A folder of settings is set aside by naming `/dev/null` for it.
        Err(error) if error.kind() == std::io::ErrorKind::NotADirectory => Ok(None),
        _ => read(path).map(Some),
    }
}

/// Reads a file that holds one password or token, without the line break that an editor adds.
///
/// # Errors
/// As for [`read`], and if the file is empty.
pub fn read_secret(path: &Path) -> Result<SecretString> {
    match read(path)?.trim_end_matches(['\r', '\n']) {
        "" => Err(Error::invalid(format!("{} is empty", path.display()))),
        secret => Ok(secret.into()),
    }
}

/// Like [`read`], from a stream that errors call `name`.
///
/// # Errors
/// As for [`read`].
pub fn read_from(source: impl Read, name: &str) -> Result<String> {
    decode(source, name, LARGEST_FILE)
}

fn decode(source: impl Read, name: &str, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    source
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(name, &error))?;
    check_limit(bytes.len(), name, limit)?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let valid = text.split(char::REPLACEMENT_CHARACTER).next();
        let line = valid.unwrap_or_default().matches('\n').count() + 1;
        let message = format!("{name} is not valid {} at line {line}", encoding.name());
        return Err(Error::invalid(message).with_hint("save it as UTF-8"));
    }
    Ok(text.into_owned())
}

pub(crate) fn check_size(bytes: usize, name: &str) -> Result<()> {
    check_limit(bytes, name, LARGEST_FILE)
}

pub(crate) fn check_limit(bytes: usize, name: &str, limit: u64) -> Result<()> {
    if bytes as u64 > limit {
        return Err(Error::invalid(format!(
            "{name} is larger than the limit of {} MiB",
            limit >> 20
        )));
    }
    Ok(())
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    Error::invalid(format!("cannot read {name}: {error}"))
}
