"""TPC-H, checked against the answers of real Spark."""
