//! The pieces in which a client uploads the rows of a large `createDataFrame`.
//!
//! A client never says that it is done with them, so they wait on disk until the session ends.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use bytes::Bytes;
use ferro_conf::{Conf, scratch};
use ferro_functions::{ErrorKind, Result, SparkError};
use parking_lot::Mutex;

use super::source::local_rows;
use crate::error::invalid_plan;
use crate::proto::ChunkedCachedLocalRelation;
use crate::tree::Plan;

/// Beyond this, the rows that were decoded before are dropped for the next.
const DECODED_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Uploads {
    stored: Mutex<Stored>,
    /// A client names the same rows in each question about a DataFrame.
    decoded: Mutex<Decoded>,
}

#[derive(Default)]
struct Stored {
    /// It has no name, so it cannot be left behind.
    file: Option<File>,
    end: u64,
    /// The start and the length of each piece, by its hash.
    places: HashMap<String, (u64, usize)>,
}

#[derive(Default)]
struct Decoded {
    /// By the hashes of the schema and of the rows.
    plans: HashMap<(Option<String>, Vec<String>), Plan>,
    bytes: usize,
}

impl Uploads {
    pub fn put(&self, hash: String, piece: &[u8], conf: &Conf) -> Result<()> {
        let Stored { file, end, places } = &mut *self.stored.lock();
        let file = match file {
            Some(file) => file,
            None => file.insert(nameless_file(conf).map_err(disk_failure)?),
        };
        file.write_all_at(piece, *end).map_err(disk_failure)?;
        places.insert(hash, (*end, piece.len()));
        *end += piece.len() as u64;
        Ok(())
    }

    pub fn has(&self, hash: &str) -> bool {
        self.stored.lock().places.contains_key(hash)
    }

    pub fn rows(&self, relation: &ChunkedCachedLocalRelation) -> Result<Plan> {
        let key = (relation.schema_hash.clone(), relation.data_hashes.clone());
        if let Some(rows) = self.decoded.lock().plans.get(&key) {
            return Ok(rows.clone());
        }
        let schema = relation.schema_hash.as_ref().map(|hash| self.piece(hash)).transpose()?;
        let pieces = relation.data_hashes.iter().map(|hash| self.piece(hash)).collect::<Result<Vec<_>>>()?;
        let rows = local_rows(&pieces, schema.as_deref().map(String::from_utf8_lossy).as_deref())?;
        let mut decoded = self.decoded.lock();
        if decoded.bytes > DECODED_BYTES {
            *decoded = Decoded::default();
        }
        decoded.bytes += pieces.iter().map(Bytes::len).sum::<usize>();
        decoded.plans.insert(key, rows.clone());
        Ok(rows)
    }

    fn piece(&self, hash: &str) -> Result<Bytes> {
        let stored = self.stored.lock();
        let never_sent = || invalid_plan(format_args!("the artifact cache/{hash} was never sent"));
        let (file, &(start, length)) = stored.file.as_ref().zip(stored.places.get(hash)).ok_or_else(never_sent)?;
        let mut bytes = vec![0; length];
        file.read_exact_at(&mut bytes, start).map_err(disk_failure)?;
        Ok(bytes.into())
    }
}

fn nameless_file(conf: &Conf) -> io::Result<File> {
    let parent = scratch::parent(conf);
    std::fs::create_dir_all(&parent).and_then(|()| tempfile::tempfile_in(parent))
}

fn disk_failure(error: io::Error) -> SparkError {
    let message = format!("The driver cannot keep uploaded rows in spark.local.dir: {error}");
    SparkError::new(ErrorKind::Spark, "TASK_WRITE_FAILED", message)
}
