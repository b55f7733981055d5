//! The metrics registry, its configuration and its sinks.
