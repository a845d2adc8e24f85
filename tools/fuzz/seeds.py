"""Valid inputs for the fuzzer and the property tests to damage."""

from tools.load.traffic import Traffic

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
LINKS = [
    b"q=v_add_f32+v1,+v2,+v3&target=gfx900&target=gfx1100&wave=64&true16=false&line=1&strip=1",
    b"q=dc308fff+017d0003+bf810000&target=gfx1010&format=dwords&offset=8&row=2&to=gfx1200&to-wave=32",
    b"code=eJxjYGjcDwACxAFB&name=%3Cscript%3E&address=1000&target=RX+6800",
    b"target=gfx1030&line=5\n" + PROGRAM.encode(),
    b"target=all\ns_nop <script>",
]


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
    return []
