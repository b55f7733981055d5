"""TPC-DS, checked against the answers of real Spark."""
