"""A whole program, and how machine code becomes one."""
