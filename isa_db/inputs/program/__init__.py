"""Whole programs: statements, sections, symbols, data, and registers for the placeholders of inline assembly."""
