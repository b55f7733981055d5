//! The driver: Spark Connect endpoint, sessions and the executor backend.
