"""Random typed expressions and queries, compared with Apache Spark."""
