//! Java's properties format, in UTF-8.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use java_properties::{LineContent, PropertiesIter};

use crate::text::not_utf8;

const MOST_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("Cannot read {origin}: {cause}")]
pub struct Unreadable {
    origin: String,
    pub cause: String,
}

/// The file of that name in `$SPARK_CONF_DIR`, or else in `$SPARK_HOME/conf`, if it is there.
pub fn default_file(name: &str) -> Option<PathBuf> {
    let folder = folder_in("SPARK_CONF_DIR").or_else(|| Some(folder_in("SPARK_HOME")?.join("conf")))?;
    Some(folder.join(name)).filter(|path| path.exists())
}

pub(crate) fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn read_file(path: &Path) -> Result<Vec<(String, String)>, Unreadable> {
    parse(&read_bytes(path)?, &path.display().to_string())
}

/// A file of settings, which has a limit on its size.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Unreadable> {
    let (origin, mut bytes) = (path.display().to_string(), Vec::new());
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| unreadable(&origin, error))?;
    check_size(&bytes, &origin).map(|()| bytes)
}

fn check_size(bytes: &[u8], origin: &str) -> Result<(), Unreadable> {
    if bytes.len() as u64 > MOST_BYTES { Err(unreadable(origin, "it is larger than 1 MiB")) } else { Ok(()) }
}

/// The keys and values, in the order of their lines.
pub fn parse(bytes: &[u8], origin: &str) -> Result<Vec<(String, String)>, Unreadable> {
    check_size(bytes, origin)?;
    // The library's own decoding panics if the bytes end within a character.
    let (text, mut pairs) = (encoding_rs::UTF_8.decode(bytes).0, Vec::new());
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
        let line = line.map_err(|error| unreadable(origin, error))?;
        let number = line.line_number();
        if let LineContent::KVPair(key, value) = line.consume_content() {
            // A comment in another encoding does no harm.
            if [&key, &value].iter().any(|text| text.contains([char::REPLACEMENT_CHARACTER, '\0'])) {
                return Err(unreadable(origin, not_utf8(number)));
            }
            // Such a line is not quoted, since it may be the rest of a password or a private key.
            if !key.contains('.') && value.trim_matches('=').is_empty() {
                return Err(unreadable(origin, format!("line {number} is not key=value")));
            }
            pairs.push((key, value.trim().to_owned()));
        }
    }
    Ok(pairs)
}

/// A file that [`parse`] reads back. The library's own writer garbles control characters.
pub fn write<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let escape = |character: char| match character.is_ascii_control() || r" =:#!\".contains(character) {
        true => format!(r"\u{:04x}", u32::from(character)),
        false => character.to_string(),
    };
    let escaped = |text: &str| text.chars().map(escape).collect::<String>();
    pairs.into_iter().map(|(key, value)| format!("{}={}\n", escaped(key), escaped(value))).collect()
}

pub(crate) fn unreadable(origin: &str, cause: impl ToString) -> Unreadable {
    Unreadable { origin: origin.to_owned(), cause: cause.to_string() }
}
