//! What driver and executors must agree on: operators, the plan codec and file formats.
