"""docs/diagnostics.md has every diagnostic code, and each of its examples gives its code."""

import ast
import re
from pathlib import Path

import pytest

from app.cli.compiling.compilations import build
from isa_db import descriptor, disassemble_byte_list
from isa_db.api import check, decode, encode
from isa_db.codec.subtarget import load_subtarget
from tests.programs import require_program

ROOT = Path(__file__).parent.parent
ROW = re.compile(r"\| `(?P<code>[\w-]+)` \| .* \| (?P<setting>[^|]+) \| `(?P<text>.+)`(?: \u00d7(?P<times>\d+))? \|")
CODE = re.compile(r"[a-z]+(-[a-z0-9]+)*")
SEVERITIES = {"error", "warning", "note"}
#: The calls that are given a diagnostic's code, as the first argument or after a severity.
MAKERS = {"Diagnostic", "Refusal", "Violation", "Unreadable", "Cause", "Finding", "report", "refusal", "note"}


def encoded(text, *setting):
    targets = [word for word in setting if word != "wave32"]
    return encode(text, targets, wave=32 if "wave32" in setting else None)[0].diagnostics


def decoded(text, target, *setting):
    data, targets = text.encode() if "raw" in setting else text, None if target == "none" else [target]
    return decode(data, targets, wave=32 if "wave32" in setting else None)[0].diagnostics


def checked(text, target):
    return check(text, [target])[0].diagnostics


def compiled(text, target, compiler, *flags):
    return build(require_program(compiler), Path("example.ll"), text, target, flags).diagnostics


def disassembled(text, target):
    diagnostics = []
    list(disassemble_byte_list(text, load_subtarget(target, None, None), lambda *_: b"", diagnostics, lambda _: None))
    return diagnostics


def described(text, target, kind, *fields):
    return descriptor(kind, text, [target], fields=dict(it.split("=") for it in fields))[0].diagnostics


def examples():
    runners = {"are decoded.": decoded, "files for [`gfxlens compile`]": compiled, "file for `gfxlens mc": disassembled}
    runners["words of a [descriptor]"] = described
    runners["are [checked]"] = checked
    run = encoded
    for line in (ROOT / "docs/diagnostics.md").read_text(encoding="utf-8").splitlines():
        if row := ROW.fullmatch(line):
            yield row, run
        elif line.startswith(("These examples", "This example")):
            [run] = [runner for words, runner in runners.items() if words in line]


@pytest.mark.parametrize(("row", "run"), list(examples()), ids=[row["code"] for row, _ in examples()])
def test_example_gives_its_code(row, run):
    text = " ".join([row["text"].replace("\u23ce", "\n")] * int(row["times"] or 1))
    assert row["code"] in [diagnostic.code for diagnostic in run(text, *row["setting"].split())]


def strings(node, assigned):
    """The strings that an argument may be: itself, either branch of a choice, or what its variable was given."""
    if isinstance(node, ast.IfExp):
        return strings(node.body, assigned) | strings(node.orelse, assigned)
    if isinstance(node, ast.Name):
        return {text for value in assigned.get(node.id, ()) for text in strings(value, {})}
    return {node.value} if isinstance(node, ast.Constant) and isinstance(node.value, str) else set()


def codes_in(function):
    assigned = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            names, values = (getattr(side, "elts", [side]) for side in (node.targets[0], node.value))
            for name, value in zip(names, values, strict=False):
                assigned.setdefault(ast.unparse(name), []).append(value)
    for node in ast.walk(function):
        if isinstance(node, ast.Call):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            if name in MAKERS or name == "mismatch":
                yield from (text for argument in node.args[:2] for text in strings(argument, assigned))


def test_no_code_is_missing():
    found = {
        code
        for package in ("isa_db", "app")
        for path in (ROOT / package).rglob("*.py")
        for function in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(function, ast.FunctionDef) and (package == "isa_db" or "Diagnostic(" in ast.unparse(function))
        for code in codes_in(function)
        if CODE.fullmatch(code) and code not in SEVERITIES
    }
    assert {"constant-bus", "register-class", "stray-bits", "address-gap", "offset-range"} <= found
    assert found - {row["code"] for row, _ in examples()} == set()
