"""Writes findings as spec text: one row for each instruction, across the generations that agree on it."""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable

from isa_db.store.conditions import Conditions
from isa_db.store.queries.targets import extensions
from isa_db.store.shapes import Item, read_shape
from tools.probe.survey import Finding

HEADER = (
    "# Measured from LLVM 22 by `python -m tools.probe`. Do not edit: change the format or the probe, and run it.\n"
)
# The features that a measured row may need, besides the spec's extensions.
_CHANGING_SHAPES = ("unpacked_d16",)
# Its instructions are not measured. That it has the same targets as some that are is chance.
_UNMEASURED = ("ray_tracing",)
# Should two digests ever agree, the build refuses the second signature.
_DIGEST_LENGTH = 5


class Phrasebook:
    """Finds the shortest condition for a set of targets."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions = conditions
        everything = conditions.terms["all"]
        needed = extensions().union(_CHANGING_SHAPES).difference(_UNMEASURED)
        features = {name: targets for name, targets in conditions.terms.items() if name in needed}
        # Of two features that fit, the one with fewer targets is likelier to be the reason.
        single = sorted(features.items(), key=lambda pair: len(pair[1]))
        single += [(f"!{name}", everything - targets) for name, targets in single]
        pairs = [(f"{a}&{b}", x & y) for (a, x), (b, y) in itertools.combinations(single, 2)]
        self._phrases = [("all", everything), *single, *pairs]
        self._single = 1 + len(single)
        self.unnamed: dict[frozenset[str], set[str]] = defaultdict(set)

    def within(self, wanted: dict[str, frozenset[str]], subject: str) -> dict[str, list[str]]:
        """Conditions that give each generation its wanted targets, with the generations that each serves."""
        terms = self._conditions.terms
        for phrase, targets in self._phrases[: self._single if len(wanted) > 1 else None]:
            if all(targets & terms[generation] == having for generation, having in wanted.items()):
                return {phrase: list(wanted)}
        if len(wanted) == 1:
            self.unnamed[next(iter(wanted.values()))].add(subject)
            return {"all": list(wanted)}
        grouped = defaultdict(list)
        for generation, having in wanted.items():
            [phrase] = self.within({generation: having}, subject)
            grouped[phrase].append(generation)
        return grouped

    def condition(self, targets: set[str], subject: str) -> str:
        terms = self._conditions.terms
        wanted = {name: terms[name] & targets for name in self._conditions.generations if terms[name] & targets}
        return ",".join(
            generation if wanted[generation] == terms[generation] else f"{generation}&{phrase}"
            for phrase, generations in self.within(wanted, subject).items()
            for generation in generations
        )


def _precedence(shape: str) -> tuple[object, ...]:
    """The order in which shapes are tried: those that fix a field before those that leave it open."""
    # With no offset at all, LLVM prints the register form, as null.
    scalar_offset_rank = 2 if "SOFFSET=0x" in shape else "SOFFSET:b" in shape
    return "LITERAL:int" in shape, "SADDR:b" in shape, "+offset." in shape, scalar_offset_rank, shape


def _operand_name(operand: Item) -> str:
    """Its type if it takes constants (f32), its registers and their width if it takes only those (v64), or its kind."""
    banks = "".join(bank for bank in "sva" if bank in operand.options)
    if "half" in operand.options:
        return f"{operand.kind}h" if "inline" in operand.options else f"{banks}16"
    if banks and "inline" not in operand.options and re.fullmatch(r"b\d+", operand.kind):
        return banks + operand.kind[1:]
    return operand.kind.removeprefix("image_")


def signature_name(shapes: tuple[str, ...]) -> str:
    """The operands, and a digest for all else. It depends on no other signature, so none is ever renamed by another."""
    operands = "_".join(map(_operand_name, read_shape(shapes[0]).operands)) or "none"
    digest = hashlib.sha256("\n".join(shapes).encode()).hexdigest()
    return f"{operands}.{digest[:_DIGEST_LENGTH]}"


def _table(rows: Iterable[list[str]]) -> str:
    listed = list(rows)
    widths = [max(len(row[column]) for row in listed) for column in range(len(listed[0]))]
    return "".join(" ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in listed)


def opcode_file(findings: list[Finding], generations: list[str], phrasebook: Phrasebook) -> str:
    """The text for one format."""
    shapes_of = defaultdict(set)
    for f in findings:
        shapes_of[f.mnemonic, f.marks, f.modes, f.generation, f.opcode, f.targets].add(f.shape)
    agreeing: dict[
        tuple[str, tuple[str, ...], tuple[str, ...], tuple[str, ...], int], dict[str, tuple[int, frozenset[str]]]
    ] = {}
    for (mnemonic, marks, modes, generation, opcode, targets), shapes in shapes_of.items():
        key = mnemonic, tuple(sorted(shapes, key=_precedence)), marks, modes
        free = next(n for n in itertools.count() if generation not in agreeing.get((*key, n), {}))
        agreeing.setdefault((*key, free), {})[generation] = opcode, targets
    columns = [generation for generation in generations if any(f.generation == generation for f in findings)]
    rows = []
    for (mnemonic, signature, marks, modes, _), cells in agreeing.items():
        for phrase, served in phrasebook.within({g: targets for g, (_, targets) in cells.items()}, mnemonic).items():
            needs = "&".join([phrase] * (phrase != "all") + list(modes))
            opcodes = [f"{cells[g][0]:02x}" if g in served else "-" for g in columns]
            first = min(columns.index(generation) for generation in served)
            rows.append(
                (
                    mnemonic,
                    _precedence(signature[0])[:4],
                    (not needs, first),
                    signature,
                    opcodes,
                    " ".join([*marks, *[f"needs={needs}"] * bool(needs)]),
                )
            )
    rows.sort()
    names = {shapes: signature_name(shapes) for shapes in {row[3] for row in rows}}
    definitions = sorted(names.items(), key=lambda pair: pair[1])
    text = "".join(f"signature {name}\n" + "".join(f"  {shape}\n" for shape in shapes) for shapes, name in definitions)
    table = [[mnemonic, names[signature], *opcodes, options] for mnemonic, _, _, signature, opcodes, options in rows]
    return f"{HEADER}\n{text}\n{_table([['columns', '', *columns, ''], *table])}"


def alias_file(aliases: dict[tuple[str, str], set[str]], phrasebook: Phrasebook) -> str:
    rows = [[*pair, phrasebook.condition(targets, pair[0])] for pair, targets in sorted(aliases.items())]
    columns = "# A spelling that the assembler takes, the mnemonic that it stands for, and the targets."
    return f"{HEADER}{columns}\n\n{_table(rows)}"
