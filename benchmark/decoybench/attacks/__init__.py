"""The generator of distractors: the only part of the benchmark that imports NLP libraries."""
