"""Recognises pasted LLVM IR, HIP, CUDA and OpenCL, and lists what in it leads to an instruction."""

import heapq
import itertools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from isa_db.inputs.logs import without_log
from isa_db.results import RequestError
from isa_db.text import BLOCK_COMMENT, MNEMONIC, blanked, lazy_pattern, plain

Language = Literal["LLVM IR", "HIP", "CUDA", "OpenCL"]
#: An instruction is "expected" by a FileCheck line, or written as "inline" assembly.
MentionKind = Literal["intrinsic", "builtin", "expected", "inline"]

#: Distinct names in one paste. The catalogue itself has fewer.
MAX_NAMES = 5000
_HEAD = 1 << 16
_MOST_SPELLINGS = 16
_CLUES = ("llvm.", "__", "define ", "kernel", "target ", "#include")

# The start of a line, short of an assembler's comment. C's semicolon, unlike that one, follows no space.
_UNCOMMENTED = r"^(?:[^;#\n]|(?<=\S);)*?"
_UP_TO_PARAMETERS = r"(?:__attribute__\(\((?:[^()]|\([^()]*+\)){0,99}+\)\)|[^=;{}(]){0,300}+\("
_IR = lazy_pattern(
    r"^[ \t]*+(?-i:(?:define|declare) [^@\n]*+@[^(\n]++\(|target (?:triple|datalayout) = \""
    r"|(?:%[\w.]++ = )?(?:\w*tail )?call [^@\n]*+@llvm\.|@?llvm\.amdgcn\.[\w.]++[ \t]*+$)"
)
_OPENCL = lazy_pattern(r"^(?:[ \t]|__attribute__\S*+)*+(?-i:(?:__)?kernel\s++(?:void|__attribute__)\b)")
_OPENCL_WORDS = lazy_pattern(r"\b(?:__global|__local|get_(?:global|local)_id)\b")
_DEVICE_CODE = lazy_pattern(
    rf"(?-i:{_UNCOMMENTED}(?:\b__(?:global|device)__\s{_UP_TO_PARAMETERS}|\b__builtin_amdgcn_\w++[ \t]*+\("
    r"|asm(?:__)?[ \t]*+\([ \t]*+\"llvm\.amdgcn\.)|^[ \t]*+__builtin_amdgcn_\w++[ \t]*+$)"
)
_CUDA_WORDS = lazy_pattern(r"^[ \t]*+#include [<\"][\w/]*?cuda\w*+\.h|(?-i:\bcuda[A-Z])")
# A statement of assembly, or a row of a dump or listing. No line of C or IR starts like these.
_LOW_LEVEL = lazy_pattern(
    rf"^[ \t]*+(?:{MNEMONIC}(?:[ \t]++(?:[vsa](?:\d++\b|\[\d)|vcc|exec|off\b|\w++cnt\()|(?<=endpgm)[ \t]*+$)"
    r"|\.(?:amdgcn_target|amdhsa_kernel|text)\b|(?:0x)?[0-9a-f]{7,16}+:?+(?:[ \t]++[0-9a-f]{2,8}+\b){2})"
)

_C_COMMENT = lazy_pattern(rf"(\"(?:[^\"\\\n]|\\.)*+\"?)|//.*+|{BLOCK_COMMENT}")
_IR_COMMENT = lazy_pattern(r"(\"[^\"\n]*+\"?)|;.*+")
_NAME = lazy_pattern(
    r"(?-i:@\"?(llvm\.[\w.]++)(?=\"?\()|asm(?:__)?\s*+\(\s*+\"(llvm\.[\w.]++)|^[ \t]*+@?(llvm\.amdgcn\.[\w.]++)[ \t]*+$"
    r"|\b(__builtin_\w++))"
)
_BOOKKEEPING = ("llvm.dbg.", "llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.")
_INLINE_ASSEMBLY = lazy_pattern(r"(?-i:\b(?:__)?asm(?:__)?\b)[\w\s]{0,40}+\(?((?:\s*+\"(?:[^\"\\\n]|\\.)*+\")++)")
_INLINE_STATEMENT = lazy_pattern(rf"(?:\"|\\[nt]|\\0[9a]|::) *+({MNEMONIC})")
_CHECK = lazy_pattern(r"^[ \t]*+(?:;++|//++)[ \t]*+(?-i:([A-Z][A-Z0-9][\w-]*+)):[ \t]*+(?:\{\{\^\}\}[ \t]*+)?(.*+)")
_NOT_EXPECTING = lazy_pattern(r"(?:RUN|NOTE|TODO|FIXME|XXX|COM|REQUIRES|UNSUPPORTED|XFAIL|.*-(?:NOT|LABEL|SAME))$")
_CHECKED_WORD = lazy_pattern(r"(?:^|:: )((?:\w|\{\{[^{}\s]{1,80}+\}\}){1,100}+)(?![:\w])")
_CHOICE = lazy_pattern(r"\[(\w++)\](\??)|\(([\w|]++)\)(\??)|([\w|]++)")
_ANY_SUFFIX = lazy_pattern(r"\{\{(?:\$|[(\[]?_e[\d_e|()\]]++[*?]?)\}\}$")
_INSTRUCTION = lazy_pattern(rf"{MNEMONIC} ")


class Mention(NamedTuple):
    kind: MentionKind
    #: As written, with any overload or encoding suffix.
    name: str
    lines: list[int]


def language(text: str) -> Language | None:
    """None for anything else, and for C whose only GPU code is inline assembly. Looks at the first 64 KiB."""
    head = text[:_HEAD]
    if not any(clue in head for clue in _CLUES):
        return None
    head = without_log(plain(head)).text
    if _LOW_LEVEL().search(head) or "<inline asm>" in head or "Illegal instruction detected" in head:
        return None
    if _IR().search(head):
        return "LLVM IR"
    code = _without_comments(head, _C_COMMENT())
    is_kernel = _OPENCL().search(code)
    if not is_kernel and not _DEVICE_CODE().search(code):
        return None
    if "__builtin_amdgcn_" not in code and "llvm.amdgcn." not in code and any(_inline_instructions(code)):
        return None
    if is_kernel or _OPENCL_WORDS().search(code):
        return "OpenCL"
    return "CUDA" if _CUDA_WORDS().search(code) else "HIP"


def mentions(text: str, language: Language) -> list[Mention]:
    """Each distinct name, in order of first appearance. Comments count only where FileCheck reads them."""
    text = plain(text)
    code = _without_comments(text, _IR_COMMENT() if language == "LLVM IR" else _C_COMMENT())
    found: dict[tuple[MentionKind, str], dict[int, None]] = {}
    line, counted = 1, 0
    everything = heapq.merge(_names(code), _inline_instructions(code), _checked(text), key=lambda each: each[0])
    for position, kind, name in everything:
        line, counted = line + text.count("\n", counted, position), position
        found.setdefault((kind, name), {})[line] = None
        if len(found) > MAX_NAMES:
            raise RequestError("too-many-names", f"the source has more than {MAX_NAMES} distinct names; paste a part")
    return [Mention(kind, name, list(lines)) for (kind, name), lines in found.items()]


_Found = Iterator[tuple[int, MentionKind, str]]


def _without_comments(text: str, comment: re.Pattern[str]) -> str:
    """Of the same length, so that a position means the same in both."""
    return comment.sub(lambda found: found[1] or blanked(found).rjust(len(found[0])), text)


def _names(code: str) -> _Found:
    for found in _NAME().finditer(code):
        group = found.lastindex or 0
        if not found[group].startswith(_BOOKKEEPING):
            yield found.start(group), "builtin" if found[group][0] == "_" else "intrinsic", found[group]


def _inline_instructions(code: str) -> _Found:
    for strings in _INLINE_ASSEMBLY().finditer(code):
        for statement in _INLINE_STATEMENT().finditer(code, *strings.span(1)):
            yield statement.start(1), "inline", statement[1].lower()


def _checked(text: str) -> _Found:
    for check in _CHECK().finditer(text):
        if not _NOT_EXPECTING().match(check[1]):
            yield from ((check.start(2), kind, name) for _, kind, name in _names(check[2]))
            for word in _CHECKED_WORD().findall(check[2]):
                for spelling in _spellings(word):
                    if _INSTRUCTION().match(re.sub(r"\{\{.*?\}\}", "x", spelling) + " "):
                        yield check.start(2), "expected", spelling


def _spellings(word: str) -> list[str]:
    """`{{buffer|flat}}_load_dword` as its two names. A pattern that is more than a few choices stays as it is."""
    parts: list[list[str]] = []
    count = 1
    for index, part in enumerate(re.split(r"\{\{(.*?)\}\}", _ANY_SUFFIX().sub("", word))):
        if index % 2 == 0:
            parts.append([part])
        elif choice := _CHOICE().fullmatch(part):
            options = list(choice[1]) if choice[1] else (choice[3] or choice[5]).split("|")
            parts.append(options + [""] * bool(choice[2] or choice[4]))
            count *= len(parts[-1])
        else:
            return [word]
    return ["".join(each) for each in itertools.product(*parts)] if count <= _MOST_SPELLINGS else [word]
