//! Where a file or a folder is.

use std::cmp::Ordering;
use std::fmt::{self, Debug, Display};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ferro_functions::{ErrorKind, Result, SparkError};
use object_store::path::Path;
use serde::{Deserialize, Serialize};

use super::failed;

/// An absolute path, as Hadoop has it: its text is not percent-encoded. `s3://` and `s3a://` name the same places.
#[derive(Clone, Serialize, Deserialize)]
pub struct Location {
    scheme: Scheme,
    /// The bucket, if any, and then each name behind a slash.
    text: Arc<str>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Scheme {
    File,
    S3,
    S3a,
}

impl Location {
    /// A path with no scheme is on this machine, and may be relative to the working directory.
    pub fn parse(given: &str) -> Result<Self> {
        let is_scheme = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphabetic())
                && word.chars().all(|character| character.is_ascii_alphanumeric() || "+-.".contains(character))
        };
        let Some((scheme, rest)) =
            given.split_once(':').filter(|(word, rest)| is_scheme(word) && rest.starts_with('/'))
        else {
            return Self::local(given);
        };
        let (authority, path) =
            rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_once('/').unwrap_or((rest, "")));
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "file" if matches!(authority, "" | "localhost") => return Self::local(&format!("/{path}")),
            "file" => return Err(invalid(format!("Wrong FS: {given}, expected: file:///"))),
            "s3" => Scheme::S3,
            "s3a" => Scheme::S3a,
            other => return Err(SparkError::unsupported(format!("paths on {other}://"))),
        };
        let is_in_name = |character: char| character.is_ascii_alphanumeric() || "-._".contains(character);
        if !authority.starts_with(|first: char| first.is_ascii_alphanumeric()) || !authority.chars().all(is_in_name) {
            // The path is not quoted, since what is wrong with it may be that it holds keys.
            return Err(invalid(
                "A path on S3 must be s3a://BUCKET/KEY, with only letters, digits, dots and dashes in the bucket's name. \
                 Keys belong in spark.hadoop.fs.s3a.access.key and spark.hadoop.fs.s3a.secret.key.",
            ));
        }
        Ok(Self { scheme, text: authority.into() }.join(path))
    }

    fn local(path: &str) -> Result<Self> {
        if path.is_empty() {
            return Err(invalid("Can not create a Path from an empty string"));
        }
        let absolute = std::path::absolute(path).map_err(|error| invalid(format!("Cannot resolve {path}: {error}")))?;
        Ok(Self { scheme: Scheme::File, text: "".into() }.join(&absolute.to_string_lossy()))
    }

    /// `relative` may hold slashes, `.` and `..`.
    pub fn join(&self, relative: &str) -> Self {
        let mut text = String::with_capacity(self.text.len() + relative.len() + 1) + &self.text;
        for name in relative.split('/') {
            match name {
                "" | "." => {}
                ".." => text.truncate(text.rfind('/').unwrap_or(text.len())),
                name => text.extend(["/", name]),
            }
        }
        Self { scheme: self.scheme, text: text.into() }
    }

    pub fn parent(&self) -> Option<Self> {
        self.text.rsplit_once('/').map(|(parent, _)| Self { scheme: self.scheme, text: parent.into() })
    }

    /// The top folder of the bucket or of the machine.
    pub fn root(&self) -> Self {
        Self { scheme: self.scheme, text: self.bucket().into() }
    }

    /// Empty for a root.
    pub fn name(&self) -> &str {
        self.text.rsplit_once('/').map_or("", |(_, name)| name)
    }

    /// The names that lead here from `folder`, with slashes between them.
    pub fn relative_to(&self, folder: &Self) -> Option<&str> {
        let rest = self.text.strip_prefix(&*folder.text)?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// Whether this is `folder`, or anywhere below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        self.relative_to(folder).is_some()
    }

    pub fn is_glob(&self) -> bool {
        super::glob::has_wildcards(self.path())
    }

    pub fn local_path(&self) -> Option<&std::path::Path> {
        (self.scheme == Scheme::File)
            .then(|| std::path::Path::new(if self.text.is_empty() { "/" } else { &*self.text }))
    }

    /// As `input_file_name()` spells it. Java's URIs leave letters beyond ASCII as they are.
    pub fn uri(&self) -> String {
        let mut uri = format!("{}://{}/", self.scheme(), self.bucket());
        for character in self.path().chars() {
            let is_plain = match character.is_ascii() {
                true => character.is_ascii_alphanumeric() || "/_-!.~'()*,;:$&+=@".contains(character),
                false => !character.is_whitespace() && !character.is_control(),
            };
            match is_plain {
                true => uri.push(character),
                false => character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| uri += &format!("%{byte:02X}")),
            }
        }
        uri
    }

    pub(super) fn bucket(&self) -> &str {
        self.text.split_once('/').map_or(&*self.text, |(bucket, _)| bucket)
    }

    /// From the root, with no slash at either end.
    pub(super) fn path(&self) -> &str {
        self.text.split_once('/').map_or("", |(_, path)| path)
    }

    pub(super) fn key(&self) -> Result<Path> {
        Path::parse(self.path()).map_err(|_| failed("use", self, "its name holds a control character"))
    }

    fn scheme(&self) -> &'static str {
        match self.scheme {
            Scheme::File => "file",
            Scheme::S3 => "s3",
            Scheme::S3a => "s3a",
        }
    }
}

fn invalid(message: impl Into<String>) -> SparkError {
    SparkError::plain(ErrorKind::IllegalArgument, message)
}

impl Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let slashes = if self.scheme == Scheme::File { "" } else { "//" };
        write!(formatter, "{}:{slashes}{}/{}", self.scheme(), self.bucket(), self.path())
    }
}

impl Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Location {}

impl Hash for Location {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text.hash(hasher);
    }
}

impl Ord for Location {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl PartialOrd for Location {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
