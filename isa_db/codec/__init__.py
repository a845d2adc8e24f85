"""The assembler and disassembler, for one target at a time. `machine.load_machine` is the way in."""
