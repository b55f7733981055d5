"""Compares Ferro, through the stock PySpark client, with answers recorded on Apache Spark."""
