//! Spark's casts, arithmetic and functions.
