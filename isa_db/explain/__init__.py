"""Across targets: comparisons, the causes of errors, and fixes."""
