"""Runs a submission over splits, by protocol 1, and returns its checked predictions."""
