"""The full-text index of everything in the reference, with the vocabulary of search.txt."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from sqlalchemy import Connection, event
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.descriptions import Description, read_descriptions
from isa_db.store.glossary import TOPICS, read_glossary
from isa_db.store.lines import read_lines
from isa_db.store.opcodes import read_forms
from isa_db.store.patterns import Vocabularies
from isa_db.store.schema import Table
from isa_db.store.tables import names

_WORD = re.compile("[a-z0-9]+")
#: Follows each list of keywords, so that the last of one and the first of the next are no phrase.
_END = "x0x"


class SearchDocument(Table):
    """Something that can be found. The virtual table `search_index` indexes `words`, `keywords` and `text`."""

    __tablename__ = "search_document"

    id: Mapped[int] = mapped_column(primary_key=True)
    #: instruction, format, field, target, or a kind of glossary entry. Two more kinds are never results: `part`
    #: gives the words for a part of a name, and `synonyms` is a group of words that mean the same.
    kind: Mapped[str]
    name: Mapped[str]
    #: The processors that have it, in hex: bit N is the Nth processor of the spec.
    targets: Mapped[str]
    #: Its name, spelled out.
    words: Mapped[str]
    keywords: Mapped[str]
    text: Mapped[str]


class SearchWord(Table):
    __tablename__ = "search_word"

    #: `ignore`, `weak`, `usual` and `common` as in search.txt; `known` for each word of the index, unstemmed.
    kind: Mapped[str] = mapped_column(primary_key=True)
    word: Mapped[str] = mapped_column(primary_key=True)


class SearchRewrite(Table):
    __tablename__ = "search_rewrite"

    position: Mapped[int] = mapped_column(primary_key=True)
    pattern: Mapped[str]
    replacement: Mapped[str]


@event.listens_for(SearchDocument.__table__, "after_create")
def _create_index(_: object, connection: Connection, **__: object) -> None:
    connection.exec_driver_sql(
        "CREATE VIRTUAL TABLE search_index USING fts5(words, keywords, text, content='', tokenize=porter)"
    )
    connection.exec_driver_sql(
        "CREATE TRIGGER index_document AFTER INSERT ON search_document BEGIN INSERT INTO"
        " search_index (rowid, words, keywords, text) VALUES (new.id, new.words, new.keywords, new.text); END"
    )


class _SearchSpec:
    """search.txt"""

    def __init__(self, spec: Path, mnemonics: Collection[str]) -> None:
        self.listed: list[tuple[str, str]] = []
        self.rewrites: list[SearchRewrite] = []
        self.synonyms: list[str] = []
        #: By kind and name.
        self.keywords: dict[tuple[str, str], str] = defaultdict(str)
        vocabularies = Vocabularies(phrases=_symbol_names(spec))
        terms = {f"{it.kind}:{it.name}" for it in read_glossary(spec)}
        for line in vocabularies.read(spec / "search.txt"):
            keys = []
            match line.words:
                case ["ignore" | "weak" | "usual" as kind, *words]:
                    self.listed += [(kind, word) for word in words]
                case ["common", *patterns]:
                    self.listed += [("common", name) for name in vocabularies.select(patterns, mnemonics, line)]
                case ["rewrite", pattern, replacement]:
                    self.rewrites.append(SearchRewrite(position=line.number, pattern=pattern, replacement=replacement))
                case ["same", *words]:
                    self.synonyms.append(" ".join(words))
                case ["part", *parts, _] if parts:
                    keys = [("part", part) for part in parts]
                case ["for", *patterns, _] if patterns:
                    keys = [("instruction", name) for name in vocabularies.select(patterns, mnemonics, line)]
                case ["term", kind, *words, _] if words:
                    keys = [(kind, word) for word in words if line.expect(f"{kind}:{word}", terms, "glossary entry")]
                case _:
                    raise line.error(
                        "expected ignore, weak, usual, common, rewrite, same, part, for or term, with its words"
                    )
            for key in keys:
                self.keywords[key] += f"{vocabularies.fill(line.words[-1], {}, line)} {_END} "

    def spelled_out(self, part: str) -> str:
        """`min3` also has the words of `min`, and `16x16x4f32` those of `f32`."""
        pieces = [part]
        if shape := re.fullmatch(r"((\d+x\d+)x\d+)(\w*)", part):
            pieces += shape.groups()
        elif numbered := re.fullmatch(r"([a-z]{2,})(\d+)", part):
            pieces += numbered.groups() if len(numbered[1]) > 2 or numbered[1] in ("or", "pk", "tr") else ()
        return " ".join(f"{piece} {self.keywords.get(('part', piece), '')}" for piece in pieces)


def _symbol_names(spec: Path) -> dict[str, str]:
    """The names in each table of symbols.txt, which search.txt may use as phrases."""
    found: dict[str, str] = defaultdict(str)
    topic = ""
    for line in read_lines(spec / "symbols.txt"):
        topic = line.words[1] if line.words[0] == "table" else topic
        found[topic] += "".join(f" {word.partition('=')[0]}" for word in line.words if "=" in word)
    return dict(found)


def _contents(spec: Path, descriptions: dict[str, Description]) -> Iterator[tuple[str, str, set[str], str, str]]:
    """The kind, name, processors, further keywords and text of each thing that can be found."""
    conditions, formats, forms = read_forms(spec)
    everywhere = set(conditions.terms["all"])
    having: dict[str, set[str]] = defaultdict(set)
    for row in forms:
        for name in (row.mnemonic, row.partner, row.format):
            having[name] |= row.targets
    for mnemonic, description in descriptions.items():
        yield "instruction", mnemonic, having[mnemonic], "", f"{description.text} {description.category}"
    terms = [it for it in read_glossary(spec) if it.kind in TOPICS]
    yield from ((it.kind, it.name, everywhere, it.kind, it.text) for it in terms)
    layouts = {key: layout for key, layout in formats.layouts.items() if having[key[0]]}
    for format, title in {layout.name: layout.title for layout in layouts.values()}.items():
        yield "format", format, having[format], "format encoding layout", f"{title}."
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    for layout in layouts.values():
        for field in layout.named.keys() - {it.name.upper() for it in terms if it.kind == "modifier"}:
            holders[field][layout.name] = None
    for field, where in sorted(holders.items()):
        yield "field", field, everywhere, "field", f"In {', '.join(where)}."
    others, titles = defaultdict(list), {}
    for it in names.rows(spec):
        if isinstance(it, names.TargetName):
            others[it.target].append(it.name)
        else:
            titles[it.target] = it.title
    for target, title in titles.items():
        yield "target", target, {target}, "", f"{', '.join(dict.fromkeys([title, *others[target]]))}."


def rows(spec: Path) -> Iterator[Table]:
    descriptions = read_descriptions(spec)
    vocabulary, order = _SearchSpec(spec, descriptions), list(read_forms(spec)[0].generation_of)
    documents, parts = [], set()
    for kind, name, targets, keywords, text in _contents(spec, descriptions):
        mask = sum(1 << position for position, target in enumerate(order) if target in targets)
        parts |= set(own := name.lower().split("_"))
        words = " ".join(map(vocabulary.spelled_out, own) if kind == "instruction" else own)
        documents.append((kind, name, f"{mask:x}", words, vocabulary.keywords[kind, name] + keywords, text))
    documents += [("part", part, "0", vocabulary.spelled_out(part), "", "") for part in sorted(parts)]
    documents += [("synonyms", group, "0", group, "", "") for group in vocabulary.synonyms]
    columns = "kind", "name", "targets", "words", "keywords", "text"
    yield from (SearchDocument(id=id, **dict(zip(columns, it, strict=True))) for id, it in enumerate(documents))
    yield from vocabulary.rewrites
    known = set(_WORD.findall(" ".join(text for document in documents for text in document[3:]).lower()))
    listed = {*vocabulary.listed, *(("known", word) for word in known)}
    yield from (SearchWord(kind=kind, word=word) for kind, word in sorted(listed))
