//! Java's properties format, in UTF-8.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use java_properties::{LineContent, PropertiesIter};

use crate::MetricsError;

const MOST_BYTES: u64 = 1 << 20;

pub(crate) fn read_file(path: &Path) -> Result<Vec<(String, String)>, MetricsError> {
    let (origin, mut bytes) = (path.display().to_string(), Vec::new());
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| unreadable(&origin, error))?;
    parse(&bytes, &origin)
}

/// The keys and values, in the order of their lines.
pub(super) fn parse(bytes: &[u8], origin: &str) -> Result<Vec<(String, String)>, MetricsError> {
    if bytes.len() as u64 > MOST_BYTES {
        return Err(unreadable(origin, "it is larger than 1 MiB"));
    }
    let mut pairs = Vec::new();
    for line in PropertiesIter::new_with_encoding(bytes, encoding_rs::UTF_8) {
        let line = line.map_err(|error| unreadable(origin, error))?;
        let number = line.line_number();
        if let LineContent::KVPair(key, value) = line.consume_content() {
            // Such a line is not quoted, since it may be the rest of a password or a private key.
            if !key.contains('.') && value.trim_matches('=').is_empty() {
                return Err(unreadable(origin, format!("line {number} is not key=value")));
            }
            pairs.push((key, value.trim().to_owned()));
        }
    }
    Ok(pairs)
}

fn unreadable(origin: &str, cause: impl ToString) -> MetricsError {
    MetricsError::Unreadable { origin: origin.to_owned(), cause: cause.to_string() }
}
