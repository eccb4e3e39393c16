"""Compiled loops, and the threads that run them. Nothing here checks its input."""
