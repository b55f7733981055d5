"""Ferro's Python side: the launcher, the gateway behind SparkContext, and the executors' workers."""
