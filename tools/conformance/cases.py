"""Test cases grown from tests/vectors/ by seeded mutation, with LLVM's answer to each."""

import random
import re

from isa_db.codec.subtarget import Subtarget
from isa_db.targets import processors
from tools import llvm, vectors
from tools.llvm import Mode

OPERANDS = """
v0 v1 v7 v128 v255 v256 v[2:3] v[3:4] v[4:6] v[4:7] v[8:15] v[254:255] a0 a5 a[2:3] a[0:3] a[0:15]
s0 s1 s5 s101 s102 s105 s106 s[2:3] s[3:4] s[4:7] s[2:5] s[8:15] ttmp0 ttmp11 ttmp15 ttmp[4:5]
vcc vcc_lo vcc_hi exec exec_lo exec_hi m0 null off flat_scratch flat_scratch_lo xnack_mask_lo
src_scc src_vccz src_execz src_shared_base lds_direct
0 1 -1 64 65 -16 -17 255 0x7fff 0xffff 0x10000 0x3c00 0x3f800000 0xffffffff 0x12345678 0x123456789
0.5 -0.5 1.0 2.0 -4.0 0.15915494 3.0 1.5 0.1 1e10 65504.0 -v1 |v1| -|v2| -s2 |s3| neg(v1) abs(v1) sext(v1)
""".split()  # noqa: SIM905

MODIFIERS = """
glc slc dlc sc0 sc1 nt lds tfe gds idxen offen addr64 d16 a16 unorm da lwe r128 clamp mul:2 mul:4 div:2 mul:3
offset:0 offset:16 offset:-16 offset:2047 offset:2048 offset:4095 offset:4096 offset:-4096 offset:65535
offset:65536 offset:8388607 offset:8388608 offset0:4 offset1:255 offset1:256 dmask:0x3 dmask:0xf
op_sel:[1,0] op_sel:[0,1,1] op_sel:[1,0,0,1] op_sel_hi:[0,1] neg_lo:[1,0] neg_hi:[0,1,0]
row_shl:1 row_ror:16 wave_shl:1 row_bcast:15 row_share:3 row_newbcast:1 quad_perm:[3,2,1,0] row_mask:0x5
bound_ctrl:0 bound_ctrl:1 fi:1 dst_sel:BYTE_1 src0_sel:WORD_1 cbsz:1 abid:1 blgp:2 scope:SCOPE_SYS th:TH_LOAD_NT
""".split()  # noqa: SIM905

SUFFIX = re.compile(r"(_e32|_e64|_dpp|_sdwa)+(?= |$)")
CUT_SHORT = re.compile(
    r"""^\w+\ src_
      | ^v_((add|sub)\w*_[iu]32_e64|div_scale\w+|mad_[iu]64\w+)\ [^,]+,\ src_
      | ^t?buffer.*\ offset:(409[6-9]|4[1-9]\d\d|[5-9]\d{3}|\d{5})
      | ^image_.*\ dmask:0x\w\w
      | ^v_div_scale.*\ clamp""",
    re.VERBOSE,
)
NUMBER = re.compile(r"(?<![\w.])(?:[vsa]\[(\d+):(\d+)\]|[vsa](\d+)|(0x[0-9a-f]+|\d+))(?![\w.])")


def generation_of(target: str) -> str:
    return next(processor.generation for processor in processors() if processor.name == target)


def forms_of(generation: str) -> list[str]:
    return [vector.text for vector in vectors.read(generation)]


def _by_mnemonic(lines: list[str]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for line in lines:
        groups.setdefault(line.split()[0], []).append(line)
    return list(groups.values())


def _renumber(line: str, rng: random.Random) -> str:
    def other(match: re.Match[str]) -> str:
        if rng.random() < 0.4:
            return match[0]
        if match[4]:
            return str(rng.getrandbits(rng.choice((1, 2, 4, 8, 12))))
        bank = match[0][0]
        first = rng.randrange(0, 96, 4) if bank == "s" else rng.randrange(0, rng.choice((120, 224)), rng.choice((1, 2)))
        return f"{bank}{first}" if match[3] else f"{bank}[{first}:{first + int(match[2]) - int(match[1])}]"

    return NUMBER.sub(other, line)


def flip(code: bytes, rng: random.Random) -> bytes:
    value, bits = int.from_bytes(code, "little"), 8 * len(code)
    for _ in range(rng.randint(1, 5)):
        value ^= rng.getrandbits(rng.choice((1, 1, 2, 8))) << rng.randrange(bits)
    return (value % (1 << bits)).to_bytes(len(code), "little") + rng.randbytes(12)


def edit(line: str, rng: random.Random) -> str:
    """One change of the kind that a person makes by hand."""
    mnemonic, _, rest = line.partition(" ")
    tokens = re.findall(r"(?:\[[^\]]*\]|\([^)]*\)|[^\s,])+,?", rest)
    operands = min(len(tokens), 1 + sum(token.endswith(",") for token in tokens))
    roll = rng.random()
    if roll < 0.55 and operands:
        at = rng.randrange(operands)
        tokens[at] = rng.choice(OPERANDS) + "," * tokens[at].endswith(",")
    elif roll < 0.75:
        tokens.insert(rng.choice((operands, len(tokens))), rng.choice(MODIFIERS))
    elif roll < 0.85 and tokens:
        del tokens[rng.randrange(len(tokens))]
    if rng.random() < 0.6:
        mnemonic = SUFFIX.sub("", mnemonic)
    return " ".join([mnemonic, *tokens]).rstrip(",")


def mangled(mode: Mode, accepted: list[llvm.Encoded]) -> set[llvm.Encoded]:
    """Those whose bytes, by LLVM's own disassembler, are not what it accepted: it cut a value short."""
    cut_short = {a for a in accepted if CUT_SHORT.search(a.text)}
    accepted = [a for a in accepted if not a.text.startswith("image_")]  # their bits omit the address width
    if llvm.can_disassemble(mode.target):
        back = llvm.disassemble([a.code for a in accepted], mode.target, mode.attrs)
        return {
            a
            for a, b in zip(accepted, back, strict=True)
            if not b or a.text.replace(".l", "") != b.text.replace(".l", "")
        }
    twins = llvm.assemble([a.text for a in accepted], "gfx803")
    suspect = mangled(Mode("gfx803"), [twin for twin in twins if isinstance(twin, llvm.Encoded)])
    return cut_short | {a for a, twin in zip(accepted, twins, strict=True) if twin in suspect}


def sound(mode: Mode, lines: list[str]) -> list[llvm.Encoded]:
    settled = llvm.settle(lines, mode.target, mode.attrs)
    suspect = set() if llvm.can_disassemble(mode.target) else mangled(mode, settled)
    return [case for case in settled if case not in suspect]


def canonical(mode: Mode, count: int, rng: random.Random) -> list[llvm.Encoded]:
    """Instructions that LLVM both prints and reads back, spread evenly over mnemonics."""
    lines = forms_of(generation_of(mode.target))
    seeds = [a for a in llvm.assemble(lines, mode.target) if isinstance(a, llvm.Encoded)]
    if llvm.can_disassemble(mode.target):
        seeds = [a for a in llvm.disassemble([s.code for s in seeds], mode.target, mode.attrs) if a]
    code = {seed.text: seed.code for seed in seeds}
    groups = _by_mnemonic(list(code))
    picks = [rng.choice(rng.choice(groups)) for _ in range(2 * count)]
    texts = [_renumber(text, rng) for text in picks[:count]]
    texts = [edit(text, rng) if rng.random() < 0.5 else text for text in texts]
    if llvm.can_disassemble(mode.target):
        flipped = llvm.disassemble([flip(code[text], rng) for text in picks[count:]], mode.target, mode.attrs)
        texts += [a.text for a in flipped if a and "/*" not in a.text and ";" not in a.text]
    settled = sound(mode, [rng.choice(group) for group in groups] + texts)
    return rng.sample(settled, min(count, len(settled)))


def typed(mode: Mode, valid: list[llvm.Encoded], rng: random.Random) -> list[str]:
    """Edited lines, alternative spellings and lines meant for other targets."""
    others = [forms_of(name) for name in (*rng.sample(vectors.generations(), 4), generation_of(mode.target))]
    foreign = [_by_mnemonic(lines) for lines in others]
    lines = [edit(case.text, rng) for case in valid]
    lines += [_renumber(rng.choice(rng.choice(rng.choice(foreign))), rng) for _ in range(len(valid) // 4)]
    return list(dict.fromkeys(lines))


def answered(mode: Mode, lines: list[str]) -> list[tuple[str, llvm.Encoded | llvm.Rejected]]:
    """The lines for which LLVM has a definite answer, with that answer."""
    cases = [(line, a) for line, a in zip(lines, llvm.assemble(lines, mode.target, mode.attrs), strict=True) if a]
    if "true16" in Subtarget(mode.target).features and mode.true16 is None:
        # With true16 left open, either spelling of a 16-bit register may be taken.
        for setting in (True, False):
            other = llvm.assemble([line for line, _ in cases], mode.target, mode._replace(true16=setting).attrs)
            cases = [
                c
                for c, b in zip(cases, other, strict=True)
                if isinstance(c[1], llvm.Encoded) or isinstance(b, llvm.Rejected)
            ]
    return cases
