"""A paste that is a diff, with or without its headers: what is read is the code after the change."""

from isa_db.results import Diagnostic
from isa_db.text import lazy_pattern

#: No line of assembly or of a dump starts with a plus sign. A table's rule does.
_SIGN = r"(?:\+(?![-=+])|@@ -\d)"
_SIGNED_LINE = lazy_pattern(rf"\n([ \t]*+){_SIGN}")
_HEADER = lazy_pattern(r"diff --git |index [0-9a-f]++\.\.|\+\+\+ |@@ |\\ No newline|(?:new|deleted) file mode ")


def _margin(text: str) -> str | None:
    """What stands before the signs. None if there are none, or if they are operators inside indented code."""
    if not (signed := _SIGNED_LINE().search("\n" + text)):
        return None
    margin = signed[1]
    # The first line has often lost its margin in the copying.
    return margin if all(line.startswith(margin) for line in text.split("\n")[1:] if line.strip()) else None


def without_diff(text: str) -> tuple[str, list[Diagnostic]]:
    """Spaces in place of the signs, the headers and the removed lines, and a note if any line was removed."""
    if ("+" not in text and "@@" not in text) or (margin := _margin(text)) is None:
        return text, []
    lines, notes = text.split("\n"), list[Diagnostic]()
    for index, line in enumerate(lines):
        marked = line.removeprefix(margin)
        if _HEADER().match(marked):
            lines[index] = "..." if marked.startswith("@@") else ""  # there is a gap before each hunk
        elif marked.startswith("-"):
            lines[index] = ""
            if not notes and not marked.startswith("---"):
                message = "read as a diff: the lines that it removes are left out"
                notes.append(Diagnostic("note", "diff", message, line=index + 1, column=1, end_column=len(line) + 1))
        elif marked.startswith("+"):
            lines[index] = line.replace("+", " ", 1)
    return "\n".join(lines), notes
