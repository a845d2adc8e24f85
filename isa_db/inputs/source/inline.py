"""Inline assembly: the strings of asm statements in C, C++, HIP, LLVM IR, MLIR and Triton."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from isa_db.inputs.source.mapped import Anchor, AsmOperand, AsmStatement, Source
from isa_db.inputs.source.placeholders import OperandScope, check_count
from isa_db.results import Diagnostic, RequestError, Severity
from isa_db.text import BLOCK_COMMENT, MAX_REPORTS, MNEMONIC, lazy_pattern

#: Real statements have a few dozen operands at most, and real files are far smaller.
MAX_OPERANDS = 256
MAX_LENGTH = 1 << 20

_GAP = rf"(?:\s++|\\\n|//.*+|{BLOCK_COMMENT})*+"
_KEYWORD = (
    r"(?<![\w.])(?:(?P<c>_{0,2}asm_{0,2}(?:\s++_{0,2}(?:volatile|inline|goto)_{0,2})*+\s*+\()"
    rf'(?!\s*+"(?!{MNEMONIC})[\w.$]++"\s*+\))'  # which would only name a symbol
    r"|(?:(?:llvm\.inline_)?asm(?:[ \t]++(?:sideeffect|has_side_effects|alignstack|asm_dialect = \w++))*+[ \t]++"
    r"|(?:[\w.]{0,40}\.)?inline_asm_elementwise\(\s*+(?:asm ?= ?)?)(?=\"))"
)
#: A line that starts with a string of instructions: the rest of its statement was not pasted.
_LOOSE_STRING = rf'^[ \t]*+(?:\w++ = )?[\[({{]?(?="(?:[ \t]|\\[nt])*+{MNEMONIC}(?!":))'
#: Comments and lines of plain assembly are matched so as to pass over them.
_STATEMENT = lazy_pattern(
    rf"(?P<statement>{_KEYWORD}|(?P<loose>{_LOOSE_STRING}))|(?P<plain>^[ \t]*+{MNEMONIC}(?![ \t]*+[(=]).*+)"
    rf"|^[ \t]*+[;.].*+|//.*+|{BLOCK_COMMENT}"
)
_HAS_LOOSE_STRING = lazy_pattern(_LOOSE_STRING.replace("^", r"\n", 1))
#: Between two strings: Python's `+`, the comma of a list of lines, or what a copy picked up from the margin.
_BETWEEN_STRINGS = lazy_pattern(r'[^":()\w]{1,200}?(?=")')
_SPACE = lazy_pattern(_GAP)
_STRING = lazy_pattern(
    r'R"(?P<mark>\w{0,16})\((?P<raw>[\s\S]*?)(?:\)(?P=mark)"|\Z)|"""(?P<long>[\s\S]*?)(?:"""|\Z)'
    r'|"(?P<short>(?:[^"\\\n]++|\\[\s\S])*+)(?P<closed>")?'
)
_MACRO = lazy_pattern(r"#?\w++(?:\([^()\n]{0,200}\))?")
_C_ESCAPE = lazy_pattern(r"\\(?:x(?P<hex>[0-9a-f]{2})|(?P<octal>[0-3][0-7]{2})|[\s\S])|\n|%[%=]")
_IR_ESCAPE = lazy_pattern(r"\\(?:(?P<hex>[0-9a-f]{2})|[\s\S])|\n|\$\$|\$\{:uid\}")
_RAW_ESCAPE = lazy_pattern(r"\n|%[%=]")
_ESCAPES = {
    "\\n": "\n",
    "\\r": "\n",
    "\n": "\n",
    "\\t": " ",
    "\\\n": "",
    "%%": "%",
    "$$": "$",
    '\\"': '"',
    "\\\\": "\\",
}
_C_OPERAND = lazy_pattern(rf'[:,]{_GAP}(?:\[\s*+(\w++)\s*+\]{_GAP})?"([^"\n]{{0,100}})"{_GAP}\(')
_CLOBBER = lazy_pattern(r'[:,]|"[^"\n]*+"|\w++(?=\s*+[,)])')
_IR_OPERANDS = lazy_pattern(r',\s*+(?:constraints ?= ?)?\(?\s*+"([^"\n]*+)"(?:\((.*)\))?')
_IR_CONSTRAINT = lazy_pattern(r"[^,\s]++")
_PARENTHESIS = lazy_pattern(r"[()]")
_WORD = lazy_pattern(r"\w")


def is_present(text: str, lowered: str) -> bool:
    if '"' not in text:
        return False
    # Both are far cheaper than the search for a statement.
    if not re.search(r'asm(?:\w{0,12}\s*+\(|_{0,2}\s++[_vigsha"])', lowered) and not _HAS_LOOSE_STRING().search(
        "\n" + text
    ):
        return False
    return any(match["statement"] is not None for match in _STATEMENT().finditer(text))


class _InlineReader:
    def __init__(self, paste: str) -> None:
        self._paste = paste
        self._line_starts = [0, *accumulate(len(line) + 1 for line in paste.split("\n"))]
        self._lines: list[str] = []
        self._source = Source("inline-asm", "")
        self._numbers: dict[tuple[int, str], int] = {}
        self._told_of_other_code = False

    def read(self) -> Source:
        position = 0
        while match := _STATEMENT().search(self._paste, position):
            self._pass_over(position, match.start())
            position = match.end()
            if match["statement"] is not None:
                position = self._statement(position, is_c=bool(match["c"]) or match["loose"] is not None)
            elif match["plain"]:
                self._add_line([(match.start(), match[0])], OperandScope(self._numbers))
        self._pass_over(position, len(self._paste))
        self._source.text = "\n".join(self._lines)
        return self._source

    def _place(self, position: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, position)
        return line, position - self._line_starts[line - 1] + 1

    def _report(self, severity: Severity, code: str, message: str, start: int, end: int) -> None:
        if len(self._source.diagnostics) == MAX_REPORTS:
            raise RequestError("unreadable-paste", f"the asm statements have more than {MAX_REPORTS:,} faults")
        line, column = self._place(start)
        width = max(min(end, self._line_starts[line] - 1) - start, 1)
        self._source.diagnostics.append(
            Diagnostic(severity, code, message, line=line, column=column, end_column=column + width)
        )

    def _pass_over(self, start: int, end: int) -> None:
        if not self._told_of_other_code and (word := _WORD().search(self._paste, start, end)):
            self._told_of_other_code = True
            message = "only the asm statements are read, not the code around them"
            self._report("note", "not-assembly", message, word.start(), end)

    def _skip_space(self, position: int) -> int:
        space = _SPACE().match(self._paste, position)
        return space.end() if space else position

    def _statement(self, position: int, is_c: bool) -> int:
        """Reads the strings that start here and their operands, and returns where they end."""
        statement = position + 1
        lines: list[list[tuple[int, str]]] = [[]]  # each piece of text with its position in the paste
        spoiled = set()
        while True:
            position = self._skip_space(position)
            if string := _STRING().match(self._paste, position):
                for start, piece in self._pieces(string, is_c, statement):
                    if piece == "\n":
                        lines.append([])
                    else:
                        lines[-1].append((start, piece))
                if string["short"] is not None and not string["closed"]:
                    self._report("error", "unclosed-string", "this string has no closing quote", *string.span())
                    spoiled.add(len(lines) - 1)
                    lines.append([])
                position = string.end()
            elif (
                is_c
                and not _starts_statement(self._paste, position)
                and (macro := _MACRO().match(self._paste, position))
            ):
                message = f"{macro[0][:40]} is not a string: paste the text that the preprocessor makes of it"
                self._report("error", "inline-macro", message, *macro.span())
                if any(piece.strip() for _, piece in lines[-1]):
                    spoiled.add(len(lines) - 1)
                position = macro.end()
            elif (between := _BETWEEN_STRINGS().match(self._paste, position)) and (is_c or between[0].strip() == "+"):
                if between[0].strip() != "+":
                    lines.append([])
                if between[0].strip() not in ("+", ",", "..."):
                    self._report(
                        "error", "stray-text", "this stands between the strings, but is not one", *between.span()
                    )
                position = between.end()
            else:
                break
        operands, position = self._c_operands(position) if is_c else self._ir_operands(position)
        if len(operands) > MAX_OPERANDS:
            raise RequestError("operand-limit", f"an asm statement has more than {MAX_OPERANDS} operands")
        scope, first_line = OperandScope(self._numbers, statement, operands), len(self._lines) + 1
        for index, pieces in enumerate(lines):
            if index not in spoiled:
                self._add_line(pieces, scope)
        if operands:  # strings without any may be the pieces of one statement
            self._source.statements.append(
                AsmStatement(range(first_line, len(self._lines) + 1), scope.named_operands())
            )
        return position

    def _pieces(self, string: re.Match[str], is_c: bool, unique: int) -> Iterator[tuple[int, str]]:
        body = next(name for name in ("raw", "long", "short") if string[name] is not None)
        position, end = string.span(body)
        escapes = _RAW_ESCAPE if body == "raw" else _C_ESCAPE if is_c else _IR_ESCAPE
        for escape in escapes().finditer(self._paste, position, end):
            yield position, self._paste[position : escape.start()]
            code = escape.groupdict()
            if code.get("hex") or code.get("octal"):
                meaning = chr(int(code["hex"], 16) if code["hex"] else int(code["octal"], 8))
            else:
                meaning = str(unique) if escape[0] in ("%=", "${:uid}") else _ESCAPES.get(escape[0].lower(), escape[0])
            yield escape.start(), meaning
            position = escape.end()
        yield position, self._paste[position:end]

    def _c_operands(self, position: int) -> tuple[list[AsmOperand], int]:
        operands: list[AsmOperand] = []
        if not self._paste.startswith(":", position):
            return operands, position
        while True:
            position = self._skip_space(position)
            if operand := _C_OPERAND().match(self._paste, position):
                position = self._closing_parenthesis(operand.end())
                expression = self._paste[operand.end() : position - 1].strip()
                operands.append(AsmOperand(operand[2], expression, operand[1] or "", self._place(operand.start(2))))
            elif clobber := _CLOBBER().match(self._paste, position):
                position = clobber.end()
            else:
                return operands, position

    def _closing_parenthesis(self, position: int) -> int:
        depth = 1
        for parenthesis in _PARENTHESIS().finditer(self._paste, position):
            depth += 1 if parenthesis[0] == "(" else -1
            if not depth:
                return parenthesis.end()
        return len(self._paste)

    def _ir_operands(self, position: int) -> tuple[list[AsmOperand], int]:
        if not (found := _IR_OPERANDS().match(self._paste, position)):
            return [], position
        arguments = iter((found[2] or "").split(","))
        constraints = (it for it in _IR_CONSTRAINT().finditer(self._paste, *found.span(1)) if "~" not in it[0])
        return [
            AsmOperand(it[0], "" if it[0][0] == "=" else next(arguments, "").strip(), place=self._place(it.start()))
            for it in constraints
        ], found.end()

    def _add_line(self, pieces: list[tuple[int, str]], scope: OperandScope) -> None:
        """Puts the line where it stood in the paste, unless an earlier one has taken that place."""
        while pieces and not pieces[-1][1].strip():
            pieces.pop()
        pieces = pieces[next((index for index, (_, piece) in enumerate(pieces) if piece.strip()), 0) :]
        if not pieces:
            return
        line, column = self._place(pieces[0][0])
        indent = column - 1 if len(self._lines) < line and column <= 200 else 0
        self._lines += [""] * (line - 1 - len(self._lines))
        text = " " * indent + "".join(piece for _, piece in pieces)
        self._lines.append(text)
        columns = accumulate((len(piece) for _, piece in pieces), initial=indent + 1)
        anchors = [
            Anchor(at, *self._place(start)) for at, (start, piece) in zip(columns, pieces, strict=False) if piece
        ]
        self._source.anchors[len(self._lines)] = anchors
        self._source.placeholders += scope.placeholders(text, len(self._lines))
        check_count(self._source.placeholders)


def _starts_statement(paste: str, position: int) -> bool:
    """An unfinished statement ends where the next one, or plain assembly, starts."""
    return _STATEMENT().match(paste[position : position + 200]) is not None


def read(paste: str) -> Source:
    if len(paste) > MAX_LENGTH:
        raise RequestError("inline-limit", f"source code with inline assembly is limited to {MAX_LENGTH >> 20} MiB")
    return _InlineReader(paste).read()
