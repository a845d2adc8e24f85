"""LLVM's hazard passes pad machine IR of our own. Its output must be clean, and not be once the padding is gone."""

import itertools
import re

import pytest

from isa_db.codec.subtarget import load_subtarget
from tests.analysis.test_hazards import hazards, mended
from tests.compiled import run

PADDING = re.compile(
    r"s_nop|v_nop|s_waitcnt_depctr|s_wait_alu|s_waitcnt_vscnt|s_mov_b32 null|v_mov_b32_e32 (v\d+), \1$"
)


def machine_ir(line):
    """With `v2`, `s[4:5]` and the like written out, and the implicit operands that nearly all have."""
    files = {"v": "vgpr", "s": "sgpr", "a": "agpr"}

    def register(found):
        first, last = int(found[2] or found[3]), int(found[2] or found[4])
        return "$" + "_".join(f"{files[found[1]]}{n}" for n in range(first, last + 1))

    line = re.sub(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])", register, line)
    line, colons, memory = line.partition(" :: ")
    if re.search(r"\b(V|DS|BUFFER|GLOBAL|IMAGE|LDS)_[A-Z]", line):
        line += ", implicit $exec, implicit $mode"
    return line if line.endswith(":") else f"  {line}{colons}{memory}"


def compiled(target, bodies, wave=None):
    """The instructions and labels of each body, as llc leaves them."""
    bodies = ["".join(f"  {machine_ir(it)}\n" for it in ["bb.0:", *body, "S_ENDPGM 0"]) for body in bodies]
    kernels = "".join(f"  define amdgpu_kernel void @f{n}() {{ ret void }}\n" for n in range(len(bodies)))
    functions = "".join(f"---\nname: f{n}\nbody: |\n{body}...\n" for n, body in enumerate(bodies))
    features = f"-mattr=-xnack,+wavefrontsize{wave or load_subtarget(target, None, None).wave}"
    command = f"llc-22 -x mir -mtriple=amdgcn -mcpu={target} {features} -start-before=post-RA-hazard-rec"
    answer = run(command, "-amdgpu-enable-delay-alu=0", input=f"--- |\n{kernels}...\n{functions}")
    assert answer.returncode == 0, re.findall("Bad machine code.*|error.*|.* expected.*", answer.stderr)
    texts = re.findall(r"^f\d+:(.*?)s_endpgm", re.sub(r";.*", "", answer.stdout), re.MULTILINE | re.DOTALL)
    return [[line.strip() for line in text.splitlines() if line.strip()] for text in texts]


MOVE = "v9 = V_MOV_B32_e32 0"
LOAD = "v1 = BUFFER_LOAD_DWORD_OFFEN v0, s[0:3], s4, 2, 0, 0"
LDS_LOAD = "v2 = DS_READ_B32_gfx9 v0, 0, 0"
BRANCH = ("S_BRANCH %bb.1", "bb.1:")
CMPX = "V_CMPX_EQ_U32_nosdst_e32 0, v0, implicit-def $exec"
PERMLANE = "v1 = V_PERMLANE16_B32_e64 0, v1, 0, s0, 0, s1, v1, 0"
RCP = "v1 = V_RCP_F32_e32 v0"
USE = "v2 = V_MOV_B32_e32 v1"
SELECT = "v1 = V_CNDMASK_B32_e64 0, v1, 0, v2, s[2:3]"
SELECT_VCC = "v1 = V_CNDMASK_B32_e32 v1, v2, implicit $vcc"
COMPARE_VCC = "V_CMP_EQ_U32_e32 0, v0, implicit-def $vcc"
DENSE = "v[16:23] = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, v[0:7], 8, v[8:15], 8, v[16:23], 0, 0, 0, 0"
SLOW = "v[16:23] = V_WMMA_I32_16X16X64_IU8_w32_twoaddr 8, v[0:7], 8, v[8:15], v[16:23], 0, 0, 0, 0"
SPARSE = "v[16:23] = V_SWMMAC_F32_16X16X64_F16_w32_twoaddr 8, v[0:7], 8, v[24:39], v[16:23], v40, 0, 0, 0, 0, 0"
NEXT = "v[48:55] = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, v[16:23], 8, v[8:15], 8, v[48:55], 0, 0, 0, 0"

RDNA = {
    ("gfx1010", 32): {
        "v_cmpx, v_permlane": [CMPX, PERMLANE],
        "memory reads an SGPR that a SALU overwrites": [LOAD, "s4 = S_MOV_B32 0"],
        "a scalar load reads an SGPR that a VALU overwrites": [
            "s4 = S_LOAD_DWORD_IMM s[0:1], 0, 0",
            "s0 = V_READFIRSTLANE_B32 v0",
        ],
        "a SALU reads EXEC that v_cmpx overwrites": ["s0 = S_MOV_B32 $exec_lo", MOVE, CMPX],
        "LDS, a branch, memory": [LDS_LOAD, *BRANCH, LOAD],
        "memory, a branch, LDS": [LOAD, *BRANCH, LDS_LOAD],
        "a long address list, a buffer offset": [
            "v8 = IMAGE_SAMPLE_D_V1_V6_nsa_gfx10 v1, v3, v5, v7, v2, v4, s[0:7], s[8:11], 1, 1, 0, 0, 0, 0, 0, 0, 0"
            " :: (load unknown-size)",
            LOAD,
        ],
    },
    ("gfx1030", 32): {
        "a float atomic, s_denorm_mode": [
            "GLOBAL_ATOMIC_FMAX v[0:1], v2, 0, 0",
            "S_DENORM_MODE 0, implicit-def $mode, implicit $mode",
        ]
    },
    ("gfx1100", 32): {
        "v_cmpx, v_permlane": [CMPX, PERMLANE],
        "a transcendental result": [RCP, *[MOVE] * 5, USE],
        "a transcendental result behind another": [RCP, "v3 = V_RCP_F32_e32 v0", USE],
        "memory uses a VGPR that a parameter load overwrites": [LOAD, "v0 = LDS_PARAM_LOAD 0, 0, 15, implicit $m0"],
        "a VALU uses a VGPR that a parameter load overwrites": [
            USE,
            MOVE,
            "v1 = LDS_PARAM_LOAD 0, 0, 15, implicit $m0",
        ],
        "the same with a transcendental between": [
            USE,
            "v3 = V_RCP_F32_e32 v0",
            "v1 = LDS_PARAM_LOAD 0, 0, 15, implicit $m0",
        ],
        "WMMA, WMMA": [
            "v[16:23] = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, v[0:7], 8, v[8:15], 8, v[16:23], 0, 0",
            "v[24:31] = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, v[16:23], 8, v[8:15], 8, v[24:31], 0, 0",
        ],
    },
    ("gfx1100", 64): {
        "partial forwarding": [
            "v0 = V_MOV_B32_e32 0",
            MOVE,
            "$exec = S_MOV_B64 -1",
            MOVE,
            "v1 = V_MOV_B32_e32 0",
            *[MOVE] * 4,
            "v2 = V_ADD_F32_e32 v0, v1",
        ],
        "a SALU overwrites a mask": [SELECT, "s[2:3] = S_MOV_B64 0", "s4 = S_MOV_B32 s2"],
        "a VALU overwrites a mask": [SELECT, "s[2:3] = V_CMP_EQ_U32_e64 0, v0", SELECT],
        "a VALU overwrites VCC as a mask": [SELECT_VCC, COMPARE_VCC, SELECT_VCC],
    },
    ("gfx1200", 64): {
        "v_cmpx, v_permlane": [CMPX, PERMLANE],
        "a SALU writes an SGPR": ["v0 = V_MOV_B32_e32 s2", "s3 = S_MOV_B32 0", "s4 = S_MOV_B32 s3"],
        "a VALU writes an SGPR": ["v0 = V_MOV_B32_e32 s2", "s[2:3] = V_CMP_EQ_U32_e64 0, v0", SELECT],
        "a VALU writes an SGPR that it reads": ["s[2:3] = V_CMP_EQ_U32_e64 s2, v0", SELECT],
        "a VALU writes VCC": [SELECT_VCC, COMPARE_VCC, SELECT_VCC],
        "a VALU writes VCC that it reads": ["V_CMP_EQ_U32_e32 $vcc_lo, v0, implicit-def $vcc", SELECT_VCC],
        "memory uses a VGPR that a parameter load overwrites": [
            LDS_LOAD,
            "v0 = DS_PARAM_LOAD 0, 0, 15, 1, implicit $m0",
        ],
        "a VALU uses a VGPR that a parameter load overwrites": [USE, "v1 = DS_PARAM_LOAD 0, 0, 15, 1, implicit $m0"],
    },
    ("gfx1250", 32): {
        "a transcendental result": [RCP, USE],
        "a transcendental source": [RCP, "v0 = V_MOV_B32_e32 0"],
        **{
            f"{name} WMMA, {what}": [first, second]
            for name, first in {"dense": DENSE, "slow": SLOW, "sparse": SPARSE}.items()
            for what, second in {
                "WMMA": NEXT,
                "read": "v60 = V_MOV_B32_e32 v16",
                "write": "v0 = V_MOV_B32_e32 0",
            }.items()
        },
        "the scratch base, low": ["s102 = S_MOV_B32 0", "s0 = S_MOV_B32 $src_flat_scratch_base_lo"],
        "the scratch base, high": ["s103 = S_MOV_B32 0", "s0 = S_GETREG_B32 21, implicit $mode"],
        "s_getreg of STATUS": [MOVE, "s0 = S_GETREG_B32 2, implicit $mode"],
        "an asynchronous barrier": [
            LDS_LOAD,
            "DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 v1, 0, 0, implicit-def $asynccnt, implicit $asynccnt",
            MOVE,
        ],
    },
}


def weakened(lines):
    """The code without each piece of LLVM's padding in turn, or with a load's own wait one weaker."""
    for at, line in enumerate(lines):
        if PADDING.match(line):
            yield lines[:at] + lines[at + 1 :]
        for wait in re.finditer(r"(?<=vdst:)(?!15)\d+|(?<=vsrc:)0", line):
            yield [*lines[:at], line[: wait.start()] + str(int(wait[0]) + 1) + line[wait.end() :], *lines[at + 1 :]]


@pytest.mark.parametrize(("target", "wave"), RDNA)
def test_each_rdna_workaround_is_missed_when_it_is_gone(target, wave):
    cases = RDNA[target, wave]
    for name, lines in zip(cases, compiled(target, cases.values(), wave), strict=True):
        assert not hazards(lines, target, wave), name
        broken = list(weakened(lines))
        assert broken, f"LLVM leaves {name} alone"
        for code in broken:
            assert hazards(code, target, wave), name
            assert not hazards(mended(code, target, wave), target, wave), name


def matrix(opcode, result, factor, addend):
    return f"{result} = V_MFMA_{opcode}_e64 {factor}, {factor}, {addend}, 0, 0, 0"


GCN = [
    "v2 = V_MOV_B32_e32 0",
    "v40 = V_MOV_B32_e32 v2",
    "v2 = V_RCP_F32_e32 v2",
    "s4 = V_READFIRSTLANE_B32 v2",
    "s5 = V_READLANE_B32 v41, s4",
    "v41 = V_MOV_B32_e32 s4",
    "v42 = V_MOV_B32_dpp v42, v2, 1, 15, 15, 0",
    "V_CMPX_EQ_U32_e32 0, v50, implicit-def $vcc, implicit-def $exec",
    "v43 = V_CNDMASK_B32_e32 v50, v50, implicit $vcc",
    "v44 = V_DIV_FMAS_F32_e64 0, v50, 0, v50, 0, v50, 0, 0, implicit $vcc",
    "v2 = V_MOV_B32_sdwa 0, v50, 0, 5, 0, 6",
    "BUFFER_STORE_DWORDX4_OFFSET v[0:3], s[8:11], 0, 0, 0, 0",
    "BUFFER_STORE_DWORDX4_OFFSET v[0:3], s[8:11], s4, 0, 0, 0",
    "$m0 = S_MOV_B32 0",
    "S_SENDMSG 1, implicit $m0, implicit $exec",
    "s6 = S_MOVRELS_B32 s7, implicit $m0",
    "S_SETREG_B32 s7, 3, implicit-def $mode, implicit $mode",
    "s6 = S_GETREG_B32 3, implicit $mode",
    "S_RFE_B64 s[12:13]",
]
CDNA1 = [
    matrix("F32_4X4X1F32", "a[0:3]", "v2", "a[0:3]"),
    matrix("F32_16X16X4F32", "a[4:7]", "a2", "a[2:5]"),
    matrix("F32_32X32X2F32", "a[0:15]", "v50", "a[0:15]"),
    matrix("F32_16X16X4F32", "a[0:3]", "v50", "a[0:3]"),
    "v2 = V_ACCVGPR_READ_B32_e64 a2",
    "a2 = V_ACCVGPR_WRITE_B32_e64 v2",
]
CDNA2 = [
    *(
        matrix(f"{opcode}_vgprcd", f"v[0:{last}]", factor, f"v[0:{last}]")
        for opcode, last, factor in [
            ("F32_4X4X1F32", 3, "v50"),
            ("F32_16X16X4F32", 3, "v50"),
            ("F32_32X32X2F32", 15, "v50"),
            ("F32_4X4X4F16", 3, "v[50:51]"),
            ("F32_16X16X16F16", 3, "v[50:51]"),
            ("F32_32X32X8F16", 15, "v[50:51]"),
            ("F32_32X32X4F16", 31, "v[50:51]"),
            ("F64_4X4X4F64", 1, "v[50:51]"),
            ("F64_16X16X4F64", 7, "v[50:51]"),
        ]
    ),
    matrix("F32_16X16X16F16_vgprcd", "v[60:63]", "v[0:1]", "v[60:63]"),
    matrix("F32_16X16X16F16_vgprcd", "v[60:63]", "v[50:51]", "v[0:3]"),
    "v2 = V_DOT2C_F32_F16_e32 v50, v50, v2",
    "v45 = V_DOT2C_F32_F16_e32 v2, v50, v45",
    "v[46:47] = V_FMAC_F64_e32 v[50:51], v[50:51], v[46:47]",
    "v0 = DS_READ_B32_gfx9 v50, 0, 0",
]
CDNA3 = [
    "v[0:3] = V_SMFMAC_F32_16X16X32_F16_e64 v[50:51], v[52:55], v56, 0, 0, v[0:3]",
    "v[60:63] = V_SMFMAC_F32_16X16X32_F16_e64 v[50:51], v[52:55], v2, 0, 0, v[60:63]",
]
PAIRED = {
    "gfx803": GCN,
    "gfx908": GCN + CDNA1,
    "gfx90a": GCN + CDNA2,
    "gfx942": GCN + CDNA2 + CDNA3,
    "gfx950": GCN + CDNA2 + CDNA3 + ["v2, v48 = V_PERMLANE16_SWAP_B32_e32 v2, v48"],
}


#: LLVM pads these, and no manual asks for it: EXEC before a memory instruction, and a plain overwrite.
ONLY_LLVM = re.compile(r"v_cmpx.* / buffer_|v_accvgpr_write.* / v_accvgpr_write|v_mov_b32_sdwa.* / v_mov_b32_\w+ v2,")


def wait_states(lines):
    return sum(int(line.split()[1]) + 1 for line in lines if line.startswith("s_nop"))


@pytest.mark.parametrize("target", PAIRED)
def test_every_pair_needs_as_many_wait_states_as_llvm_gives_it(target):
    functions = compiled(target, itertools.product(PAIRED[target], repeat=2))
    theirs = {f"{lines[0]} / {lines[-1]}": wait_states(lines) for lines in functions}
    pairs = [it for it in theirs if not ONLY_LLVM.match(it)]
    # Each is a function, since a precaution is noted only once in each.
    source = " / ".join(f".type f{n},@function / f{n}: / {pair} / s_endpgm" for n, pair in enumerate(pairs))
    ours = dict.fromkeys(pairs, 0)
    for found in hazards(source, target):
        pair = pairs[int(found.function[1:])]
        ours[pair] = max(ours[pair], wait_states(found.fixes[0].text.splitlines()))
    assert ours == {it: theirs[it] for it in pairs}
    assert len(set(ours.values())) > 4


def test_a_short_path_that_llvm_overlooks_is_found():
    """Its search comes to the first block by the long arm, and does not come again by the short one."""
    first = [matrix("F64_4X4X4F64_vgprcd", "v[0:1]", "v[2:3]", "v[2:3]"), "S_CBRANCH_SCC0 %bb.2, implicit $scc"]
    arms = ["bb.1:", *[MOVE] * 3, "S_BRANCH %bb.3", "bb.2:", MOVE, "bb.3:"]
    (lines,) = compiled("gfx942", [[*first, *arms, "v5 = V_MOV_B32_e32 v0"]])
    (found,) = hazards(lines, "gfx942")
    assert found.message.endswith("there are 3 wait states between them, and 6 are needed")
