//! Reconciles SparkApplications into driver and executor pods.
