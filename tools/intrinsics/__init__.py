"""Measures what intrinsics and builtins become, and writes isa_db/spec/intrinsics/. See docs/spec-intrinsics.md."""
