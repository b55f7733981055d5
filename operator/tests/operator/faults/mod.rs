//! The ways in which users of other Spark operators get stuck, each as a test that would show it.

mod hidden;
mod lifecycle;
mod scale;
