"""Judges `check` on kernels that clang compiles, whole and with one wait taken out."""
