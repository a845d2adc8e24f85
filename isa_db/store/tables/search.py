"""The full-text index of everything in the reference, with the vocabulary of search.txt."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, event
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.descriptions import Description, read_descriptions
from isa_db.store.glossary import TOPICS, declared, read_glossary
from isa_db.store.lines import read_lines
from isa_db.store.opcodes import read_forms
from isa_db.store.patterns import Vocabularies
from isa_db.store.schema import Table
from isa_db.store.tables import descriptors, names

_WORD = re.compile("[a-z0-9]+")
#: Follows each list of keywords, so that the last of one and the first of the next are no phrase.
_END = "x0x"


class SearchDocument(Table, name="search_document"):
    """Something that can be found. The virtual table `search_index` indexes `words`, `keywords` and `text`."""

    id: Mapped[int] = mapped_column(primary_key=True)
    #: instruction, format, field, target, descriptor (or its word or field), or a kind of glossary entry. Two more
    #: are never results: `part` has the words for a part of a name, and `synonyms` words that mean the same.
    kind: Mapped[str]
    name: Mapped[str]
    #: Of its page.
    path: Mapped[str]
    #: The processors that have it, in hex: bit N is the Nth processor of the spec.
    targets: Mapped[str]
    #: An instruction's, separated by spaces.
    formats: Mapped[str]
    #: Its name, spelled out.
    words: Mapped[str]
    keywords: Mapped[str]
    text: Mapped[str]


class SearchWord(Table, name="search_word"):
    #: `ignore`, `weak`, `usual` and `common` as in search.txt; `known` for each word of the index, unstemmed.
    kind: Mapped[str] = mapped_column(primary_key=True)
    word: Mapped[str] = mapped_column(primary_key=True)


class SearchRewrite(Table, name="search_rewrite"):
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

    def __init__(self, spec: Path, mnemonics: Collection[str], fields: Collection[str]) -> None:
        self.listed: list[tuple[str, str]] = []
        self.rewrites: list[SearchRewrite] = []
        self.synonyms: list[str] = []
        #: By kind and name.
        self.keywords: dict[tuple[str, str], str] = defaultdict(str)
        vocabularies = Vocabularies(phrases=_symbol_names(spec))
        terms = set(map(":".join, read_glossary(spec)))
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
                case ["field", *patterns, _] if patterns:
                    keys = [("descriptor field", name) for name in vocabularies.select(patterns, fields, line)]
                case _:
                    raise line.error(
                        "expected ignore, weak, usual, common, rewrite, same, part, for, term or field, with its words"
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


class _Subject(NamedTuple):
    kind: str
    name: str
    path: str
    targets: Collection[str]
    text: str
    #: Besides those of search.txt.
    keywords: str = ""
    formats: str = ""


def _instructions_and_formats(spec: Path, descriptions: dict[str, Description]) -> Iterator[_Subject]:
    conditions, formats, forms = read_forms(spec)
    having: dict[str, set[str]] = defaultdict(set)
    used: dict[str, set[str]] = defaultdict(set)
    for row in forms:
        for name in (row.mnemonic, row.partner, row.format):
            having[name] |= row.targets
            used[name].add(row.format)
    for name, it in descriptions.items():
        text, own = f"{it.text} {it.category}", " ".join(sorted(used[name]))
        yield _Subject("instruction", name, f"/instructions/{name}", having[name], text, formats=own)
    for (kind, name), text in read_glossary(spec).items():
        if kind in TOPICS:
            yield _Subject(kind, name, f"/glossary#{kind}-{name}", conditions.terms["all"], text, kind)
    layouts = [layout for layout in formats.layouts.values() if having[layout.name]]
    for name, title in {layout.name: layout.title for layout in layouts}.items():
        yield _Subject("format", name, f"/formats/{name}", having[name], f"{title}.", "format encoding layout")
    modifiers = {name.upper() for name in declared(spec, "modifier")}
    for name in sorted({field for layout in layouts for field in layout.named} - modifiers):
        holders = list({layout.name: None for layout in layouts if name in layout.named})
        text = f"In {', '.join(holders)}."
        yield _Subject("field", name, f"/formats/{holders[0]}", conditions.terms["all"], text, "field")


def _targets(spec: Path) -> Iterator[_Subject]:
    known: dict[str, list[str]] = defaultdict(list)
    for it in names.rows(spec):
        known[it.target].append(it.name if isinstance(it, names.TargetName) else it.title)
    for name, others in known.items():
        yield _Subject("target", name, f"/targets/{name}", [name], f"{', '.join(dict.fromkeys(others))}.")


def _descriptors(spec: Path) -> Iterator[_Subject]:
    """Each descriptor, each of its words that has a name of its own, and each field."""
    found = list(descriptors.rows(spec))
    for descriptor in (it for it in found if isinstance(it, descriptors.DescriptorRow)):
        kind, title, path = descriptor.kind, descriptor.title, f"/descriptors/{descriptor.kind}"
        fields = [it for it in found if isinstance(it, descriptors.DescriptorFieldRow) and it.kind == kind and it.runs]
        having: dict[str, set[str]] = defaultdict(set)
        for field in fields:
            for name in (kind, field.word[0], field.name):
                having[name].update(field.processors.split())
        yield _Subject("descriptor", kind, path, having[kind], f"{title}.", f"descriptor {title}")
        for word in {it.word[0]: None for it in fields if "_" in it.word[0] and it.word[0] != kind}:
            yield _Subject("descriptor word", word, path, having[word], f"{title}: one of its words.")
        for name, it in {it.name: it for it in fields}.items():
            keywords = " ".join(["descriptor", it.directive, *(value[1] for value in it.named_values)])
            yield _Subject("descriptor field", name, path, having[name], f"{title}: {it.meaning}", keywords)


def rows(spec: Path) -> Iterator[Table]:
    descriptions = read_descriptions(spec)
    in_descriptors = list(_descriptors(spec))
    fields = sorted({it.name for it in in_descriptors if it.kind == "descriptor field"})
    vocabulary, order = _SearchSpec(spec, descriptions, fields), list(read_forms(spec)[0].generation_of)
    documents, parts = [], set()
    for it in (*_instructions_and_formats(spec, descriptions), *_targets(spec), *in_descriptors):
        mask = sum(1 << position for position, target in enumerate(order) if target in it.targets)
        parts |= set(own := it.name.lower().split("_"))
        words = " ".join(map(vocabulary.spelled_out, own) if it.kind == "instruction" else own)
        keywords = vocabulary.keywords[it.kind, it.name] + it.keywords
        documents.append((it.kind, it.name, it.path, f"{mask:x}", it.formats, words, keywords, it.text))
    documents += [("part", part, "", "0", "", vocabulary.spelled_out(part), "", "") for part in sorted(parts)]
    documents += [("synonyms", group, "", "0", "", group, "", "") for group in vocabulary.synonyms]
    columns = "kind", "name", "path", "targets", "formats", "words", "keywords", "text"
    yield from (SearchDocument(id=id, **dict(zip(columns, it, strict=True))) for id, it in enumerate(documents))
    yield from vocabulary.rewrites
    known = set(_WORD.findall(" ".join(text for document in documents for text in document[-3:]).lower()))
    listed = {*vocabulary.listed, *(("known", word) for word in known)}
    yield from (SearchWord(kind=kind, word=word) for kind, word in sorted(listed))
