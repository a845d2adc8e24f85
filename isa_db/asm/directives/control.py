"""Directives that decide which text is read: macros, repetitions, included files and the end. Also messages."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import repeat

from isa_db.asm.directives.base import Directive, Handler, handlers
from isa_db.asm.expander import EndOfProgram, LeaveExpansion
from isa_db.asm.macros import Evaluate, Macro, Parameter, read_arguments, read_list, read_parameters
from isa_db.asm.statements import without_block_comments
from isa_db.codec.refusal import Refusal
from isa_db.results import Severity

_MACRO_EDGE = re.compile(r"[ \t]*+\.(?:(macro)|endm|endmacro)(?![\w.$])", re.IGNORECASE)
_REPETITION_EDGE = re.compile(r"[ \t]*+\.(?:(rept?|irpc?)|endr)(?![\w.$])", re.IGNORECASE)


def _body(directive: Directive) -> list[str]:
    """It is taken before the directive's own arguments are read, so that a mistake in those does not spill it."""
    edge, end = (_MACRO_EDGE, ".endm") if directive.name == ".macro" else (_REPETITION_EDGE, ".endr")
    depth = 1

    def is_end(line: str) -> bool:
        nonlocal depth
        if found := edge.match(line):
            depth += 1 if found[1] else -1
        return not depth

    if (lines := directive.assembly.read_until(is_end)) is None:
        raise directive.refusal("syntax", f"no matching '{end}' in definition")
    return lines[:-1]


def _macro(directive: Directive, name: str, parameters: Sequence[Parameter], lines: list[str]) -> Macro:
    return Macro(name, parameters, lines, directive.location.line + 1, directive.location.file)


def _evaluator(directive: Directive) -> Evaluate | None:
    """For `%expression` and `<string>`, which only `.altmacro` allows."""
    text = directive.statement.text
    is_needed = directive.assembly.expander.is_alternate and ("%" in text or "<" in text)
    return partial(_value_at, directive) if is_needed else None


def _value_at(directive: Directive, start: int) -> tuple[int, int]:
    directive.tokens.seek(start)
    return directive.absolute(directive.expression(), "argument"), directive.tokens.end


def _define(directive: Directive) -> None:
    lines, name = _body(directive), directive.symbol_name()
    if name in directive.assembly.expander.macros:
        raise directive.refusal("duplicate-symbol", f"macro '{name}' is already defined")
    parameters = read_parameters(directive.statement.text, directive.tokens.end)
    directive.assembly.define_macro(_macro(directive, name, parameters, lines))


def call(macro: Macro, directive: Directive) -> None:
    text, evaluate = directive.statement.text, _evaluator(directive)
    if evaluate or (arguments := macro.known_calls.get(text)) is None:
        arguments = read_arguments(macro, text.rstrip(), directive.statement.rest, evaluate)
        if not evaluate:
            macro.known_calls[text] = arguments
    directive.assembly.expander.call(macro, arguments)


def _purge(directive: Directive) -> None:
    if not directive.assembly.purge_macro(name := directive.symbol_name()):
        raise directive.refusal("undefined-symbol", f"macro '{name}' is not defined")


def _rept(directive: Directive) -> None:
    lines, count = _body(directive), directive.number("count", 0, 2**63 - 1)
    directive.finish()
    directive.assembly.expander.repeat(_macro(directive, directive.name, (), lines), repeat((), count), count)


def _irp(directive: Directive) -> None:
    """Once for each value, or with `.irpc` for each character of the one value."""
    lines, name = _body(directive), directive.symbol_name()
    directive.tokens.expect(",")
    values = read_list(directive.statement.text, directive.tokens.start, _evaluator(directive))
    if directive.name == ".irpc":
        if len(values) != 1:
            raise directive.refusal("macro-arguments", f".irpc takes one word or string, not {len(values)}")
        values = list(values[0])
    macro = _macro(directive, directive.name, [Parameter(name)], lines)
    directive.assembly.expander.repeat(macro, zip(values, strict=True), len(values))


def _leave(directive: Directive) -> None:
    if not directive.assembly.expander.macro_depth:
        raise directive.refusal("syntax", f"unexpected '{directive.name}' in file, no macro or repetition is open")
    raise LeaveExpansion


def _alternate(is_on: bool, directive: Directive) -> None:
    directive.assembly.expander.is_alternate = is_on


def _include(directive: Directive) -> None:
    start, name, files = directive.tokens.start, directive.file_name(), directive.assembly.options.files
    directive.finish()
    try:
        directive.assembly.expander.include(name, lambda name: without_block_comments(files.text(name)))
    except Refusal as refusal:
        refusal.span = start, directive.tokens.end
        raise


def _end(directive: Directive) -> None:
    raise EndOfProgram


def _message(severity: Severity, directive: Directive) -> None:
    """The program's own words, as they are written."""
    has_text = directive.rest or directive.name == ".print"
    message = directive.quoted() if has_text else f"{directive.name} directive invoked in source file"
    refusal = directive.refusal("print" if severity == "note" else f"{severity}-directive", message)
    if severity == "error":
        raise refusal
    directive.assembly.reporter.report(severity, refusal)


def _abort(directive: Directive) -> None:
    directive.assembly.reporter.report(
        "error", directive.refusal("error-directive", f".abort {directive.rest}".strip())
    )
    raise EndOfProgram


CONTROL_DIRECTIVES: dict[str, Handler] = {
    ".macro": _define,
    ".purgem": _purge,
    **handlers("rept rep", _rept),
    **handlers("irp irpc", _irp),
    **handlers("exitm endm endmacro endr", _leave),
    ".altmacro": partial(_alternate, True),
    ".noaltmacro": partial(_alternate, False),
    ".include": _include,
    ".end": _end,
    ".abort": _abort,
    **handlers("error err", partial(_message, "error")),
    ".warning": partial(_message, "warning"),
    ".print": partial(_message, "note"),
}
