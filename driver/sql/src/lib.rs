//! Spark SQL and Spark Connect plans, resolved to typed DataFusion plans.
