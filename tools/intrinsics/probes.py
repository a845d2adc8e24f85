"""Writes the LLVM IR of a probe: one function that does nothing but call the intrinsic."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tools.intrinsics import choices
from tools.intrinsics.signatures import PREFIX, Signature, Type

_SCALARS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "MetadataVT": "metadata", "isVoid": "..."}
_KINDS = {"any": "any type", "anyint": "integer", "anyfloat": "float", "anyvector": "vector", "anyptr": "pointer"}
_POINTER_BITS = {"p2": 32, "p3": 32, "p5": 32, "p8": 128}


@dataclass(frozen=True, slots=True)
class Probe:
    """One form of an intrinsic or builtin."""

    overload: str
    #: "used" or "unused" for an atomic, whose instruction may depend on it; otherwise "-".
    result: str
    wave64: bool
    #: Modules that each define `@probe`. A processor takes the first that it can compile.
    modules: tuple[str, ...]


def _ir_type(suffix: str) -> str:
    if vector := re.fullmatch(r"v(\d+)(\w+)", suffix):
        return f"<{vector[1]} x {_ir_type(vector[2])}>"
    return f"ptr addrspace({suffix[1:]})" if suffix[0] == "p" else _SCALARS.get(suffix, suffix)


def _bits(suffix: str) -> int:
    if suffix[0] == "p":
        return _POINTER_BITS.get(suffix, 64)
    *lanes, width = map(int, re.findall(r"\d+", suffix))
    return width * (lanes[0] if lanes else 1)


def _as_floats(value: str, suffix: str, body: list[str]) -> str:
    """Recasts a result as floats, which a shader returns in vector registers with no further instruction."""
    source, bits = _ir_type(suffix), _bits(suffix)
    floats = "float" if bits <= 32 else f"<{bits // 32} x float>"
    if suffix == "i1":
        body.append(f"{value}.out = select i1 {value}, float 1.0, float 0.0")
        return floats
    held = f"{source} {value}"
    if suffix[0] == "p":
        body.append(f"{value}.in = ptrtoint {held} to i{bits}")
        held = f"i{bits} {value}.in"
    elif bits < 32:
        body.append(f"{value}.in = insertelement <{32 // bits} x {source}> undef, {held}, i32 0")
        held = f"<{32 // bits} x {source}> {value}.in"
    body.append(f"{value}.out = bitcast {held} to {floats}")
    return floats


def _uniform(signature: Signature, parameters: list[str]) -> set[int]:
    """The parameters that must be scalar registers, or LLVM would wrap the instruction in a loop over lanes."""
    name, positions = signature.name, range(len(parameters))
    if re.match(r"s\.|inverse\.ballot|init\.exec|tensor\.|make\.buffer|ds\.(append|consume|gws)", name):
        return set(positions)
    if not re.search(r"buffer\.|image\.", name):
        return set()
    uniform = {position for position in positions if parameters[position] in ("v4i32", "v8i32", "p8", "p3")}
    if "buffer." in name and uniform:  # the last variable is the scalar offset
        uniform.add(max(set(positions) - set(signature.immediates)))
    return uniform


def _struct(types: list[str]) -> str:
    return "void" if not types else types[0] if len(types) == 1 else "{" + ", ".join(types) + "}"


def declaration(signature: Signature) -> str:
    """As in LLVM IR, with NAME for the name and T1, T2… for the overloaded types."""
    variables = [f"T{number + 1}" for number in range(len(signature.overloaded))]

    def spelled(types: list[Type]) -> list[str]:
        return [variables[it] if isinstance(it, int) else _ir_type(it).replace(" addrspace(0)", "") for it in types]

    parameters = [it + " immarg" * (at in signature.immediates) for at, it in enumerate(spelled(signature.parameters))]
    kinds = ", ".join(f"{name}: {_KINDS[kind]}" for name, kind in zip(variables, signature.overloaded, strict=True))
    return f"declare {_struct(spelled(signature.results))} @NAME({', '.join(parameters)})" + f"  ; {kinds}" * bool(
        kinds
    )


def attributes(wave64: bool) -> str:
    return 'nounwind "target-features"="+wavefrontsize64"' if wave64 else "nounwind"


def _module(signature: Signature, overload: str, constants: list[int], keep_result: bool, wave64: bool) -> str:
    def concrete(types: list[Type]) -> list[str]:
        return [overload.split(".")[each] if isinstance(each, int) else each for each in types]

    results, parameters = concrete(signature.results), concrete(signature.parameters)
    uniform, pending = _uniform(signature, parameters), iter(constants)
    inputs, arguments, body = [], [], []
    for position, suffix in enumerate(parameters):
        kind, value = _ir_type(suffix), f"%a{position}"
        register = " inreg" if position in uniform else ""
        if position in signature.immediates:
            value = str(next(pending, 0))
        elif kind == "metadata":
            value = '!{!"agent"}'
        elif kind == "i1":
            inputs.append(f"i32{register} {value}.in")
            body.append(f"{value} = icmp ne i32 {value}.in, 0")
        else:
            inputs.append(f"{kind}{register} {value}")
        arguments.append(f"{kind} {value}")

    returned = _struct([_ir_type(suffix) for suffix in results])
    callee = f"{returned} @{PREFIX}{signature.name}{'.' if overload else ''}{overload}"
    body.append(f"{'%r = ' if results else ''}call {callee}({', '.join(arguments)})")
    outputs = []
    if keep_result and len(results) == 1:
        outputs.append(_as_floats("%r", results[0], body))
        body.append(f"ret {outputs[0]} %r.out")
    elif keep_result and results:
        for index, suffix in enumerate(results):
            body.append(f"%r{index} = extractvalue {returned} %r, {index}")
            outputs.append(_as_floats(f"%r{index}", suffix, body))
        for index, floats in enumerate(outputs):
            so_far = f"%s{index - 1}" if index else "undef"
            body.append(f"%s{index} = insertvalue {_struct(outputs)} {so_far}, {floats} %r{index}.out, {index}")
        body.append(f"ret {_struct(outputs)} %s{len(outputs) - 1}")
    else:
        body.append("ret void")
    convention = choices.convention(signature.name)
    head = f"define {convention} {_struct(outputs)} @probe({', '.join(inputs)}) {attributes(wave64)} {{"
    return "\n".join([f"declare {callee}({', '.join(map(_ir_type, parameters))})", head, *body, "}"])


def probes(signature: Signature, overload: str, wave64: bool = False) -> Iterator[Probe]:
    atomic = signature.results and re.search(r"atomic\.(?!load|buffer\.load)|^ds\.f(add|min|max)", signature.name)
    for result in ("used", "unused") if atomic else ("-",):
        modules = [
            _module(signature, overload, constants, result != "unused", wave64)
            for constants in choices.immediates(signature.name, overload)
        ]
        yield Probe(overload, result, wave64, tuple(modules))
