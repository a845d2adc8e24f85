"""The words of the spec that the codec gives a meaning. The build refuses any other.

The class for each kind or rule, in codec/operands/ or codec/rules.py, says what its options do.
tests/store/test_vocabulary.py holds the two sides together.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from isa_db.store.lines import Line

NUMBER_TYPES = ("b32", "f32", "i16", "inline_f16", "f16", "bf16", "pk_f16", "pk_bf16", "both_f16", "i64", "f64")
#: The groups of registers.txt that `s` stands for.
SCALAR_FAMILIES = ("plain", "m0", "exec", "exec_hi", "null", "special", "aperture", "scratch_base")
ROLES = ("destination", "source", "address", "immediate")
#: Further bits that belong to an operand's slot.
COMPANIONS = (
    *("neg", "abs", "sext", "high", "acc", "scalar", "not_vcc", "opposite"),
    *("more", "enable", "packed", "packed_enable"),
)
#: The companion that an operand's option needs.
COMPANION_FOR = {"neg": "neg", "abs": "abs", "sext": "sext", "half": "high"}
#: The tables of symbols.txt. There is also one for each message that takes operations, under the message's name.
SYMBOL_TABLES = (
    *("float_constants", "waitcnt_fields", "depctr_fields", "counter_pair_fields", "index_mode_fields"),
    *("delay_fields", "instid", "instskip", "hwreg_fields", "hwreg", "message_fields", "message", "streams"),
    *("version", "version_fields", "swizzle", "shuffle", "wide_shuffle", "sdwa_select", "sdwa_unused"),
    *("interpolation_parameter", "export_target", "data_format", "number_format", "unified_format"),
    *("dimension", "coordinates", "derivatives", "scope", "th_load", "th_store", "th_atomic"),
    *("matrix_format", "matrix_scale", "matrix_scale_format"),
)


class Option(NamedTuple):
    #: A regular expression for what follows the `=`. The empty one is for a bare word.
    values: str = ""
    required: bool = False


Options = Mapping[str, Option]


def flags(*names: str) -> dict[str, Option]:
    return dict.fromkeys(names, Option())


NUMBER = r"\d+|0x[0-9a-f]+"
_NUMBERS = r"\d+(/\d+)*"
#: Names fields as bits.py reads them, with / between several. They are checked against each layout.
FIELDS = Option(r"[A-Z0-9_.+|/-]+", required=True)
_TABLE = Option("|".join(SYMBOL_TABLES), required=True)

#: For an operand whose kind is a type, a width or `mask`.
VALUE_OPTIONS = {
    **flags("a", "s", "inline", "neg", "abs", "sext", "half", "low", "even", "unaligned"),
    **flags(*SCALAR_FAMILIES, *(f"-{family}" for family in SCALAR_FAMILIES)),
    "v": Option("|tolerated"),
    "-exec": Option("|tolerated"),
    "lds": Option("|always"),
    "literal": Option("|long"),
}

#: Every operand may also be `optional`.
OPERAND_OPTIONS: dict[str, Options] = {
    "attribute": {},
    "branch": {},
    "constant": {"type": Option("|".join(NUMBER_TYPES), required=True), **flags("plain")},
    "counter_pair": {},
    "delay": {},
    "depctr": {},
    "export": {},
    "hwreg": {},
    "image_address": {
        **flags("v", "coordinates", "derivatives", "g16", "lod"),
        "counts": Option(_NUMBERS),
        "extra": Option(r"\d+"),
    },
    "image_data": {**flags("v", "a", "gather"), "counts": Option(_NUMBERS, required=True)},
    "index_mode": {},
    "int": {**flags("signed", "wraps", "hex", "decimal", "quiet"), "width": Option(r"\d+")},
    "message": {},
    "named": {"table": _TABLE, **flags("no_comma")},
    "off": {},
    "ray": {**flags("v"), "parts": Option(_NUMBERS, required=True), "parts16": Option(_NUMBERS)},
    "second": {"name": Option(r"\w+", required=True)},
    "sized": {**flags("v", "a"), "by": FIELDS, "counts": Option(_NUMBERS, required=True)},
    "vcc": flags("read"),
    "version": {},
    "waitcnt": {},
}

_NUMBER_OPTIONS = {
    **flags("signed", "always", "hex", "small"),
    **dict.fromkeys(("max", "default"), Option(r"\d+")),
    "bias": Option(NUMBER),
}
_CHOICE_OPTIONS = {**flags("always", "names_only", "only_default"), "table": _TABLE, "default": Option(r"\d+")}

#: Every modifier may also be `required`, or a `cache` policy.
MODIFIER_OPTIONS: dict[str, Options] = {
    "bound_ctrl": {},
    "buffer_format": {},
    "choice": _CHOICE_OPTIONS,
    "dimension": flags("msaa"),
    "dropped": {},
    "flag": {},
    "hint": {**_CHOICE_OPTIONS, "scope": FIELDS, "returns": Option("0|1")},
    "ignored": {},
    "lanes": {},
    "list": {"bits": FIELDS, **flags("ones", "always")},
    "number": _NUMBER_OPTIONS,
    "scale": {},
    "shuffle": flags("wide"),
    "swizzle": _NUMBER_OPTIONS,
}

#: A regular expression for what may follow each rule's colon.
RULE_OPTIONS = {
    "channel_mask": _NUMBERS,
    "constant_bus": "|one|m0|m0_free|vcc|vcc_lo",
    "dual_banks": "[XYm?]*",
    "excludes": r"\w+(/\w+)+",
    "packed_scalar": "",
    "vector_src1": "",
    "whole_accumulator": "[?]?",
}

_MOST_REGISTERS = 32
_VALUE_KINDS = {
    "mask",
    *NUMBER_TYPES,
    *(f"b{32 * count}" for count in range(1, _MOST_REGISTERS + 1)),
    *(f"{name}x{count}" for name in NUMBER_TYPES for count in range(2, _MOST_REGISTERS + 1)),
}
_OPERAND_KINDS = _VALUE_KINDS.union(OPERAND_OPTIONS)


def operand_options(kind: str, line: Line) -> Options:
    line.expect(kind, _OPERAND_KINDS, "type or kind of operand")
    return {**(VALUE_OPTIONS if kind in _VALUE_KINDS else OPERAND_OPTIONS[kind]), **flags("optional")}


def modifier_options(kind: str, line: Line) -> Options:
    return {**MODIFIER_OPTIONS[line.expect(kind, MODIFIER_OPTIONS, "kind of modifier")], **flags("required", "cache")}


def check_options(given: Mapping[str, str], known: Options, subject: str, line: Line, whole: bool = True) -> None:
    """Without `whole`, another line may still add those that are required."""
    for name, value in given.items():
        if not re.fullmatch(known[line.expect(name, known, f"option of {subject}")].values, value):
            raise line.error(f"the option {name} of {subject} cannot be {value or 'left without a value'}")
    for name, option in known.items():
        if whole and option.required and name not in given:
            raise line.error(f"{subject} needs the option {name}")
