"""Measures an example's operands: which field each is in, and what else LLVM takes in its place."""

import re
from typing import NamedTuple

from isa_db.codec.numbers import LITERAL
from isa_db.codec.registers import tuple_name
from isa_db.codec.subtarget import Subtarget
from isa_db.store.layouts import Layout, Slot
from tools import llvm
from tools.probe.examples import Example, register_of, split
from tools.probe.oracle import Answer, Inquiry

# LLVM has matched the operand when it gives one of these; a rule of ours says the same.
_MATCHED = re.compile("constant bus|literal operands are not supported|only one unique literal|invalid op_sel")
_SPECIAL = {"special": "src_scc", "aperture": "src_shared_base", "scratch_base": "src_flat_scratch_base_lo"}
_SYMBOLIC = {
    r"hwreg.*": "SIMM16:hwreg",
    r"attr.*": "ATTR:attribute",
}
_SYMBOLIC_BY_MNEMONIC = {
    r"s_waitcnt": "SIMM16:waitcnt",
    r"s_waitcnt_depctr|s_wait_alu": "SIMM16:depctr",
    r"s_wait_(load|store)cnt_dscnt": "SIMM16:counter_pair",
    r"s_delay_alu": "SIMM16:delay",
    r"s_version": "SIMM16:version",
    r"s_sendmsg(halt)?": "SIMM16:message",
    r"s_sendmsg_rtn.*": "SSRC0:message",
    r"s_set_gpr_idx_mode": "SIMM16:index_mode",
    r"s_set_gpr_idx_on": "SSRC1:index_mode",
    r"s_branch|s_cbranch_(?!join|g_fork).*|s_call_.*|s_subvector_loop_.*": "SIMM16:branch",
}


class WrongLayout(Exception):
    pass


class Subject(NamedTuple):
    example: Example
    layout: Layout
    subtarget: Subtarget

    def word_of(self, answer: Answer) -> int | None:
        """The answer's bits, if it is still the same instruction in the same format."""
        if not isinstance(answer, llvm.Encoded) or len(answer.code) < self.layout.size:
            return None
        word = int.from_bytes(answer.code, "little")
        same = self.layout.holds(word) and not (word ^ self.example.word) & self.layout.opcode.mask
        return word if same and split(answer.text).mnemonic == self.example.printed else None

    def changed(self, answer: Answer) -> int:
        """Which of the layout's own bits differ from the example's."""
        word = self.word_of(answer)
        return 0 if word is None else (word ^ self.example.word) & (1 << 8 * self.layout.size) - 1

    def trying(self, index: int, texts: list[str]) -> Inquiry[dict[str, Answer]]:
        answers = yield [str(self.example.statement.with_operand(index, text)) for text in texts]
        return dict(zip(texts, answers, strict=True))


def measure_operand(subject: Subject, index: int) -> Inquiry[str]:
    example, layout = subject.example, subject.layout
    text = example.statement.operands[index]
    if text == "off":
        if "OFFEN" in layout.named:
            wide = "ADDR64" in layout.named
            return f"VADDR:sized:v,by=OFFEN+IDXEN{'+ADDR64' * wide},counts=0/1/1/2{'/2' * wide}"
        last = index == len(example.statement.operands) - 1
        return ("SADDR" if last else "VADDR" if "VADDR" in layout.slots else "ADDR") + ":off"
    if text in ("vcc", "vcc_lo") and not ("SDST" in layout.slots and index == 0):
        return "-:vcc:read" if index > 1 else "-:vcc"
    if text == "null":  # the examples have it only where LLVM takes nothing else
        return "SDST:b32:s,-plain,-m0,-exec,-exec_hi"
    if re.fullmatch("p[12]?0", text):
        return f"{'VSRC' if 'VSRC' in layout.slots else 'SRC1'}:named:table=interpolation_parameter"
    for table, key in ((_SYMBOLIC, text), (_SYMBOLIC_BY_MNEMONIC, "" if register_of(text) else example.mnemonic)):
        for pattern, operand in table.items():
            if re.fullmatch(pattern, key):
                return operand
    if not register_of(text) and not text.startswith("vcc") and (number := (yield from _number(subject, index))):
        return number
    return (yield from _value(subject, index))


def _number(subject: Subject, index: int) -> Inquiry[str | None]:
    """An immediate in a field of its own, or None for an inline constant."""
    layout, mnemonic = subject.layout, subject.example.mnemonic
    if len(subject.example.code) > layout.size:
        if layout.name == "SMRD":
            return "LITERAL:int:hex"
        if mnemonic.startswith("s_setreg"):
            return "LITERAL:constant:type=b32,plain"
        one = subject.word_of((yield from subject.trying(index, ["1.0"]))["1.0"]) or 0
        return "LITERAL:constant:type=" + {0x3C00: "f16", 0x3F800000: "b32"}.get(one >> 8 * layout.size, "f64")
    answers = yield from subject.trying(index, ["1", "0", "100", "-1"])
    one, zero = subject.word_of(answers["1"]) or 0, subject.word_of(answers["0"]) or 0
    fields = [slot for slot in layout.slots.values() if slot.role == "immediate" and slot.bits.get(one) == 1]
    slot = next((slot for slot in fields if slot.bits.put(1) == one ^ zero), None)
    if not slot:
        return None
    largest = [str((1 << width) - 1) for width in range(1, slot.bits.width + 1)]
    tried = yield from subject.trying(index, largest)
    width = max(n for n, text in enumerate(largest, 1) if slot.bits.get(subject.word_of(tried[text]) or 0) == int(text))
    printed = {
        text: split(a.text).operands[index]
        for text, a in answers.items()
        if text != "0" and isinstance(a, llvm.Encoded)
    }
    options = []
    negative = len(getattr(answers["-1"], "code", b"")) == layout.size
    if negative and printed["-1"] == "-0x1":
        options.append("signed")
    else:
        options += ["wraps"] * negative + [f"width={width}"] * (width < slot.bits.width)
    options += ["hex"] if printed["1"] == "0x1" else ["decimal"] if printed.get("100") == "100" else []
    return f"{slot.name}:int:{','.join(options)}".rstrip(":")


def _locate(subject: Subject, changes: list[int]) -> Slot:
    for change in filter(None, changes):
        for slot in subject.layout.slots.values():
            sides = sum({bits.mask for bits in slot.companions.values()})
            if slot.role != "immediate" and change & slot.bits.mask and not change & ~(slot.bits.mask | sides):
                return slot
    raise WrongLayout("has no place for an operand")


def _is_lane_mask(subject: Subject, slot: Slot) -> bool:
    mnemonic = subject.example.mnemonic
    return (
        (slot.name == "SDST" and mnemonic.startswith("v_"))
        or (slot.name == "VDST" and mnemonic.startswith("v_cmp"))
        or (slot.name == "SRC2" and bool(re.match(r"v_(cndmask|addc|subb|\w+_co_ci)", mnemonic)))
    )


def _value(subject: Subject, index: int) -> Inquiry[str]:
    example, layout, subtarget = subject
    text = example.statement.operands[index]
    bank, first, count, half = register_of(text) or ("s", 0, 2 if text == "vcc" else 1, "")
    banks = {
        name: tuple_name(name, 80, count) + half * (name == "v") for name in "vsa" if name in subtarget.registers.banks
    }
    moved = tuple_name(bank, first + 4, count) + half
    answers = yield from subject.trying(index, [moved, *banks.values(), "1", "0x1234"])
    slot = _locate(subject, [subject.changed(answer) for answer in answers.values()])
    own_bits = slot.bits.mask
    for bits in slot.companions.values():
        own_bits |= bits.mask

    def takes(text: str) -> bool:
        answer = answers[text]
        if isinstance(answer, llvm.Rejected):
            return bool(_MATCHED.search(answer.message))
        word, named = subject.word_of(answer), subtarget.registers.named.get(text)
        if word is None or subject.changed(answer) & ~own_bits:
            return False
        return not named or "not_vcc" in slot.companions or slot.bits.get(word) * slot.scale == named.code

    options = [name for name, text in banks.items() if takes(text) or (name == bank and takes(moved))]
    if "/*Invalid register" in getattr(answers[banks["v"]], "text", ""):
        options[options.index("v")] = "v=tolerated"
    if "acc" in slot.companions and "a" in banks and "a" not in options:
        options += yield from _accumulators_together(subject, index)
    has_lds = "lds_direct" in subtarget.features and slot.bits.width >= 8
    coded = slot.bits.width == 9 or "v" not in options or "scalar" in slot.companions
    inline = coded and slot.bits.width >= 8 and takes("1") and slot.role != "destination"
    constant = inline
    as_literal = "literal" in getattr(answers["1"], "message", "")
    inline &= not as_literal and slot.bits.get(subject.word_of(answers["1"]) or 0) != LITERAL
    probes = (
        {"odd": tuple_name("v", 81, count) + half, "high": tuple_name("v", 200, count) + half} if "v" in options else {}
    )
    probes |= {"null": "null"} | (_SPECIAL if count <= 2 else {}) if inline else {}
    if "s" in options or not options:
        probes |= {"m0": "m0", "exec_hi": "exec_hi"} if count == 1 else {}
        probes |= {"exec": "exec_lo" if count == 1 else "exec"} if count <= 2 else {}
        probes |= {"null": "null"}
        probes |= _SPECIAL if slot.bits.width >= 8 and count <= 2 else {}
    probes |= {"lds": "lds_direct"} if has_lds and count == 1 and slot.role == "source" and coded else {}
    probes = {name: text for name, text in probes.items() if register_of(text) or text in subtarget.registers.named}
    signs = {"neg": f"neg({text})", "abs": f"abs({text})", "sext": f"sext({text})"} if slot.role == "source" else {}
    signs = {name: text for name, text in signs.items() if name in slot.companions}
    numbers = ["0x3c00", "0x3f80", "0x3f800000", "0x3c003c00", "0xffff", "0x3ff0000000000000", "1.5"] if inline else []
    answers |= yield from subject.trying(index, [*probes.values(), *signs.values(), *numbers])

    if not options and "m0" in probes and takes("m0"):
        options += ["s", "-plain"]
    if "s" in options:
        options += [f"-{name}" for name in probes if name not in ("odd", "high", "lds") and not takes(probes[name])]
        if "-exec" in options and layout.name == "GLOBAL":
            options[options.index("-exec")] = "-exec=tolerated"
    else:
        options += [name for name in ("null", *_SPECIAL) if name in probes and takes(probes[name])]
    usually_lds = "s" in options and slot.name == "SRC0" and count == 1 and "rev" not in example.mnemonic
    options += ["lds"] * (takes("lds_direct") if "lds" in probes else usually_lds and slot.bits.width == 9)
    options += ["inline"] * inline + ["literal"] * (coded and slot.role == "source" and takes("0x1234"))
    options += [name for name, text in signs.items() if subject.changed(answers[text]) == slot.companions[name].mask]
    if "v" in options:
        even = count > 1 and "even_tuples" in subtarget.features
        options += ["half"] * bool(half) + ["low"] * (not half and not takes(probes["high"]))
        options += [] if takes(probes["odd"]) != even else ["unaligned" if even else "even"]
    kind = f"b{32 * count}"
    if "s" in options and "v" not in options and _is_lane_mask(subject, slot):
        kind = "mask"
        # Which of these exist depends on the wave size; a source mask is never exec_hi.
        options = [option for option in options if option not in ("-m0", "-exec_hi")]
    elif constant and not inline:
        kind = "pk_f16"
    elif inline:
        kind = _type_of(subject, slot, answers, count, floating="neg" in options, literal=takes("1.5"))
        if kind == "i16" and "literal" not in options and "f16" in example.mnemonic:
            # With no literal to tell by, only the disassembler shows whether the operand is a float.
            one = (yield from subject.trying(index, ["1.0"]))["1.0"]
            [back] = llvm.disassemble([getattr(one, "code", b"")], example.mode.target, example.mode.attrs)
            kind = "inline_f16" if back and "1.0" in back.text else kind
    return f"{slot.name}:{kind}:{','.join(options)}"


def _accumulators_together(subject: Subject, index: int) -> Inquiry[list[str]]:
    """Operands that share one ACC bit are AGPRs all together or not at all."""
    statement = subject.example.statement
    vectors = [at for at, text in enumerate(statement.operands) if text.startswith("v") and register_of(text)]
    others = [at for at in vectors if at != index]
    lines = []
    for chosen in ([index, *others], *([index, at] for at in others), *([index, *set(others) - {at}] for at in others)):
        line = statement
        for at in chosen:
            line = line.with_operand(at, "a" + line.operands[at][1:])
        lines.append(str(line))
    return ["a"] * any(subject.word_of(answer) for answer in (yield lines))


def _type_of(
    subject: Subject, slot: Slot, answers: dict[str, Answer], count: int, floating: bool, literal: bool
) -> str:
    """Each type has its own bit patterns for the inline constant 1.0."""

    def code(text: str) -> int:
        return slot.bits.get(subject.word_of(answers[text]) or 0)

    if code("0x3ff0000000000000") == 242:
        double = literal if subject.word_of(answers["0x1234"]) else "f64" in subject.example.mnemonic
        kind = "f64" if double else "i64"
    elif code("0x3f800000") == 242:
        kind = "f32" if floating or count > 1 else "b32"
    elif code("0x3c003c00") == 242 != code("0x3c00"):
        kind = "both_f16"
    elif 242 in (code("0x3c00"), code("0x3f80")):
        kind = ("" if code("0xffff") == 193 else "pk_") + ("f16" if code("0x3c00") == 242 else "bf16")
    else:
        kind = "i16"
    return kind if count == (2 if kind.endswith("64") else 1) else f"{kind}x{count}"
