//! Properties of the functions, over seeded random values. Single answers are checked against Spark's in
//! `tests/conformance`.

#![allow(clippy::unwrap_used)]

mod aggregates;
mod arithmetic;
mod casts;
mod dates;
mod plans;
mod strings;
mod support;
mod table;
