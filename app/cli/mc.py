"""`gfxlens mc`: llvm-mc's flags, output and messages."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain

import isa_db
from app.cli import options, reading
from app.cli.terminal import printable, progress, quoted, write_lines
from isa_db import Budget, Diagnostic, RequestError, Settings, TargetId, TextSink, assemble_into, settings_for
from isa_db.inputs.source import plain, plain_but_for_strings

_FEATURES = ("wavefrontsize32", "wavefrontsize64", "real-true16", "xnack", "sramecc", "cumode", "tgsplit")
_LONGEST_QUOTE = 4096


def configure(parser: argparse.ArgumentParser) -> None:
    def flag(name: str, help: str, **details: object) -> None:
        parser.add_argument(f"-{name}", f"--{name}", help=help, **details)  # type: ignore[arg-type]

    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    flag("arch", "amdgcn", choices=["amdgcn"])
    flag("triple", "amdgcn, or a triple that starts with it (default: that of .amdgcn_target)")
    flag("mcpu", "the GPU (default: that of .amdgcn_target, or else gfx600)")
    flag("mattr", f"features, each with + or -: {', '.join(_FEATURES)}", action="append", default=[])
    flag("show-encoding", "print each instruction's bytes", action="store_true")
    flag("assemble", "the default", action="store_false", dest="disassemble", default=False)
    flag("disassemble", "read bytes such as 0x00,0x00,0x81,0xbf", action="store_true")
    flag("hex", "with -disassemble, read pairs of hex digits such as 000081bf", action="store_true")
    flag("filetype", "obj writes ELF; null prints only the errors", choices=["asm", "obj", "null"], default="asm")
    flag("amdhsa-code-object-version", "unless the program names one", type=int, choices=[4, 5, 6], default=6)
    flag("version", "print the version", action="store_true")
    options.add_program(parser)
    parser.add_argument("-o", default="-", metavar="FILE", dest="output", help="default: standard output")
    parse = parser.parse_args
    parser.parse_args = lambda words: parse(_with_features_joined(words))  # type: ignore[assignment,method-assign]


def _with_features_joined(words: list[str]) -> list[str]:
    """argparse would take the second word of `-mattr -xnack` for a flag."""
    joined: list[str] = []
    for word in words:
        joined.append(f"{joined.pop()}={word}" if joined[-1:] in (["-mattr"], ["--mattr"]) else word)
    return joined


def _target(arguments: argparse.Namespace, text: str) -> tuple[Settings, TargetId]:
    """As in llvm-mc, a setting that is not given is the default on every line, and the last mention of one holds."""
    # clang's way to give settings, gfx90a:xnack+, is also that of .amdgcn_target.
    named = TargetId.parse(arguments.mcpu or isa_db.declared_target(text) or "gfx600")
    triple = arguments.triple or named.triple or "amdgcn"
    if triple.partition("-")[0] != "amdgcn":
        raise RequestError("bad-parameter", f"the triple must start with amdgcn, not {triple!r}")
    features = {"xnack": named.xnack, "sramecc": named.sramecc}
    for feature in filter(None, ",".join(arguments.mattr).lower().split(",")):
        if feature.lstrip("+-") not in _FEATURES:
            raise RequestError("bad-parameter", f"-mattr takes {', '.join(_FEATURES)}; not {feature!r}")
        features[feature.lstrip("+-")] = feature[0] != "-"
    waves = [size for size in (32, 64) if features.get(f"wavefrontsize{size}")]
    chosen, *others = settings_for([named.processor], waves[0] if waves else None, features.get("real-true16"))
    if others:
        raise RequestError("bad-parameter", "-mcpu names one GPU")
    subtarget = chosen.subtarget
    settings = Settings(chosen.target, None if len(waves) == 2 else subtarget.wave, subtarget.true16)
    modes = bool(features.get("cumode")), bool(features.get("tgsplit"))
    return settings, TargetId(triple, chosen.target, features["xnack"], features["sramecc"], *modes)


def run(arguments: argparse.Namespace) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"gfxlens {version('gfxlens')}, which follows LLVM version 22.1.8\n  Registered Targets:\n    amdgcn")
        return 0
    given = reading.file_named(arguments.file)
    text = (plain if arguments.disassemble else plain_but_for_strings)(given.text())
    diagnostics: list[Diagnostic] = []
    translate = _object_file if arguments.filetype == "obj" and not arguments.disassemble else _translated
    with progress(len(text)) as advance:
        pieces = translate(text, arguments, diagnostics, advance)
        write_lines((it.message for it in diagnostics if it.code == "print"), sys.stdout)
        sys.stdout.flush()
        if pieces is not None:
            _write(pieces, arguments)
    write_lines(_messages(diagnostics, given.name, text), sys.stderr)
    return int(any(diagnostic.severity == "error" for diagnostic in diagnostics))


def _write(pieces: Iterable[bytes], arguments: argparse.Namespace) -> None:
    with nullcontext(sys.stdout.buffer) if arguments.output == "-" else open(arguments.output, "wb") as output:
        for piece in pieces:
            if arguments.filetype != "null":
                output.write(piece)
        output.flush()


def _object_file(
    text: str, arguments: argparse.Namespace, diagnostics: list[Diagnostic], advance: Callable[[int], object]
) -> Iterable[bytes] | None:
    """Adds to `diagnostics`. After an error, an older file is gone too, so that no build goes on with it."""
    output = arguments.output
    if output == "-" and sys.stdout.isatty():
        raise RequestError("bad-parameter", "an object file is not for a terminal: give -o FILE")
    if output != "-" and os.path.isfile(output) and not os.path.islink(output):
        if arguments.file != "-" and os.path.samefile(output, arguments.file):
            raise RequestError("bad-parameter", "-o names the input file")
        os.remove(output)
    settings, target_id = _target(arguments, text)
    data, found = isa_db.assemble_object(
        text,
        target_id,
        wave=settings.wave,
        true16=settings.true16,
        code_object_version=arguments.amdhsa_code_object_version,
        advance=advance,
        **options.for_program(arguments),
    )
    diagnostics += (it for it in found if it.code != "distance-uncertain")
    write_lines((f"note: {it.message}" for it in found if data and it.code == "section-left-out"), sys.stderr)
    return [data] if data else None


def _translated(
    text: str, arguments: argparse.Namespace, diagnostics: list[Diagnostic], advance: Callable[[int], object]
) -> Iterable[bytes]:
    """Adds to `diagnostics`."""
    (settings, target_id), sink = _target(arguments, text), TextSink(arguments.show_encoding, printable)
    if arguments.disassemble:
        printed = sink.prepare_instruction
        return isa_db.disassemble_byte_list(text, settings.subtarget, printed, diagnostics, advance, arguments.hex)
    program = assemble_into(
        sink, text, settings, Budget(), target_id=target_id, advance=advance, **options.for_program(arguments)
    )
    diagnostics += (it for it in program.diagnostics if it.code != "distance-uncertain")
    return chain([f'\t.amdgcn_target "{target_id}"\n'.encode() * (target_id.system == "amdhsa")], sink.output)


def _messages(diagnostics: list[Diagnostic], name: str, text: str) -> Iterator[str]:
    def message(file: str | None, number: int, line: str, column: int, words: str) -> Iterator[str]:
        yield f"{file or name}:{number}:{column}: {words}"
        yield from quoted(line, column, column) if len(line) <= _LONGEST_QUOTE else ()

    number, start = 1, 0
    for it in diagnostics:
        if it.severity == "note" or not (it.line and it.column):
            continue
        if not it.expansion:
            for _ in range(it.line - number):
                start = text.index("\n", start) + 1
            number, line = it.line, text[start : start + _LONGEST_QUOTE + 1].partition("\n")[0]
            yield from message(None, number, line, it.column, f"{it.severity}: {it.message}")
            continue
        at = it.expansion.location
        yield from message(at.file, at.line, at.text, it.expansion.column, f"{it.severity}: {it.message}")
        while caller := at.caller:
            note = "note: while in macro instantiation" if at.macro else "note: included from here"
            indent = len(caller.text) - len(caller.text.lstrip())
            yield from message(caller.file, caller.line, caller.text, indent + 1, note)
            at = caller
