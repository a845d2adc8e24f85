"""Readers for what people bring: pasted machine code, pasted assembly and code objects."""
