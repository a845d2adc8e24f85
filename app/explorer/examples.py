"""What the empty page offers to try."""

from typing import NamedTuple

from app.permalinks import State


class Starter(NamedTuple):
    point: str
    state: State


_LOOP = """\
s_mov_b32 s2, 16
loop:
  global_load_dword v2, v0, s[0:1]
  v_add_u32 v0, 4, v0
  v_add_f32 v1, v1, v2
  s_sub_u32 s2, s2, 1
  s_cmp_lg_u32 s2, 0
  s_cbranch_scc1 loop
s_endpgm"""

EXAMPLES = [
    Starter("One load, two layouts", State("global_load_dword v1, v[3:4], off offset:-1")),
    Starter("An offset that only one of them takes", State("global_load_dword v1, v[3:4], off offset:4095")),
    Starter("Counters packed into one immediate", State("s_waitcnt vmcnt(17) lgkmcnt(0)")),
    Starter("Source and output modifiers", State("v_fma_f32 v0, -v1, |v2|, 0.5 clamp", ("gfx803", "gfx1030"))),
    Starter("A literal, in a dword of its own", State("v_mul_f32 v0, 3.14159, v1")),
    Starter("Lane shuffles with DPP", State("v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf")),
    Starter("An instruction that was dropped", State("v_mac_f32 v0, v1, v2", ("gfx1010", "gfx1030"))),
    Starter("A loop that forgets to wait", State(_LOOP, ("gfx942",))),
    Starter("Dwords from a hang dump", State("dc308fff 017d0003 bf8c3f70 bf810000", ("gfx1030",))),
    Starter("Stray bits in an unused field", State("d7610005 041d1002", ("gfx1030",))),
    Starter("Which GPU are these bytes for?", State("c0060003 00000000 dc509fff 017f0003 bf810000", ("all",))),
]
