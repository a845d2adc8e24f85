"""Valid inputs for the fuzzer and the property tests to damage."""

import isa_db
from app.permalinks import State, state_query
from isa_db.inputs.objects import read_code_objects
from tools.load.traffic import KERNEL_KEYS, Traffic

PROGRAM = """\
.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
.text
.set count, 3 << 2
.p2align 4
start: s_mov_b32 s0, count + (end - start)
1:  s_add_u32 s0, s0, table@rel32@lo+4 // a comment
    s_cbranch_scc0 1b
    v_add_f32 %0, %1, -|v2|
    /* two
       lines */ s_waitcnt vmcnt(0) & lgkmcnt(1)
.if count > 1
    s_branch end
.endif
.macro load to, from=s[0:1]
    s_load_dword \\to, \\from, 0
.endm
.rept 2
    load s2
.endr
.long 0xbf800000, end - 1b
.fill 2, 4, 0
.ascii "a\\n\\x41b"
end: s_endpgm
.section .rodata
table: .byte 1, 'a'
.amdhsa_kernel start
    .amdhsa_wavefront_size32 1
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
    .amdhsa_next_free_sgpr end - start
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels: []
notes:
  - {a: !str 1, 'b': [0x10, 1.5, true]}
.end_amdgpu_metadata
"""
#: After the form feed comes the file that it includes.
MACROS = """\
.include "a"
.irp n, 1, 2
    add v\\n, 3, 4
.endr
.irpc c, 01
    .ifc \\c, 0
        .incbin "a", 4, 8
    .else
        s_nop \\c
    .endif
.endr
.altmacro
count %(1 + 2)
.purgem add
\f.macro add to:req, by=1, rest:vararg
.Lat\\@: v_add_f32 \\to, \\by\\().0, v0
    .ifb \\rest
        .exitm
    .endif
    .long \\rest
.endm
.macro count n
    .if \\n
        .rept \\n
            s_nop \\n
        .endr
        count %(\\n - 1)
    .endif
.endm
"""
KERNEL = f"""\
.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
.globl _Z1kPf
.type _Z1kPf,@function
_Z1kPf: s_load_dwordx2 s[0:1], s[4:5], 0
.L1: global_load_dword v1, v0, s[0:1]
    s_add_u32 s2, s2, table@rel32@lo+4
    v_add_f32 v2, v1, v2
    s_cbranch_scc0 .L1
    s_endpgm
.size _Z1kPf, . - _Z1kPf
.rodata
.p2align 6
.amdhsa_kernel _Z1kPf
    .amdhsa_wavefront_size32 1
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_group_segment_fixed_size 1 << 10
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: k, .symbol: _Z1kPf.kd, {KERNEL_KEYS},
     .reqd_workgroup_size: [64, 1, 1], .args: [{{.size: 8, .offset: 0, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"""
#: A kind, and after the "?" a query.
DESCRIPTORS = [
    b"buffer?data=0x1000+0x7f00+0x400+0x11027000&target=gfx942&target=gfx1030&flip=97",
    b"buffer?word=3&set=FORMAT=32_FLOAT,OOB_SELECT=RAW&target=gfx1100,gfx1200",
    b"image?data=s[4:11]+=+{1,2,3,0x90000fac,0,0,0,-1}&set=WIDTH=1919&target=gfx900&add=gfx1250",
    b"sampler?data=<4+x+i32>+<i32+0,i32+0,i32+-1,i32+131072>&target=gfx803&fix=0",
    b"kernel?data=0x00af0081&word=compute_pgm_rsrc1&target=gfx90a",
    b"mode?data=0x3f0&target=gfx1100&target=gfx1200&remove=gfx1100",
]
LINKS = [
    b"q=v_add_f32+v1,+v2,+v3&target=gfx900&target=gfx1100&wave=64&true16=false&line=1&strip=1",
    b"q=dc308fff+017d0003+bf810000&target=gfx1010&format=dwords&offset=8&row=2&to=gfx1200&to-wave=32",
    b"code=eJxjYGjcDwACxAFB&name=%3Cscript%3E&address=1000&target=RX+6800",
    b"target=gfx1030&line=5\n" + PROGRAM.encode(),
    b"target=all\ns_nop <script>",
]


def _code_object() -> bytes:
    data = isa_db.assemble_object(KERNEL).data
    assert data
    return data


def seeds(check: str) -> list[bytes]:
    traffic = Traffic()
    match check:
        case "statement":
            return [traffic.line(traffic.target()).encode() for _ in range(200)]
        case "machine-code":
            return [traffic.code(traffic.target()) for _ in range(200)]
        case "program" | "source":
            return [PROGRAM.encode()]
        case "permalink":
            return LINKS
        case "long-link":
            [found] = read_code_objects(_code_object())
            function = state_query(State(found.functions[0], ("gfx1030",), name="_Z1kPf", row=3))
            return [function.encode() + b"\n" + bytes(found.functions[0].code) + b"\n12 R_AMDGPU_REL32_LO 4 table"]
        case "macros":
            return [MACROS.encode()]
        case "object-file":
            return [KERNEL.encode(), PROGRAM.encode()]
        case "objects":
            return [_code_object()]
        case "check":
            return [
                _code_object(),
                KERNEL.encode(),
                *(traffic.program(it, 12).encode() for it in ("gfx90a", "gfx1200")),
            ]
        case "descriptor":
            return DESCRIPTORS
    return []
