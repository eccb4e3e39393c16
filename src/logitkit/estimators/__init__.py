"""Adapters that follow scikit-learn's conventions."""
