"""`logitkit.infer`: from a table or from arrays to named estimates, intervals and tests."""
