"""The assembler and disassembler, for one target at a time. `subtarget.load_subtarget` is the way in."""
