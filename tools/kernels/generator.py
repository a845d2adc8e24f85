"""Seeded OpenCL kernels that mix loads, lane shuffles, matrix operations, branches and loops."""

import random
import re

PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define B(name) __builtin_amdgcn_##name
#define AS(type, value) __builtin_astype(value, type)
"""

# In a statement, each #f, #i, #q, #w, #o and #d is one of the kernel's floats, ints, float4s, float16s, float8s and
# doubles, and each #n a small number.
EVERYWHERE = [
    "#f = in[#i & 1023];",
    "#f += in[t + #n]; #f *= in[t + 64 * #n]; #f -= in[t + 4096 + #n];",
    "#q += ((global float4 *)in)[t + #n];",
    "#i += table[#n];",
    "#i ^= table[B(readfirstlane)(#i) & 63];",
    "#f += anywhere[#i & 255];",
    "out[#i & 1023] = #f;",
    "((global float4 *)out)[t + 64 * #n] = #q; #q *= #f;",
    "#i += __atomic_fetch_add((global int *)out + t, #i, __ATOMIC_RELAXED);",
    "#f += in[B(readfirstlane)(#i) + (long)t];",
    "#f = #f * #f + #f;",
    "#f /= #f;",
    "#d = #d / #d + #f; #f += #d;",
    "#f += B(rcpf)(#f) * #f;",
    "#f *= B(sqrtf)(#f);",
    "#f += (half)#f * (half)#f; #i = #i & 0xffff | AS(ushort, (half)#f) << 16;",
    "#i = #f < #f ? #i : #i + #n;",
    "#i += (ulong)(uint)#i * (uint)#i + #n >> 32;",
    "#i += B(update_dpp)(0, #i + #n, 0x111 + #n % 15, 15, 15, false);",
    "#i = B(mov_dpp)(#i * 3, 0x4e, 15, 15, true);",
    "#i += B(readlane)(#i, B(readfirstlane)(#i));",
    "#i -= B(ds_bpermute)(#i, #i);",
    "#i += B(ds_swizzle)(#i, 0x41f) * B(ds_swizzle)(#i, 0x81f);",
    "#i += (int)B(ballot_w64)(#f > 0);",
    "#f += #q.y; #q.x = #f;",
]
WITH_LDS = [
    "tile[t] = #f; B(s_barrier)(); #f += tile[#i & 255];",
    "#f += tile[t ^ #n] * tile[#i & 255] + tile[#i & 127];",
]
BY_TARGET = {
    "gfx90[8a]|gfx9[45].": [
        "#q = B(mfma_f32_4x4x1f32)(#f, #f, #q, 0, 0, 0);",
        "#q = B(mfma_f32_16x16x16f16)(AS(half4, #q.lo), AS(half4, #q.hi), #q, 0, 0, 0); out[t] = #q.x;",
        "#w = B(mfma_f32_32x32x8f16)(AS(half4, #q.lo), AS(half4, #w.s01), #w, 0, 0, 0);",
        "#w = B(mfma_f32_32x32x2f32)(#f, #f, #w, 0, 0, 0); #f += #w.s3;",
    ],
    "gfx90a|gfx9[45].": [
        "#d = B(mfma_f64_4x4x4f64)(#d, #d, #d, 0, 0, 0);",
        "#f += B(fdot2)(AS(half2, #i), AS(half2, #i), #f, false);",
    ],
    "gfx9[45].": [
        "#q = B(mfma_f32_16x16x32_fp8_fp8)(AS(long, #d), AS(long, #q.lo), #q, 0, 0, 0);",
        "#q = B(smfmac_f32_16x16x32_f16)(AS(half4, #q.lo), AS(half8, #q), #q, #i, 0, 0);",
    ],
    "gfx950": ["#q = B(mfma_f32_16x16x32_f16)(AS(half8, #q), AS(half8, #q), #q, 0, 0, 0);"],
    "gfx1...": ["#i = B(permlanex16)(#i, #i, 0x76543210, 0xfedcba98, false, false);"],
    "gfx11..": ["#o = B(wmma_f32_16x16x16_f16_w32)(AS(half16, #o), AS(half16, #o), #o); #f += #o.s2;"],
    "gfx120.": ["#o = B(wmma_f32_16x16x16_f16_w32_gfx12)(AS(half8, #o.lo), AS(half8, #q), #o); #f += #o.s2;"],
}
TYPES = {"f": "float", "i": "int", "q": "float4", "w": "float16", "o": "float8", "d": "double"}
CONTROL = ["if (#i > #n)", "if (n > #n)", "for (int j = 0; j < n; j++)", "for (int j = t; j < #n * 99; j += n)"]


def kernel(name: str, target: str, rng: random.Random) -> str:
    has_lds = rng.random() < 0.4
    special = [line for pattern, lines in BY_TARGET.items() if re.fullmatch(pattern, target) for line in lines]
    choices = EVERYWHERE + special + WITH_LDS * has_lds
    counts = {kind: rng.randint(1, 3) for kind in TYPES} | {"f": rng.choice((2, 4, 8, 30, 60, 120))}

    def block(depth: int) -> str:
        nested = [f"{rng.choice(CONTROL)} {{ {block(depth + 1)} }}" for _ in range(rng.randint(0, 2 - depth))]
        lines = rng.choices(choices, k=rng.randint(1, 6)) + nested
        return "\n".join(rng.sample(lines, len(lines)))

    def variable(mark: re.Match[str]) -> str:
        return str(rng.randrange(1, 40)) if mark[1] == "n" else f"{mark[1]}{rng.randrange(counts[mark[1]])}"

    body = re.sub(r"#(\w)", variable, block(0))
    names = sorted({*re.findall(r"\b[fiqwod]\d+\b", body), *(f"f{n}" for n in range(counts["f"]))})
    loads = [f"{TYPES[v[0]]} {v} = ((global {TYPES[v[0]]} *)in)[t + {64 * at}];" for at, v in enumerate(names)]
    stores = [f"((global {TYPES[v[0]]} *)out)[t + {64 * at}] = {v};" for at, v in enumerate(names)]
    head = f"kernel void {name}(global float *in, global float *out, constant int *table, ulong address, int n) {{"
    start = [
        "int t = B(workitem_id_x)(); generic float *anywhere = (generic float *)address;",
        "local float tile[256];" * has_lds,
    ]
    return "\n".join([head, *start, *loads, body, *stores, "}\n"])


def source(target: str, count: int, rng: random.Random) -> str:
    return PRELUDE + "".join(kernel(f"k{number}", target, rng) for number in range(count))
