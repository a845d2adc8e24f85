"""Takes one line apart: labels, then an instruction, a directive or an assignment, then a comment."""

import re
from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from isa_db.text import blanked, lazy_pattern

NAME = r"[a-z_.$][\w.$]*+"

#: No label, assignment, comment or second line.
ONLY_INSTRUCTION = re.compile(r"[ \t]*+[A-Za-z]\w*+(?![ \t]*+[:=.$])[^#;/\n]*+\Z")
_LABEL = lazy_pattern(rf'[ \t]*+({NAME}|\d{{1,18}}|"[^"]++")[ \t]*+:(?!:)')
_FIRST_WORD = lazy_pattern(rf"[ \t]*+({NAME})")
_BEFORE_COMMENT = lazy_pattern(r"""(?:[^;/#"']++|"(?:[^"\\]++|\\.)*+"?|'(?:\\?.')?|/(?!/)|(?<=\S)#|#(?=\S))*+""")
#: Strings and line comments are matched so as to pass over them.
_COMMENT = lazy_pattern(r'"(?:[^"\\\n]++|\\.)*+"?|(?:;|//|^[ \t]*+#).*+|(?P<block>/\*[\s\S]*?\*/)')
_HEAD = lazy_pattern(
    rf"[ \t]*+(?:(?P<assignment>{NAME})[ \t]*+=(?!=)|(?P<directive>\.[\w.$]++"
    r"|(?-i:#(?:if|ifn?def|elif|else|endif|define|undef|include)\b))|(?P<empty>#|\s*+\Z))"
)


class Statement(NamedTuple):
    kind: Literal["instruction", "directive", "assignment", "empty"]
    #: The line with spaces for its labels, and without its comment.
    text: str
    #: Each with its span.
    labels: Sequence[tuple[str, tuple[int, int]]] = ()
    #: The directive in lower case, or the symbol that is assigned, with its span.
    name: str = ""
    span: tuple[int, int] = (0, 0)
    #: Where in `text` the directive's arguments or the symbol's value start.
    rest: int = 0


def without_block_comments(text: str) -> str:
    """Everything else keeps its line and column. A comment that is never closed stays, as a mistake on its line."""
    if "*" not in text or "*/" not in text:  # one character is found far faster than two
        return text
    end = text.rindex("*/") + 2
    return _COMMENT().sub(lambda found: blanked(found) if found["block"] else found[0], text[:end]) + text[end:]


def as_macro_call(statement: Statement, macros: Container[str]) -> Statement | None:
    """The statement with the macro as its `name`, if it calls one. A macro hides an instruction or a directive."""
    if statement.kind != "assignment" and (found := _FIRST_WORD().match(statement.text)) and found[1] in macros:
        return Statement("directive", statement.text, (), found[1], found.span(1), found.end())
    return None


def split_line(line: str) -> Statement:
    if ONLY_INSTRUCTION.match(line):
        return Statement("instruction", line)
    labels, start = [], 0
    while label := _LABEL().match(line, start):
        labels.append((label[1].strip('"'), label.span(1)))
        start = label.end()
    code = _BEFORE_COMMENT().match(line, start)
    assert code  # it may be empty
    text = " " * start + code[0].rstrip()
    if not (head := _HEAD().match(text)):
        return Statement("instruction", text, labels)
    if head["assignment"]:
        return Statement("assignment", text, labels, head["assignment"], head.span("assignment"), head.end())
    if head["directive"]:
        return Statement("directive", text, labels, head["directive"].lower(), head.span("directive"), head.end())
    return Statement("empty", "", labels)
