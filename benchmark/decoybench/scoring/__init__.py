"""Metrics and their intervals, as pure functions of splits and predictions."""
