//! Spark's types, casts, arithmetic and functions, as DataFusion expressions.
//!
//! ```text
//! lookup("upper") ─> Function ──call(args)──> Typed { expr, data_type, nullable, name }
//!                    a row of the table         │ native DataFusion expressions where they mean the same,
//!                                               └ and otherwise the row's kernel, which `encode_udf` can ship
//! ```
//!
//! Every cast is decided while a call is resolved, so DataFusion's own type coercion never runs.
//! To add a function, add a row to its family's `functions()`; `string/mod.rs` has typical ones.

mod aggregate;
pub mod assignment;
mod calendar;
mod casts;
mod codec;
mod collection;
mod conditional;
mod context;
mod datetime;
mod decimal;
mod error;
pub mod formats;
mod hash;
mod higher_order;
mod kernel;
mod math;
mod misc;
mod operators;
pub mod python;
mod random;
mod records;
mod short_circuit;
mod spatial;
mod string;
mod subquery;
mod table;
mod typed;
mod types;
mod variant;
pub mod window;
mod xpath;

pub use aggregate::{group_key, merger};
pub use calendar::{Span, Zone};
pub use casts::{cast, coerce, parse_literal, struct_children, to_pretty_string};
pub use codec::{decode_udaf, decode_udf, encode_udaf, encode_udf};
pub use collection::{extract_value, update_field};
pub use context::{CastMode, Context};
pub use datetime::{is_time_function, time_type_is_off};
pub use error::{ErrorKind, Result, SparkError};
pub use higher_order::{lambda, lambda_variables};
pub use kernel::map_children;
pub use operators::{grouping_key, normalize_key, sort_key};
pub use random::{JavaRandom, for_task};
pub use short_circuit::short_circuit;
pub use spatial::spatial_type;
pub use string::require_default_collation;
pub use subquery::{is_single_row, too_many_rows};
pub use table::{CallOptions, Function, FunctionKind, Keywords, is_spark_function, lookup, names};
pub use typed::{Typed, literal};
pub use types::coercion::{common_type, inline_type, positional_type};
pub use types::{IntervalField, MAX_PRECISION, Metadata, SparkType, StructField, quote_if_needed};
pub use variant::unshred;
