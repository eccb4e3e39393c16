"""One command a file. Each passes its options on as keywords and prints what comes back.

Heavy imports stay inside the functions, so that `--help` is quick.
"""
