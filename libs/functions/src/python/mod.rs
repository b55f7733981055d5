//! Python functions in a logical plan.
//!
//! A call in an expression is a [`PythonCall`], which nothing can evaluate in place. The planner moves each into a
//! [`PythonNode`], whose rows go through a worker. Functions of whole partitions or groups are such nodes from the
//! start.

mod call;
mod node;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use call::PythonCall;
pub use node::{Operation, PythonNode};

use crate::{Result, SparkError, SparkType};

/// A function as a client sent it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PythonFunction {
    pub name: String,
    pub eval_type: EvalType,
    /// The pickle.
    pub command: Arc<[u8]>,
    /// The client's version, such as `3.11`.
    pub python: String,
    pub returns: SparkType,
    pub deterministic: bool,
    /// Whether all its tasks run at once.
    pub barrier: bool,
}

/// The pickle may be large, and the name nearly always tells functions apart.
impl Hash for PythonFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, self.command.len()).hash(state);
    }
}

/// What a function takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EvalType {
    pub role: Role,
    pub values: Values,
    /// Whether it takes an iterator of batches.
    pub iterates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Scalar,
    Aggregate,
    Partition,
    Group,
    Cogroup,
    Table,
}

/// The form in which a function sees its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Values {
    /// Python objects. A result of the wrong type is null.
    Pickled,
    /// Python objects. A result of the wrong type is cast by Arrow, or is an error.
    Objects,
    Pandas,
    Arrow,
}

impl EvalType {
    /// From its number in PySpark's `PythonEvalType`.
    pub fn from_number(number: i32) -> Result<Self> {
        use Values::{Arrow, Objects, Pandas, Pickled};
        let (role, values) = match number {
            100 => (Role::Scalar, Pickled),
            101 => (Role::Scalar, Objects),
            200 | 204 => (Role::Scalar, Pandas),
            250 | 251 => (Role::Scalar, Arrow),
            202 | 217 => (Role::Aggregate, Pandas),
            252 | 254 => (Role::Aggregate, Arrow),
            205 => (Role::Partition, Pandas),
            207 => (Role::Partition, Arrow),
            201 | 216 => (Role::Group, Pandas),
            209 | 215 => (Role::Group, Arrow),
            206 => (Role::Cogroup, Pandas),
            210 => (Role::Cogroup, Arrow),
            300 => (Role::Table, Pickled),
            301 => (Role::Table, Objects),
            302 => return Err(SparkError::unsupported("arrow_udtf")),
            208 | 211..=214 => return Err(SparkError::unsupported("Python functions with state")),
            other => return Err(SparkError::unsupported(format_args!("Python functions of the eval type {other}"))),
        };
        Ok(Self { role, values, iterates: matches!(number, 204 | 205 | 207 | 215..=217 | 251 | 254) })
    }
}
