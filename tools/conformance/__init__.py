"""Compares the library with LLVM 22 on generated instructions: `python -m tools.conformance`."""
