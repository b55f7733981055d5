//! Operators, under the names that Spark Connect clients send.

mod arithmetic;
mod bitwise;
mod comparison;
mod decimal;
mod floats;
mod keys;
mod logic;
mod primitive;
mod spans;
mod temporal;

pub use floats::normalize_key;
pub(crate) use floats::{canonical_nan, comparable, replace_nans};
pub(crate) use keys::ordering_value;
pub use keys::{grouping_key, sort_key};
pub(crate) use logic::negate;
pub(crate) use primitive::{datetime_overflow, overflow};

use crate::table::Function;

pub(crate) fn functions() -> Vec<Function> {
    let groups = [
        arithmetic::functions(),
        bitwise::functions(),
        comparison::functions(),
        floats::functions(),
        keys::functions(),
        logic::functions(),
        spans::functions(),
        temporal::functions(),
    ];
    groups.concat()
}
