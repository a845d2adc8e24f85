import isa_db
from isa_db.analysis.liveness import EVERYTHING, Liveness
from isa_db.analysis.program_flow import code_by_function
from isa_db.codec.register_sets import names_of

LOOP = """
    v_mov_b32 v0, 0
again:
    v_add_f32 v0, v0, v1
    s_cbranch_scc1 again
    v_mov_b32 v2, v0
    s_endpgm
"""


def graphs(source, target="gfx900"):
    return [it.graph for it in code_by_function(isa_db.open_program(source, target), isa_db.Budget())]


def live_after(graph, outside=0):
    return list(map(Liveness(graph, outside).after, range(len(graph.steps))))


def shape(graph):
    return [(it.start, [to.start for to in it.successors], it.exit) for it in graph.blocks]


def test_a_loop_has_the_same_blocks_as_text_and_as_bytes():
    code = b"".join(it.code for it in isa_db.encode(LOOP, ["gfx900"])[0].instructions)
    for given in (LOOP, code):
        assert shape(graphs(given)[0]) == [(0, [1], None), (1, [3, 1], None), (3, [], None)]


def test_what_is_not_known_ends_a_block():
    [graph] = graphs("s_swappc_b64 s[0:1], s[2:3]\nv_bad v0\ns_cbranch_scc0 100\ns_setpc_b64 s[0:1]\ns_nop 0")
    assert [it.exit for it in graph.blocks] == ["call", "unknown", "jump", "jump", "open-end"]
    assert not graph.blocks[-1].predecessors


def test_each_function_has_a_graph_and_padding_has_none():
    source = "".join(f".p2align 6\n.type {it},@function\n{it}:\ns_endpgm\n.size {it}, 4\n" for it in "ab")
    assert [(it.name, len(it.steps)) for it in graphs(source)] == [("a", 1), ("b", 1)]


def test_a_value_that_a_loop_reads_is_live_all_round_it():
    [graph] = graphs(LOOP)
    live = [names_of(graph.subtarget, it) for it in live_after(graph)]
    assert [it[0] for it in live[:3]] == ["v[0:1]"] * 3
    assert live[3:] == [[], []]


def test_code_that_is_not_known_may_read_anything_but_the_end_of_the_program_reads_nothing():
    assert live_after(graphs("v_mov_b32 v0, 0")[0], EVERYTHING) == [EVERYTHING]
    assert live_after(graphs("v_mov_b32 v0, 0\ns_endpgm")[0], EVERYTHING) == [0, 0]


def test_what_is_live_does_not_depend_on_the_order_of_the_questions():
    [graph] = graphs(LOOP)
    backwards = Liveness(graph)
    assert [backwards.after(it) for it in (4, 3, 2, 1, 0)] == live_after(graph)[::-1]
