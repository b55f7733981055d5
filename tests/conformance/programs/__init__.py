"""DataFrame programs. Each function of a module is a case; the text file beside it holds what Spark printed."""
