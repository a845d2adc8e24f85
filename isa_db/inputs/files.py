"""What the bytes of a file, an upload or a request's body are: a code object, raw machine code, or text."""

import re
from typing import Literal

import webencodings

from isa_db.inputs.magic import is_code_object, refuse_other_file
from isa_db.results import RequestError

FileKind = Literal["code object", "raw", "text"]

#: The bytes that `file_kind` looks at.
HEAD_SIZE = 4096

#: Control bytes but for white space, and for the escape and backspace that a terminal's log is full of.
_CONTROL = re.compile(r"[\0-\x07\x0e-\x1a\x1c-\x1f\x7f]")
#: A run counts once, since zeros also pad a log that was cut short. U+FFFD stands for a byte that is not UTF-8.
_NOT_TEXT = re.compile(rf"({_CONTROL.pattern})\1*|\ufffd")
#: In compiled code about half of the bytes are such, and in a log a few in a thousand.
_RAW_SHARE = 0.2
_WORDS = re.compile(r"[ -~]{5}")
_WIDE_CHARACTERS = re.compile(rb"(?:[\t\n\r -~]\0){6}|(?:[\t\n\r -~]\0\0\0){4}")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def file_kind(head: bytes) -> FileKind:
    """Judges a file by its first HEAD_SIZE bytes. Raises RequestError, with the cause, for one that is not read."""
    head = head[:HEAD_SIZE]
    if is_code_object(head):
        return "code object"
    refuse_other_file(head)
    text = _decoded(head)
    if _is_wide(head):
        if "\0" not in text:
            return "text"
        raise RequestError("not-utf-8", "it is text in UTF-16 without a byte-order mark, or UTF-32; save it as UTF-8")
    if head.startswith(_UTF16_MARKS):  # an instruction may start with these two bytes
        return "text" if 2 * sum(map(str.isascii, text)) >= len(text) else "raw"
    if not _WORDS.search(text):  # a few instructions, whose bytes may be nearly all printable
        return "text" if "".join(text.split()).isprintable() and "\ufffd" not in text else "raw"
    # Comments in a code page are as far from UTF-8 as code is, but they have no control bytes.
    is_odd = len(_NOT_TEXT.findall(text)) >= _RAW_SHARE * len(_NOT_TEXT.sub(" ", text))
    return "raw" if is_odd and _CONTROL.search(text) else "text"


def file_text(data: bytes, advice: str = "") -> str:
    """UTF-8, or UTF-16 with a mark. Any other byte becomes U+FFFD, which does no harm in a comment.

    Raises RequestError, ending with `advice`, if the bytes are not text.
    """
    if (kind := file_kind(data)) != "text":
        what = "a code object" if kind == "code object" else "binary data"
        raise RequestError("not-utf-8", f"it is {what}, not text" + (f"; {advice}" if advice else ""))
    return _decoded(data)


def _decoded(data: bytes) -> str:
    return webencodings.decode(data, "utf-8")[0]


def _is_wide(head: bytes) -> bool:
    """Whether much of it is ASCII with zero bytes between the characters."""
    return bool(_WIDE_CHARACTERS.search(head + b"\0")) and 3 * head.count(0) >= len(head) >= head.count(0) * 5 // 4
