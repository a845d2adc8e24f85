"""What a signature does not say: which overloads to try, which constants are valid, and what cannot be probed.

Patterns match the whole name without its prefix, and the first match wins. A wrong choice cannot record a wrong
instruction: it fails to compile, and the name is then listed as not probed.
"""

import re
from typing import TypeVar

from tools.intrinsics.signatures import Signature

T = TypeVar("T")

UNPROBED = {
    r"if|else|if\.break|loop|end\.cf|unreachable": "the compiler inserts it itself, around divergent control flow",
    r"cs\.chain|call\.whole\.wave|init\.whole\.wave|set\.inactive\.chain\.arg": "it is part of a calling convention",
}

_DWORDS = "f32 v2f32 v3f32 v4f32 i32 v2i32 v3i32 v4i32 i8 i16 f16"
_CHANNELS = "f32 v2f32 v3f32 v4f32 f16 v2f16 v4f16"

#: Overload suffixes, besides those that Clang's builtins use.
_OVERLOADS = {
    r".*buffer\.atomic\.fadd": "f32 f64 v2f16 v2bf16",
    r"(flat|global)\.atomic\.fadd": "f32 f64 v2f16",
    r".*buffer\.atomic\.(cond\.sub\.u32|sub\.clamp\.u32|csub)": "i32",
    r".*buffer\.atomic\.f(min|max)": "f32 f64",
    r".*buffer\.atomic\..*": "i32 i64",
    r".*(tbuffer\.(load|store)|buffer\.(load|store)\.format)": _CHANNELS,
    r"s\.buffer\.load": "i32 v2i32 v3i32 v4i32 v8i32 v16i32 f32 i8 i16",
    r".*buffer\.(load|store)": _DWORDS,
    r"image\.bvh\.intersect\.ray": "i32.v3f32",
    r"(class|fcmp|frexp\.exp)": "f32 f64 f16",
    r"icmp": "i32 i64 i16",
    r"(global|flat)\.atomic\.f(min|max)(\.num)?|ds\.f(add|min|max)": "f32 f64",
    r"atomic\.(inc|dec)": "i32.p1 i64.p1 i32.p3 i64.p3 i32.p0 i64.p0",
    r"atomic\.cond\.sub\.u32": "p1 p3 p0",
    r"addrspacecast\.nonnull": "p0.p3",
    r"make\.buffer\.rsrc": "p8.p0",
    r"exp(\.row)?|lds\.direct\.load|wave\.reduce\.f.*": "f32",
    r"exp\.compr": "v2f16",
    r"ballot|inverse\.ballot|s\.(quadmask|wqm|sendmsg\.rtn)|ds\.(add|sub)\.gs\.reg\.rtn|mul\.[iu]24": "i32 i64",
    r"wmma\.f16\.16x16x16\.f16\.tied": "v16f16.v16f16",
    r"wmma\.bf16\.16x16x16\.bf16\.tied": "v16i16.v16i16",
    # The builtins alone know these shapes.
    r"s?wmma.*|mfma\..*|.*\.(load|read)\.(tr|monitor).*|cluster\.load\..*": "",
}

_POINTERS = {r"flat\..*": "p0", r"ds\..*": "p3", r"s\.prefetch\.data": "p4", r".*": "p1"}

#: The constants, in order, where zeros will not do. A processor takes the first list that it accepts.
_IMMEDIATES = {
    r".*load\.(to\.)?lds": [[4]],
    r"icmp": [[32]],
    r"fcmp": [[1]],
    r"bitop3": [[0x1E]],
    r"exp(\.row|\.compr)?": [[0, 15]],
    r"(mov|update)\.dpp": [[1, 15, 15]],
    r"ds\.ordered\..*": [[0, 0, 0, 0, 1, 1], [0, 0, 0, 1 << 24, 1, 1]],
    r"s\.sendmsg(halt)?|s\.sleep|s\.(inc|dec)perflevel": [[1]],
    r"s\.sendmsg\.rtn": [[128]],
    r"s\.[gs]etreg": [[0x803]],
    r"s\.barrier\.(signal|signal\.isfirst|wait)": [[-1]],
}

#: Intrinsics that only a pixel shader may call, and those that only a compute function may.
_CONVENTIONS = {
    r"exp(\.row|\.compr)?|interp\..*|kill|wqm\.demote|ps\.live|live\.mask|lds\.(param|direct)\.load": "amdgpu_ps",
    r"(workitem|workgroup|cluster|dispatch|queue|kernarg|implicitarg)\..*|lds\.kernel\.id|is\.(shared|private)": "",
    r"addrspacecast\.nonnull": "",
    r".*": "amdgpu_cs",
}


def choice(table: dict[str, T], name: str) -> T | None:
    return next((value for pattern, value in table.items() if re.fullmatch(pattern, name)), None)


def convention(name: str) -> str:
    return choice(_CONVENTIONS, name) or ""


def _image_overload(signature: Signature) -> str:
    name = signature.name
    types = [{"anyfloat": "f32", "anyint": "i32"}.get(kind, "") for kind in signature.overloaded]
    if packed := re.search(r"\.pk\.add\.(b?f16)", name):
        types[0] = f"v2{packed[1]}"
    elif re.search(r"gather4|msaa\.load", name):
        types[0] = "v4f32"
    elif not types[0] and (signature.results or "atomic" in name):
        types[0] = "i32" if "atomic" in name else "f32"
    descriptors = iter(["v8i32", "v4i32"])
    return ".".join(each or next(descriptors) for each in types)


def overloads(signature: Signature) -> list[str]:
    """The suffixes to try. A listed suffix may be short: the other types then follow from their kinds."""
    name, kinds = signature.name, signature.overloaded
    if not kinds:
        return [""]
    listed = choice(_OVERLOADS, name)
    if listed is None:
        if name.startswith("image."):
            return [_image_overload(signature)]
        listed = "f32 f64 f16" if kinds[0] == "anyfloat" else choice(_POINTERS, name) if kinds[0] == "anyptr" else "i32"
    completed = []
    for suffix in (listed or "").split():
        types = suffix.split(".")
        if name in ("icmp", "fcmp"):  # the result comes first: a mask for the wider wave
            types.insert(0, "i64")
        elif name == "frexp.exp":
            types.insert(0, "i16" if suffix == "f16" else "i32")
        types += [choice(_POINTERS, name) or "" if kind == "anyptr" else types[0] for kind in kinds[len(types) :]]
        completed.append(".".join(types))
    return completed


def immediates(name: str, overload: str) -> list[list[int]]:
    if re.match(r"image\.(?!atomic|bvh)", name):  # the channel mask
        return [[15 if overload.startswith("v4") and not re.search(r"gather4|msaa\.load", name) else 1]]
    return choice(_IMMEDIATES, name) or [[]]
