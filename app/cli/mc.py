"""`gfxlens mc`: llvm-mc's flags, output and messages."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack

import isa_db
from app.cli import reading
from app.cli.terminal import printable, progress, quoted, write_lines
from isa_db import Budget, Diagnostic, RequestError, Settings, TextSink, assemble_into, declared_target, settings_for
from isa_db.inputs.source import plain, read_source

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
    sink = TextSink(arguments.show_encoding, printable)
    with ExitStack() as stack:
        advance = stack.enter_context(progress(len(text)))
        output = sys.stdout.buffer if arguments.output == "-" else stack.enter_context(open(arguments.output, "wb"))
        if arguments.disassemble:
            pieces = isa_db.disassemble_byte_list(
                text, settings.subtarget, sink.prepare_instruction, diagnostics, advance
            )
        else:
            program = assemble_into(sink, text, settings, Budget(), advance=advance)
            pieces, diagnostics = (
                iter(sink.output),
                [it for it in program.diagnostics if it.code != "distance-uncertain"],
            )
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
