"""Measures opcodes, signatures and aliases by asking llvm-mc, and writes spec/opcodes/ and spec/aliases.txt."""
