"""`.if` in all its kinds, `.elseif`, `.else` and `.endif`."""

import operator
from collections.abc import Callable
from functools import partial

from isa_db.asm.conditions import Condition
from isa_db.asm.directives.base import Directive, Handler
from isa_db.asm.predefined import OTHER_SYSTEMS
from isa_db.codec.refusal import Refusal

Test = Callable[[Directive], bool]


def _compares(relation: Callable[[int, int], bool], directive: Directive) -> bool:
    return relation(directive.absolute(directive.last_expression(directive.statement.rest), "condition"), 0)


def _is_defined(directive: Directive) -> bool:
    name, assembly = directive.symbol_name(), directive.assembly
    directive.finish()
    if name in OTHER_SYSTEMS and not assembly.options.target_id:  # programs ask, to learn which system they are on
        return name in assembly.symbols.constants
    expression = assembly.symbols.expression_of(name)
    return assembly.symbols.is_defined(name) and not (expression and assembly.symbols.why_unknown(expression))


def _is_blank(directive: Directive) -> bool:
    return not directive.rest


def _is_same_text(directive: Directive) -> bool:
    while directive.tokens.text not in (",", ""):
        directive.tokens.take()
    text, comma = directive.statement.text, directive.tokens.start
    directive.tokens.expect(",")
    return text[directive.statement.rest : comma].strip() == text[comma + 1 :].strip()


def _is_same_string(directive: Directive) -> bool:
    first = directive.quoted()
    directive.tokens.expect(",")
    return first == directive.quoted()


def _decide(condition: Condition, test: Test, wanted: bool, directive: Directive) -> None:
    """If the test is refused, no branch is read: a guess would bring errors of its own."""
    condition.state = "done"
    try:
        condition.state = "reading" if test(directive) == wanted else "waiting"
    except Refusal as refusal:
        refusal.help = f"{refusal.help} The lines up to its .endif are left out.".lstrip()
        raise


def _if(test: Test, wanted: bool, directive: Directive) -> None:
    directive.assembly.conditions.open.append(condition := Condition(directive.location))
    _decide(condition, test, wanted, directive)


def _innermost(directive: Directive) -> Condition:
    if not (conditions := directive.assembly.conditions.open):
        raise directive.refusal("syntax", f"{directive.name} does not follow an .if")
    return conditions[-1]


def _else(directive: Directive) -> None:
    condition, is_last = _innermost(directive), directive.name == ".else"
    if condition.has_else:
        raise directive.refusal("syntax", f"{directive.name} follows the .else of its .if")
    condition.has_else = is_last
    if condition.state != "waiting":
        condition.state = "done"
    else:
        _decide(condition, _is_blank if is_last else _is_not_zero, True, directive)
    if is_last and directive.rest:
        raise directive.refusal("syntax", "expected the end of the line after .else", "Write .elseif as one word.")


def _endif(directive: Directive) -> None:
    _innermost(directive)
    directive.assembly.conditions.open.pop()


_is_not_zero = partial(_compares, operator.ne)
CONDITIONAL_DIRECTIVES: dict[str, Handler] = {
    ".if": partial(_if, _is_not_zero, True),
    **{
        f".if{name}": partial(_if, partial(_compares, getattr(operator, name)), True)
        for name in ("eq", "ne", "ge", "gt", "le", "lt")
    },
    ".ifdef": partial(_if, _is_defined, True),
    ".ifndef": partial(_if, _is_defined, False),
    ".ifnotdef": partial(_if, _is_defined, False),
    ".ifb": partial(_if, _is_blank, True),
    ".ifnb": partial(_if, _is_blank, False),
    ".ifc": partial(_if, _is_same_text, True),
    ".ifnc": partial(_if, _is_same_text, False),
    ".ifeqs": partial(_if, _is_same_string, True),
    ".ifnes": partial(_if, _is_same_string, False),
    ".elseif": _else,
    ".else": _else,
    ".endif": _endif,
}
