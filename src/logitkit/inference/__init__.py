"""Standard errors, intervals and tests for the unpenalised and the Firth fit.

Nothing here knows a name. Class 0 is the reference class, and a term is a column's position.
"""
