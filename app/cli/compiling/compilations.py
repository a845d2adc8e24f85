"""One file compiled for one target with one set of flags."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.cli.compiling import ir
from app.cli.compiling.compilers import run_compiler
from isa_db import Diagnostic, Result, open_program
from isa_db.explain import intrinsics
from isa_db.explain.high_level import survey
from isa_db.inputs.objects import CodeObject, is_code_object, read_code_objects


@dataclass(slots=True)
class Compilation:
    target: str
    flags: Sequence[str]
    command: list[str]
    #: By symbol name, in the order of the code object. Empty if the compiler failed.
    functions: dict[str, Result] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def label(self) -> str:
        return " ".join([self.target, *self.flags])

    @property
    def failed(self) -> bool:
        decoding = (each for function in self.functions.values() for each in function.diagnostics)
        return any(each.severity == "error" for each in (*self.diagnostics, *decoding))


def build(compiler: str, file: Path, source: str, target: str, flags: Sequence[str]) -> Compilation:
    others, source = ir.other_processors(source, target), ir.retargeted(source, target)
    output = run_compiler(compiler, file, source, target, flags)
    made, program = Compilation(target, flags, output.command), Path(compiler).name
    if others:
        message = f"the IR was written for {', '.join(others)}; its target-cpu and target-features were replaced"
        advice = "What the front end chose for that processor, such as the wave size in a constant, is unchanged."
        made.diagnostics.append(Diagnostic("note", "retargeted", message, advice))
    if output.code_object is None:
        advice = " ".join(_lacking(source, target))
        made.diagnostics.append(Diagnostic("error", "compiler-failed", f"{program} failed:\n{output.messages}", advice))
        return made
    if not is_code_object(output.code_object):
        made.diagnostics.append(Diagnostic("error", "no-gpu-code", f"these flags make {program} write no code object"))
        return made
    if output.messages:
        made.diagnostics.append(Diagnostic("warning", "compiler-message", output.messages))
    code_object = next(read_code_objects(output.code_object))
    if code_object.processor != target:  # llc only warns, and compiles for its oldest processor
        made.diagnostics.append(Diagnostic("error", "unknown-processor", f"{program} does not know {target}"))
        return made
    made.diagnostics += _undefined_names(code_object, source, program)
    if made.failed:
        return made
    wide = ir.wave64_functions(source)
    wide_by_flag = any(re.search(r"\+wavefrontsize64|^-mwavefrontsize64", flag) for flag in flags)
    for function in code_object.functions:
        # Only a kernel records its wave size; the reader lends that to other functions, which may differ.
        wave = 64 if not function.is_kernel and (wide_by_flag or function.name in wide) else function.wave
        made.functions[function.name] = Result(open_program(function, target, wave=wave))
    if made.failed:  # llc does not check everything that it selects
        message = f"{program} wrote code that is not valid on {target}"
        made.diagnostics.append(Diagnostic("error", "invalid-code", message, " ".join(_lacking(source, target))))
    if not made.functions:
        message = "the file has no kernel or device function (an unused static, inline or template one is dropped)"
        made.diagnostics.append(Diagnostic("error", "no-functions", message))
    return made


def _lacking(source: str, target: str) -> Iterator[str]:
    """What the catalogue knows that may explain a failure."""
    surveyed = survey(source, [target])
    for finding in surveyed.findings if surveyed else []:
        if finding.intrinsic and finding.targets[0].status in ("absent", "without return"):
            lack = "is absent" if finding.targets[0].status == "absent" else "cannot return a value"
            yield f"{finding.name} (line {finding.lines[0]}) {lack} on {target}."
        if finding.intrinsic and finding.intrinsic.kind == "retired":
            yield intrinsics.retirement(finding.intrinsic)


def _undefined_names(code_object: CodeObject, source: str, program: str) -> Iterator[Diagnostic]:
    names = [it.name for it in code_object.symbols if it.name and it.value is None and it.type != "object"]  # not LDS
    names = [name for name in names if "SCRATCH_RSRC" not in name]  # which the driver of a shader fills in
    for name in names:
        if name.startswith("llvm."):
            yield _unknown_intrinsic(name, source, program)
    if others := [name for name in names if not name.startswith("llvm.")]:
        message = f"not defined in this file, so their code is not shown: {', '.join(others)}"
        yield Diagnostic("warning", "undefined-name", message)


def _unknown_intrinsic(name: str, source: str, program: str) -> Diagnostic:
    message = f"{program} does not know {name}, and left a call to an undefined function"
    known = intrinsics.find(name)
    if known is None:
        code, advice = "unknown-intrinsic", "Check its spelling."
    elif known.kind == "retired":
        code, message = "retired-intrinsic", f"{message}: use {' or '.join(known.replacements)}"
        advice = f"The name is retired. LLVM {known.release} still has it."
    else:
        code, advice = "unknown-intrinsic", f"LLVM {known.release} has it: use a newer compiler."
    use = re.search(rf'^[^;/\n]*[@"]{re.escape(name)}[("]', source, re.M)
    return Diagnostic("error", code, message, advice, line=source.count("\n", 0, use.start()) + 1 if use else None)
