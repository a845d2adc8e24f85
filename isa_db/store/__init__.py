"""Reads and checks the spec, builds the SQLite file from it, and opens that file."""
