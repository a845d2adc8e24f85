"""The processor that each value of an AMDGPU ELF file's EF_AMDGPU_MACH stands for. Tests check them against LLVM."""

_TABLE = """
    20 gfx600   21 gfx601   3a gfx602
    22 gfx700   23 gfx701   24 gfx702   25 gfx703   26 gfx704   3b gfx705
    28 gfx801   29 gfx802   2a gfx803   3c gfx805   2b gfx810
    2c gfx900   2d gfx902   2e gfx904   2f gfx906   30 gfx908   31 gfx909   32 gfx90c   51 gfx9-generic
    3f gfx90a   40 gfx940   4b gfx941   4c gfx942   4f gfx950   5f gfx9-4-generic
    33 gfx1010  34 gfx1011  35 gfx1012  42 gfx1013  52 gfx10-1-generic
    36 gfx1030  37 gfx1031  38 gfx1032  39 gfx1033  3e gfx1034  3d gfx1035  45 gfx1036  53 gfx10-3-generic
    41 gfx1100  46 gfx1101  47 gfx1102  44 gfx1103  43 gfx1150  4a gfx1151  55 gfx1152  58 gfx1153  54 gfx11-generic
    48 gfx1200  4e gfx1201  59 gfx12-generic
    49 gfx1250  5a gfx1251
"""
_WORDS = _TABLE.split()
PROCESSORS = {int(number, 16): name for number, name in zip(_WORDS[::2], _WORDS[1::2], strict=True)}
