//! Spark Connect messages to the unresolved tree.

mod expr;
mod literal;
mod relation;
mod source;

use std::collections::HashMap;
use std::fmt::{self, Debug, Write};

use bytes::Bytes;
use ferro_functions::Result;
use spark_connect_proto as proto;

use crate::error::invalid_plan;
use crate::text::{Lowering, Parameters};
use crate::tree::FileSources;

/// The artifacts that hold a large `createDataFrame`, by their hashes.
pub type Cached = HashMap<String, Bytes>;

pub struct Conversion<'a> {
    pub files: FileSources,
    cached: &'a Cached,
    /// The relations that subquery expressions name by plan id.
    references: HashMap<i64, &'a proto::Relation>,
    no_parameters: Parameters,
}

impl<'a> Conversion<'a> {
    pub fn new(cached: &'a Cached) -> Self {
        Self { files: FileSources::default(), cached, references: HashMap::new(), no_parameters: Parameters::default() }
    }

    pub fn lowering(&mut self) -> Lowering<'_> {
        Lowering { files: &mut self.files, parameters: &self.no_parameters }
    }
}

/// A field that protobuf lets a client leave out, but Spark Connect does not.
pub fn required<'a, T>(field: &'a Option<T>, name: &str) -> Result<&'a T> {
    field.as_ref().ok_or_else(|| invalid_plan(format_args!("{name} is missing")))
}

/// The name of a variant of a `oneof`. What it holds may be huge, so formatting stops before that.
pub fn variant_name(variant: &impl Debug) -> String {
    struct FirstPiece(String);
    impl Write for FirstPiece {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            self.0.push_str(piece);
            Err(fmt::Error)
        }
    }
    let mut name = FirstPiece(String::new());
    let _ = write!(name, "{variant:?}");
    name.0
}
