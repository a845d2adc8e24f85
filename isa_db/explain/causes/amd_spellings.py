"""How AMD's own tools, SP3 and RGA, write what LLVM's assembler writes otherwise. Each has one meaning."""

import functools
import re
from collections.abc import Callable, Sequence

from isa_db.codec.subtarget import flag_names
from isa_db.explain.causes.case import Case, Edit, RefusalCause
from isa_db.results import Fix


def _flag(found: re.Match[str]) -> str:
    if found["name"].lower() not in flag_names():
        return found[0]
    return found["space"] + found["name"] if found["value"] == "1" else ""


def _counters(found: re.Match[str]) -> str:
    prefix = "depctr_" if found["mnemonic"].lower() in ("s_wait_alu", "s_waitcnt_depctr") else ""
    counters = re.findall(r"(\w+)\s*:\s*(\w+)", found["counters"])
    return " ".join([found["mnemonic"], *(f"{prefix}{name}({value})" for name, value in counters)])


_Replacement = str | Callable[[re.Match[str]], str]
_SPELLINGS: list[tuple[str, _Replacement, str]] = [
    (
        r"(?P<space>\s+)(?P<name>\w+) ?: ?(?P<value>[01])(?!\S)",
        _flag,
        "a flag has no value, and is left out if it is 0",
    ),
    (
        r"\b(sendmsg\(\s*MSG_(?!GS\b|GS_DONE|SYSMSG)\w+|sendmsg\(\s*\w+,\s*(?:GS_OP_NOP|SYSMSG_\w+))"
        r"(?:\s*,\s*0)+\s*\)",
        r"\1)",
        "a message has only the operation and stream that it uses",
    ),
    (
        r"\b(?P<mnemonic>s_wait\w+)\s*\{(?P<counters>(?:\s*\w+\s*:\s*\w+\s*,?)+)\s*\}",
        _counters,
        "each counter has its value in parentheses",
    ),
    (r"\b(instid[01]|instskip)\(\s*INST(?:ID|SKIP)_", r"\1(", "the names of s_delay_alu have no prefix"),
    (r"\bformat: ?(BUF_\w+)\s+format: ?(BUF_\w+)", r"format:[\1,\2]", "the two formats stand in one list"),
]


@functools.lru_cache(maxsize=256)
def _respelt(line: str) -> tuple[str, tuple[str, ...]]:
    """The line in LLVM's spelling, and the rules that changed it."""
    rules = []
    for pattern, replacement, rule in _SPELLINGS:
        if (changed := re.sub(pattern, replacement, line, flags=re.IGNORECASE)) != line:
            line = changed
            rules.append(rule)
    return line, tuple(rules)


def spelling_edit(line: str) -> Edit | None:
    respelt, rules = _respelt(line)
    return Edit(respelt, True) if rules else None


def spelling_cause(case: Case, fixes: Sequence[Fix]) -> RefusalCause | None:
    """None if the line has another mistake too, which is then the one to name."""
    _, rules = _respelt(case.statement.line)
    if not rules or not any(fix.exact for fix in fixes):
        return None
    message = f"this is how SP3 and RGA write it; in LLVM's assembly, {'; '.join(rules)}"
    return RefusalCause("amd-spelling", f"invalid operand for instruction: {message}")
