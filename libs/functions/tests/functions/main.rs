//! Tests of Spark's functions.
