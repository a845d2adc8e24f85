"""What each instruction does (spec/descriptions/), composed per family. The texts are model-written."""

from pathlib import Path
from typing import NamedTuple

from isa_db.store.opcodes import read_forms
from isa_db.store.patterns import FamilyMember, Vocabularies, files_in


class Description(NamedTuple):
    text: str
    category: str


class Descriptions:
    """Reads and checks the descriptions under `spec`, the folder that holds the whole spec."""

    def __init__(self, spec: Path) -> None:
        self.categories: list[str] = []
        self._names: dict[str, tuple[FamilyMember, str]] = {}
        for path, vocabularies in files_in(spec / "descriptions"):
            self._read(path, vocabularies)

    def describe(self, mnemonic: str) -> Description | None:
        """Takes a mnemonic without its encoding suffix. A family may also spell names that no GPU has."""
        if mnemonic not in self._names:
            return None
        member, category = self._names[mnemonic]
        return Description(member.text().strip(), category)

    def _read(self, path: Path, vocabularies: Vocabularies) -> None:
        category = None
        for line in vocabularies.read(path):
            if line.words[0] == "category":
                category = " ".join(line.words[1:])
                if category in self.categories:
                    raise line.error(f"the category {category} is already defined")
                self.categories.append(category)
                continue
            patterns = [word for word in line.words if " " not in word]
            template = " ".join(word for word in line.words if " " in word)
            if not (category and patterns and template):
                raise line.error('expected `PATTERN... "TEXT"...` below a `category` line')
            for pattern in patterns:
                for name, choice in vocabularies.expand(pattern, line):
                    if name in self._names:
                        other = self._names[name][0].line
                        raise line.error(f"{name} is already described at {other.path.name}:{other.number}")
                    self._names[name] = FamilyMember(template, choice, vocabularies, line), category
                self.describe(name)  # one member is enough to find a wrong reference in the family's text


def read_descriptions(spec: Path) -> dict[str, Description]:
    """Those of the instructions that exist, in alphabetical order."""
    descriptions = Descriptions(spec)
    mnemonics = sorted({name for row in read_forms(spec)[2] for name in (row.mnemonic, row.partner)})
    return {name: found for name in mnemonics if (found := descriptions.describe(name))}
