"""Machine code as people paste it: listings, memory dumps, lists of numbers and strings."""

from collections import Counter
from itertools import islice

from isa_db.inputs.boilerplate import is_boilerplate
from isa_db.inputs.clues import find_clues
from isa_db.inputs.logs import without_log
from isa_db.inputs.pastes import data_directives, dumps, listings, logged, number_lists, other_radix, rga_csv, strings
from isa_db.inputs.pastes.builder import ByteOrder, Paste
from isa_db.inputs.source.machine_ir import is_machine_ir
from isa_db.results import Diagnostic, RequestError
from isa_db.text import MAX_REPORTS, MNEMONIC, filled_lines, lazy_pattern, plain

__all__ = ["FORMATS", "Paste", "is_machine_code", "looks_like_code", "read_code", "read_raw"]

#: "bytes" and "dwords" set the byte order of any form. The others choose the reader.
FORMATS = ("auto", *number_lists.FORMS, "directives", "string", "log", *dumps.FORMS, *listings.FORMS)

_ORDERS: dict[str, ByteOrder] = {"bytes": "memory", "dwords": "little-endian"}
_ONE_INSTRUCTION = lazy_pattern(rf"\s*+{MNEMONIC}[^;/=\n\r]*+\s*+\Z")
#: What follows the name of an array or of its length, which may start as a mnemonic does: `buffer_clear[] = {`.
_DECLARED = r"""\[\w*+\]|[ \t]*+=[ \t]*+(?:[\[{]|b?["']|\d++;$)"""
_ASSEMBLY_WORD = rf"(?<![\w.$<]){MNEMONIC}(?![\w:>]|{_DECLARED})"
_ASSEMBLY = lazy_pattern(_ASSEMBLY_WORD)
#: A mnemonic with no word before it but a label or an address. Others may be a message's. The group is atomic, since
#: `1:` fits it in two ways, and each more would double the time.
_STATEMENT = lazy_pattern(rf"(?>[\w.$]++:|\d\w*+|<[^<>]*+>|\W)*?{_ASSEMBLY_WORD}")
_ENOUGH_VOTES = 40
_LONGEST_LOOK = 2000
#: Fewer printable bytes than this may well be a few instructions.
_SHORTEST_TEXT = 64


def _kind(line: str) -> str | None:
    if form := listings.form_of(line):
        return f"comment {form}" if line.lstrip().startswith(("//", "#", ";", "* ")) else form
    if is_boilerplate(line):
        return None
    if data_directives.is_directive(line):
        return "directives"
    if (row := dumps.parse_row(line)) and dumps.is_evident(row):
        return "dump"
    if (words := logged.find_words(line)) and not number_lists.is_only_numbers(line):
        return "log" if words.labelled else "unlabelled log"
    if strings.is_start(line):
        return "string"
    if _ASSEMBLY().search(line) and line.lstrip(" \t=>").startswith(("0000", "0x0000", "0x7f")):
        return "addressed assembly"
    if number_lists.is_numbers(line) and not line.lstrip().startswith("."):
        return "numbers"
    return "assembly" if _STATEMENT().match(line) else "mention" if _ASSEMBLY().search(line) else None


def _survey(text: str) -> Counter[str]:
    """How many of the first lines are of each kind."""
    votes: Counter[str] = Counter()
    rows = []
    for _, line in islice(filled_lines(text), MAX_REPORTS):
        if rga_csv.is_header(line[:_LONGEST_LOOK]) and not votes and not is_boilerplate(line):
            return Counter(["rga"])
        if kind := _kind(line[:_LONGEST_LOOK]):
            votes[kind] += 1
            if kind == "numbers" and (row := dumps.parse_row(line[:_LONGEST_LOOK])):
                rows.append(row)
            # Data and comments come before the instructions in many a program.
            if kind not in ("directives", "mention") and votes[kind] == _ENOUGH_VOTES:
                break
    # An address of eight digits looks like a dword, until the next row's follows from it.
    if dumps.has_offsets(rows) or (votes["dump"] and votes["numbers"] <= votes["dump"] + len(rows)):
        votes["dump"] += votes.pop("numbers", 0)
    if addressed := votes.pop("addressed assembly", 0):  # a debugger's, with other numbers around it
        votes["assembly"] += addressed
        del votes["numbers"]
    # A log has other numbers too, such as a backtrace's. Among plain numbers, only a name makes a log's line code.
    if votes["log"] and not any(kind in votes for kind in ("dump", *listings.FORMS)):
        votes["log"] += votes.pop("numbers", 0)
    if (unlabelled := votes.pop("unlabelled log", 0)) and not _commonest_code(+votes):
        votes["log"] = unlabelled
    mentions = votes.pop("mention", 0)
    if not any(votes[kind] for kind in ("dump", "log", *listings.FORMS)):
        votes["assembly"] += mentions
    return +votes


def _commonest_code(votes: Counter[str]) -> str | None:
    """Encodings in comments count only when there is nothing else; a log, and a listing, have other numbers in them."""
    kinds = [kind for kind in votes if kind != "assembly"]
    listed = any(kind in listings.FORMS for kind in kinds)
    return max(
        kinds,
        key=lambda kind: (
            not kind.startswith("comment"),
            kind != "log",
            not listed or kind == "dump" or kind in listings.FORMS,
            votes[kind],
        ),
        default=None,
    )


def looks_like_code(text: str) -> bool:
    """Whether the text is machine code rather than assembly. A listing that has both counts as machine code."""
    if _ONE_INSTRUCTION().match(text):
        return False
    if number_lists.read_clean_line(text):
        return True
    text = without_log(plain(text)).text
    if is_machine_ir(text[: 1 << 16]):
        return False
    votes = _survey(text)
    kind = _commonest_code(votes)
    if kind is None or (votes["assembly"] and (kind in ("directives", "log") or kind.startswith("comment"))):
        return False
    return votes[kind] > votes["assembly"]


def is_machine_code(text: str, format: str) -> bool:
    """`format` is "assembly", or one of FORMATS."""
    return looks_like_code(text) if format == "auto" else format != "assembly"


def _read(text: str, format: str) -> Paste:
    if format == "auto" and (paste := number_lists.read_clean_line(text)):
        return paste
    if format == "auto" and (paste := other_radix.refusal(text)):
        return paste
    order = _ORDERS.get(format)
    text = dumps.without_table_rules(text)
    if format in dumps.FORMS:
        return dumps.read(text, format, None)
    kind = (_commonest_code(_survey(text)) or "numbers") if order or format == "auto" else format
    kind = kind.removeprefix("comment ")
    if kind in listings.FORMS:
        return listings.read(text, kind, order)
    if kind == "dump":
        return dumps.read(text, None, order)
    if kind == "log":
        return logged.read(text, order)
    if kind == "directives":
        return data_directives.read(text)
    return strings.read(text) if kind == "string" else number_lists.read(text, order)


def read_code(text: str, format: str = "auto") -> Paste:
    """The bytes in a paste. Lines that cannot be read are in its diagnostics; past a limit, raises RequestError."""
    if format not in FORMATS:
        raise RequestError("unknown-format", f"unknown format {format[:40]!r}; choose from {', '.join(FORMATS)}")
    if format == "auto" and (paste := number_lists.read_clean_line(text)):
        return paste
    pasted = plain(text)
    text, notes, _ = without_log(pasted)
    paste = _read(text, format)
    paste.diagnostics[:0] = notes
    paste.clues = find_clues(text)
    if not paste.code and pasted.strip() and not any(it.severity == "error" for it in paste.diagnostics):
        message = "there is no machine code here, only comments, headings and other words"
        paste.diagnostics.append(Diagnostic("error", "no-code", message, line=1, column=1, end_column=2))
    return paste


def read_raw(code: bytes) -> Paste:
    """Bytes that were said to be machine code, with a warning if they are plainly something else."""
    paste = Paste(code, "bytes", "memory")
    if len(code) < 8 or not code[3:8].isascii():  # as few instructions are, and all text is after its mark
        return paste
    from isa_db.inputs.files import HEAD_SIZE, file_kind, file_text

    try:
        kind = file_kind(code)
        cause = "it is a code object" if kind == "code object" else ""
        if kind == "text" and looks_like_code(text := file_text(code[:HEAD_SIZE])):
            cause = "it is a dump in text"
        elif kind == "text" and (len(code) >= _SHORTEST_TEXT or _ASSEMBLY().search(text)):
            cause = "it is text"
    except RequestError as error:
        cause = error.message
    if cause:
        message = f"the input is decoded as raw machine code, as was asked, but {cause}"
        paste.diagnostics.append(Diagnostic("warning", "not-raw", message))
    return paste
