//! Spark Connect messages to the unresolved tree.

mod discovered;
mod expr;
mod grouping;
mod literal;
mod matching;
pub mod python;
mod relation;
mod reshape;
mod source;
mod uploads;
mod window;

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Debug, Write};
use std::sync::Arc;

use datafusion::catalog::TableProvider;
use ferro_functions::{Result, StructField};
use spark_connect_proto as proto;

use crate::error::invalid_plan;
use crate::text::{Lowering, Parameters};
use crate::tree::{Discovery, FileSources, Source, Statement};
use crate::view::Views;

/// Gives the rows and columns of a `Relation.extension`, from its type URL and its value.
pub type Extensions = Arc<dyn Fn(&str, &[u8]) -> Result<(Arc<dyn TableProvider>, Vec<StructField>)> + Send + Sync>;

/// The rows that a relation can refer to without holding them.
#[derive(Clone, Default)]
pub struct Known {
    pub uploads: Arc<uploads::Uploads>,
    pub checkpoints: HashMap<String, Source>,
    /// The plan ids of the calls of `createTable` that have been carried out.
    pub created_tables: HashSet<i64>,
    pub extensions: Option<Extensions>,
    pub views: Arc<Views>,
    pub conf: ferro_conf::Conf,
    pub discovered: discovered::Discovered,
}

impl Known {
    fn complete(&self, parameters: Parameters) -> Parameters {
        Parameters { views: self.views.clone(), conf: self.conf.clone(), ..parameters }
    }
}

pub struct Conversion<'a> {
    pub files: FileSources,
    /// Each comes after those that it reads.
    pub discoveries: Vec<Arc<Discovery>>,
    known: &'a Known,
    /// The relations that subquery expressions name by plan id.
    references: HashMap<i64, &'a proto::Relation>,
    /// How many relations have been converted. One that is referred to counts each time.
    converted: usize,
    no_parameters: Parameters,
}

impl<'a> Conversion<'a> {
    pub fn new(known: &'a Known) -> Self {
        Self {
            files: FileSources::default(),
            discoveries: Vec::new(),
            known,
            references: HashMap::new(),
            converted: 0,
            no_parameters: known.complete(Parameters::default()),
        }
    }

    pub fn lower(&mut self, sql: &str, parameters: Parameters) -> Result<Statement> {
        Lowering::new(&mut self.files, &self.known.complete(parameters)).statement(sql)
    }

    pub fn lowering(&mut self) -> Lowering<'_> {
        Lowering::new(&mut self.files, &self.no_parameters)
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
