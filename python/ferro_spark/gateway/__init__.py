"""Stands in for the JVM behind PySpark's own SparkContext and RDD classes.

`hooks` is all that a program loads at its start. The first use of an RDD loads the rest, whose modules replace the
methods of PySpark that need a JVM, or that have a much faster equivalent.
"""
