"""Causes and fixes for refusals, and the catalogue."""
