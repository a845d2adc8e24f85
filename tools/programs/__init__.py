"""Random programs, assembled by gfxlens and by llvm-mc."""
