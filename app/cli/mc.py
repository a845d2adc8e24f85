"""`gfxlens mc`: llvm-mc's flags, output and messages."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from app.cli import reading
from app.cli.terminal import printable, progress, quoted, write_lines
from isa_db import Instruction
from isa_db.asm.assembly import Assembly, Step
from isa_db.asm.outline import Outline, declared_target, read_outline
from isa_db.asm.statements import ASSIGNING
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble
from isa_db.codec.operands.immediates import Branch
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings, settings_for
from isa_db.inputs.source import read_source
from isa_db.results import Diagnostic, RequestError
from isa_db.text import plain

#: Characters of input that are split into lines at a time.
_CHUNK = 1 << 20
#: Past this many distinct lines, those that were seen are forgotten.
_MOST_REMEMBERED = 500_000
_COMMENT_COLUMN = 40
_WAVES = {"+wavefrontsize32": 32, "+wavefrontsize64": 64, "-wavefrontsize32": 64, "-wavefrontsize64": 32}
_WITHOUT_EFFECT = ("xnack", "sramecc", "cumode", "tgsplit", "")


def configure(parser: argparse.ArgumentParser) -> None:
    def flag(name: str, help: str, **details: object) -> None:
        parser.add_argument(f"-{name}", f"--{name}", help=help, **details)  # type: ignore[arg-type]

    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    flag("arch", "amdgcn", choices=["amdgcn"])
    flag("triple", "amdgcn, or a triple that starts with it", default="amdgcn")
    flag("mcpu", "the GPU (default: that of .amdgcn_target, or else gfx600)")
    flag("mattr", "+wavefrontsize32, +wavefrontsize64, +real-true16, -real-true16", action="append", default=[])
    flag("show-encoding", "print each instruction's bytes", action="store_true")
    flag("assemble", "the default", action="store_false", dest="disassemble", default=False)
    flag("disassemble", "read bytes such as 0x00,0x00,0x81,0xbf", action="store_true")
    flag("filetype", "null prints only the errors", choices=["asm", "null"], default="asm")
    parser.add_argument("-o", default="-", metavar="FILE", dest="output", help="default: standard output")


def _settings(arguments: argparse.Namespace, text: str) -> Settings:
    """As in llvm-mc, a setting that is not given is the default on every line."""
    if arguments.triple.partition("-")[0] != "amdgcn":
        raise RequestError("bad-parameter", f"the triple must start with amdgcn, not {arguments.triple!r}")
    wave = true16 = None
    for feature in ",".join(arguments.mattr).lower().split(","):
        feature = feature if feature.startswith(("+", "-")) else f"+{feature}"
        if feature in _WAVES:
            wave = _WAVES[feature] if feature[0] == "+" else wave or _WAVES[feature]
        elif feature[1:] == "real-true16":
            true16 = feature[0] == "+"
        elif feature[1:] not in _WITHOUT_EFFECT:
            raise RequestError("bad-parameter", f"-mattr takes wavefrontsize32, 64 and real-true16, not {feature!r}")
    chosen = settings_for([arguments.mcpu or declared_target(text) or "gfx600"], wave, true16)
    if len(chosen) > 1:
        raise RequestError("bad-parameter", "-mcpu names one GPU")
    subtarget = chosen[0].subtarget
    return Settings(subtarget.target, subtarget.wave, subtarget.true16)


def run(arguments: argparse.Namespace) -> int:
    given = reading.file_named(arguments.file)
    text = given.text()
    source = None if arguments.disassemble else read_source(text)
    text = source.text if source and source.form == "assembly" else plain(text)
    settings, diagnostics = _settings(arguments, text), list[Diagnostic]()
    printer = Printer(arguments.show_encoding)
    with ExitStack() as stack:
        advance = stack.enter_context(progress(len(text)))
        output = sys.stdout.buffer if arguments.output == "-" else stack.enter_context(open(arguments.output, "wb"))
        if arguments.disassemble:
            from app.cli.mc_bytes import disassembled

            pieces = disassembled(text, settings.subtarget, printer.instruction, diagnostics, advance)
        else:
            pieces = _assembled(read_outline(text), settings, printer, diagnostics, advance)
        if arguments.filetype == "asm" and "amdhsa" in arguments.triple and not declared_target(text):
            output.write(f'\t.amdgcn_target "amdgcn-amd-amdhsa--{settings.target}"\n'.encode())
        for piece in pieces:
            if arguments.filetype == "asm":
                output.write(piece)
        output.flush()
    write_lines(_messages(diagnostics, given.name, text), sys.stderr)
    return int(any(diagnostic.severity == "error" for diagnostic in diagnostics))


def _messages(diagnostics: list[Diagnostic], name: str, text: str) -> Iterator[str]:
    number, start = 1, 0
    for diagnostic in diagnostics:
        if diagnostic.severity != "note" and diagnostic.line and (column := diagnostic.column):
            for _ in range(diagnostic.line - number):
                start = text.index("\n", start) + 1
            number = diagnostic.line
            yield f"{name}:{number}:{column}: {diagnostic.severity}: {diagnostic.message}"
            if len(line := text[start : start + 4097].partition("\n")[0]) <= 4096:
                yield from quoted(line, column, column)


class Printer:
    def __init__(self, show_encoding: bool) -> None:
        self._show_encoding = show_encoding

    def instruction(self, text: str, code: bytes) -> bytes:
        if not self._show_encoding:
            return f"\t{text}\n".encode()
        return f"\t{text:<{_COMMENT_COLUMN - 1}} ; encoding: [0x{code.hex(',').replace(',', ',0x')}]\n".encode()

    def _with_fixup(self, assembled: Instruction, written: str) -> str:
        element, argument = assembled.unresolved[0]
        value, size = written[slice(*argument.core)], assembled.form.layout.size
        if isinstance(element, Branch):
            start, end, kind = 0, 2, "fixup_si_sopp_br"
        else:
            start, end = size, assembled.size
            kind = f"FK_{'Data' if '@abs' in value or '-' in value[1:] else 'PCRel'}_{end - start}"
        shown = ",".join("A" if start <= at < end else f"{byte:#04x}" for at, byte in enumerate(assembled.code))
        return (
            f"\t{assembled.text:<{_COMMENT_COLUMN - 1}} ; encoding: [{shown}]\n"
            f"{'':{_COMMENT_COLUMN}};   fixup A - offset: {start}, value: {value}, kind: {kind}"
        )

    def step(self, step: Step, block: str | None) -> bytes:
        """Directives are printed as they were written."""
        statement, assembled = step.statement, step.assembled
        lines = [f"{name}:" for name, _ in statement.labels]
        rest = statement.text[statement.rest :].strip()
        if assembled and assembled.unresolved and self._show_encoding:
            lines += self._with_fixup(assembled, statement.text).split("\n")
        elif assembled:
            lines.append(self.instruction(assembled.text, assembled.code).decode()[:-1])
        elif block:
            lines += block.split("\n")
        elif step.accepted and statement.kind == "assignment":
            lines.append(f".set {statement.name}, {rest}")
        elif step.accepted and statement.name in ASSIGNING:
            lines.append(f".set {rest}")
        elif step.accepted and statement.kind == "directive":
            lines.append(f"\t{statement.name}\t{rest}".rstrip())
        return "".join(f"{printable(line)}\n" for line in lines).encode()


def _assembled(
    outline: Outline,
    settings: Settings,
    printer: Printer,
    diagnostics: list[Diagnostic],
    advance: Callable[[int], object],
) -> Iterator[bytes]:
    """No offsets are printed, so a plain instruction is assembled once and never enters the layout."""
    text, subtarget, assembly = outline.text, settings.subtarget, Assembly(outline, settings, Budget())
    known: dict[str, bytes | None] = {}
    start, first_number = 0, 1
    while start < len(text):
        end = text.find("\n", start + _CHUNK) % (len(text) + 1)
        lines = text[start:end].split("\n")
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        printed, index = list(map(known.get, lines)), -1
        for _ in range(printed.count(None)):
            index = printed.index(None, index + 1)
            line = lines[index]
            if (found := known.get(line)) is None:
                try:
                    plain_one = assemble(subtarget, line)
                except Refusal:
                    plain_one = None
                if plain_one and not plain_one.unresolved and not plain_one.warnings:
                    found = known[line] = printer.instruction(plain_one.text, plain_one.code)
                else:
                    step = assembly.add_line(first_number + index, line)
                    found = printer.step(step, outline.blocks.get(first_number + index))
                    if step.statement.kind == "empty" and not found:
                        known[line] = found
            printed[index] = found
        yield b"".join(printed)  # type: ignore[arg-type]  # no None is left
        advance(end + 1 - start)
        start, first_number = end + 1, first_number + len(lines)
    assembly.finish()
    diagnostics += (it for it in assembly.diagnostics if it.code != "distance-uncertain")
