//! Checksums and cryptographic digests.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::SparkType;
use crate::kernel::Nulls;
use crate::string::{LOWER_DIGITS, push_hex};
use crate::table::param::{BINARY, INT};
use crate::table::{Function, scalar};

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("crc32", [BINARY], SparkType::Long, |b| b.map(|bytes: &[u8]| i64::from(crc32fast::hash(bytes)))),
        scalar("md5", [BINARY], SparkType::String, |b| b.map_text(write::<Md5>)),
        scalar("sha1", [BINARY], SparkType::String, |b| b.map_text(write::<Sha1>)).aliases(&["sha"]),
        scalar("sha2", [BINARY, INT], SparkType::String, |b| {
            b.map_text(|(bytes, bits): (&[u8], i32), out| {
                match bits {
                    224 => write::<Sha224>(bytes, out),
                    0 | 256 => write::<Sha256>(bytes, out),
                    384 => write::<Sha384>(bytes, out),
                    512 => write::<Sha512>(bytes, out),
                    _ => return None,
                }
                Some(())
            })
        })
        .nulls(Nulls::Adds),
    ]
}

fn write<D: Digest>(bytes: &[u8], out: &mut String) {
    push_hex(&D::digest(bytes), LOWER_DIGITS, out);
}
