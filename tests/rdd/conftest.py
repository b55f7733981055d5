# test_inside.py runs these in a program of their own.
collect_ignore = ["inside"]
