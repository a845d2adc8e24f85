"""Asks Clang which processors accept each builtin, and what IR a call to it becomes."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.intrinsics.cache import remembered
from tools.intrinsics.choices import choice
from tools.intrinsics.signatures import include_directory

PREFIX = "__builtin_amdgcn_"

_DEFINITION = re.compile(rf'^\s*(?:TARGET_)?BUILTIN\(\s*{PREFIX}(\w+),\s*"([^"]*)",\s*"[^"]*"(?:,\s*"([^"]*)")?', re.M)
_TYPE = re.compile(r"(I?)(?:[VE](\d+))?([ULWZS]*)(Q?[a-z])((?:[CD]|\*\d*)*)")
_BASES = {
    "v": "void",
    "b": "_Bool",
    "c": "char",
    "s": "short",
    "i": "int",
    "h": "__fp16",
    "x": "_Float16",
    "y": "__bf16",
    "f": "float",
    "d": "double",
    "Qb": "__amdgpu_buffer_rsrc_t",
    "Qt": "__amdgpu_texture_t",
}
_VECTOR = "__typeof__({} __attribute__((ext_vector_type({}))))"
_MODIFIERS = {"U": "unsigned ", "S": "signed ", "L": "long ", "W": "long long ", "Z": ""}

#: Constant arguments, by position, where the definition does not mark them or zero will not do.
_CONSTANTS: dict[str, dict[int, str]] = {
    r"fence": {0: "__ATOMIC_SEQ_CST"},
    r"atomic_(inc|dec)\d+": {2: "__ATOMIC_RELAXED"},
    r"wave_reduce_.*": {1: "0"},
    r"[us]icmpl?": {2: "32"},
    r"fcmpf?": {2: "1"},
    r"(global_load|load_to)_lds|.*buffer_load_lds": {2: "4"},
    r"interp_p1": {1: "0", 2: "0"},
    r"interp_mov": {0: "0", 1: "0", 2: "0"},
    r"interp_p2": {2: "0", 3: "0"},
    r"interp_p1_f16": {1: "0", 2: "0", 3: "0"},
    r"interp_p2_f16": {2: "0", 3: "0", 4: "0"},
    r"div_scalef?": {2: "0"},
    r"mov_dpp": {1: "1", 2: "15", 3: "15"},
    r"update_dpp": {2: "1", 3: "15", 4: "15"},
    r"image_store.*v4.*": {1: "15", -2: "0", -1: "0"},
    r"image_store.*": {1: "1", -2: "0", -1: "0"},
    r"image_load.*v4.*": {0: "15", -2: "0", -1: "0"},
    r"image_load.*": {0: "1", -2: "0", -1: "0"},
    r"image_sample.*v4.*": {0: "15", -3: "0", -2: "0", -1: "0"},
    r"image_(sample|gather4).*": {0: "1", -3: "0", -2: "0", -1: "0"},
}


@dataclass(frozen=True, slots=True)
class Builtin:
    #: Without the prefix.
    name: str
    wave64: bool
    #: Those on which Clang lets it be called.
    processors: list[str]
    #: The optimised IR of a function that calls it, with its declarations; "" if no processor accepts it.
    module: str
    #: Those on which Clang optimises the call away, as it does mbcnt_hi in a wave of 32 lanes.
    folded_on: list[str]
    #: Whether the caller can pass anything that is not a constant.
    has_variables: bool
    prototype: str


def _c_type(lanes: str, modifiers: str, base: str, suffixes: str, vector: str = _VECTOR) -> str:
    spelled = "".join(_MODIFIERS[letter] for letter in modifiers) + _BASES[base]
    if lanes:
        spelled = vector.format(spelled, lanes)
    for suffix in re.findall(r"[CD]|\*\d*", suffixes):
        space = f" __attribute__((address_space({suffix[1:]})))" if suffix[1:] else ""
        spelled += {"C": " const", "D": " volatile"}.get(suffix, f"{space} *")
    return spelled


@dataclass(frozen=True, slots=True)
class _Call:
    name: str
    result: str
    variables: list[str]
    expression: str
    prototype: str

    def statement(self) -> str:
        return "{ " + "".join(f"{variable}; " for variable in self.variables) + self.expression + "; }"

    def function(self) -> str:
        return f"{self.result} probe_{self.name}({', '.join(self.variables)}) {{ return {self.expression}; }}"


def _call(name: str, encoded_types: str) -> _Call:
    (_, *result), *parameters = _TYPE.findall(encoded_types)
    constants = {position % len(parameters): value for position, value in (choice(_CONSTANTS, name) or {}).items()}
    variables, arguments = [], []
    for position, (constant, *parts) in enumerate(parameters):
        if constant or position in constants:
            arguments.append(constants.get(position, "0"))
        elif _c_type(*parts) == "char const *":
            arguments.append('"agent"')
        else:
            variables.append(f"{_c_type(*parts)} a{position}")
            arguments.append(f"a{position}")
    return _Call(name, _c_type(*result), variables, f"{PREFIX}{name}({', '.join(arguments)})", prototype(encoded_types))


def prototype(encoded_types: str) -> str:
    """For people to read, with NAME for the name."""
    types = []
    for constant, lanes, modifiers, base, suffixes in _TYPE.findall(encoded_types):
        spelled = _c_type(lanes, modifiers, base, suffixes, "vector<{}, {}>")
        spelled = spelled.replace("long long unsigned", "unsigned long long").replace("long int", "long")
        types.append(re.sub(r"__attribute__\(\((.*?\))\)\)", r"\1", spelled) + " /* constant */" * bool(constant))
    types += ["..."] * encoded_types.endswith(".")
    return f"{types[0]} NAME({', '.join(types[1:]) or 'void'})"


class _Clang:
    def __init__(self, release: int, processor: str, wave64: bool) -> None:
        self._command = [f"clang-{release}", "-cc1", "-triple", "amdgcn-amd-amdhsa", "-target-cpu", processor]
        self._command += ["-emit-llvm", "-fnative-half-type", "-fnative-half-arguments-and-returns", "-w", "-xc"]
        self._command += [*["-target-feature", "+wavefrontsize64"] * wave64, "-o", "-", "-"]

    def _run(self, source: str, *flags: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([*self._command, *flags], input=source, capture_output=True, text=True)

    def _refusals(self, statements: list[str]) -> list[str]:
        # All in one function, since Clang generates nothing for the functions that follow an error. It reports
        # some errors only once those of an earlier phase are gone.
        refusals: dict[int, str] = {}
        while True:
            lines = ["" if index in refusals else each for index, each in enumerate(statements)]
            run = self._run("\n".join(["void calls() {", *lines, "}"]))
            if run.returncode == 0:
                return [refusals.get(index, "") for index in range(len(statements))]
            if not (errors := re.findall(r"^<stdin>:(\d+):\d+: error: (.*)", run.stderr, re.M)):
                raise RuntimeError(run.stderr)
            refusals |= {int(line) - 2: message for line, message in errors}

    def refusals(self, calls: list[_Call]) -> list[str]:
        """Why Clang refuses each call, or ""."""
        statements = [call.statement() for call in calls]
        answers = remembered(self._command[0], " ".join(self._command), statements, self._refusals)
        return [answers[statement] for statement in statements]

    def _modules(self, functions: list[str]) -> list[str]:
        compiled = self._run("\n".join(functions), "-O1").stdout
        declarations = {found[1]: found[0] for found in re.finditer(r"^declare .*?(@[\w.]+\().*", compiled, re.M)}
        return [
            "\n".join([*(line for callee, line in declarations.items() if callee in function), function])
            for function in re.findall(r"^define .*?^}", compiled, re.M | re.S)
        ]

    def modules(self, calls: list[_Call]) -> dict[str, str]:
        functions = [call.function() for call in calls]
        answers = remembered(self._command[0], " ".join(self._command), functions, self._modules)
        return {call.name: answers[call.function()] for call in calls}


def builtins(release: int, processors: list[str], with_wave64: list[str], only: str) -> Iterator[Builtin]:
    definitions = _DEFINITION.findall(Path(include_directory(release), "clang/Basic/BuiltinsAMDGPU.def").read_text())
    definitions = [definition for definition in definitions if re.fullmatch(only, definition[0])]
    for wave64 in (False, True):
        calls = [_call(name, types) for name, types, needs in definitions if ("wavefrontsize64" in needs) == wave64]
        modules: dict[str, dict[str, str]] = {call.name: {} for call in calls}
        for processor in with_wave64 if wave64 else processors:
            clang = _Clang(release, processor, wave64)
            accepted = [call for call, refusal in zip(calls, clang.refusals(calls), strict=True) if not refusal]
            for name, module in clang.modules(accepted).items():
                modules[name][processor] = module
        for call in calls:
            compiled = modules[call.name]
            first = next(iter(compiled.values()), "")
            folded_on = [name for name, module in compiled.items() if "@llvm." in first and "@llvm." not in module]
            yield Builtin(call.name, wave64, list(compiled), first, folded_on, bool(call.variables), call.prototype)
