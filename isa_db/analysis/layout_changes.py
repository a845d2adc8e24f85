"""How the matrices of one instruction lie differently on different targets, in words."""

from collections.abc import Mapping, Sequence

from isa_db.analysis.matrices import MatrixLayout

ADVICE = "The code that loads A and B and stores D must change too, so other register counts alone are no fix."

_BLOCKS = {1: "one block", 2: "two blocks", 4: "four blocks", 16: "sixteen blocks"}


def layout_behaviours(layouts: Mapping[str, Sequence[MatrixLayout]]) -> dict[str, str]:
    """By target, a clause for what differs; empty if nothing does. What a target leaves undefined is not compared."""
    named = {target: {it.name: it for it in own if it.is_defined} for target, own in layouts.items()}
    first, *others = named.values()
    common = [name for name in first if all(name in it for it in others)]
    differing = [name for name in common if len({_place(it[name]) for it in named.values()}) > 1]
    # B and C usually mirror A and D, and would double the length.
    shown = [name for name in differing if {"B": "A", "C": "D"}.get(name) not in differing]
    says_blocks = any(len({it[name].blocks for it in named.values()}) > 1 for name in shown)
    return {
        target: ", and ".join(
            [f"it multiplies {_BLOCKS[own[shown[0]].blocks]}"] * says_blocks + [_place(own[name]) for name in shown]
        )
        for target, own in named.items()
        if shown
    }


def _place(layout: MatrixLayout) -> str:
    lane, register, bit = layout.formula.values()
    place = f"{layout.element} is in lane {lane}, register {register}" + f", bit {bit}" * (bit != "0")
    if layout.copies > 1:
        return f"each lane holds a whole {'row' if layout.name == 'A' else 'column'} of {layout.name}: {place}"
    return place
