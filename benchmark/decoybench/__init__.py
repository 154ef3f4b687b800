"""A benchmark for defences against distractor sentences."""

__version__ = "0.1.0"
