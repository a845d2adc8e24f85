"""Chooses among the code objects of a file by target, and among their functions by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from isa_db.inputs.objects.code_object import CodeObject
from isa_db.program.demangling import demangled
from isa_db.program.functions import Function
from isa_db.results import RequestError
from isa_db.targets import resolve


class Selection(NamedTuple):
    """What was chosen in one code object, which may be nothing."""

    target: str
    code_object: CodeObject
    functions: list[Function]

    @property
    def target_id(self) -> str:
        """The processor with its features, such as gfx90a:xnack+."""
        features = (self.code_object.bundle_entry or "").partition(":")[2][:40]
        return f"{self.target}:{features}" if features else self.target


def objects_for(code_objects: Iterable[CodeObject], targets: Sequence[str]) -> Iterator[tuple[str, CodeObject]]:
    """Those for one of `targets`, or all if there are none, each with the name of its processor.

    One whose processor is not known is taken for the first target. Raises RequestError if none is left.
    """
    wanted = [resolve(target).processor for target in targets]
    found, present = False, set()
    for code_object in code_objects:
        if not (processor := code_object.processor or next(iter(wanted), None)):
            message = f"the file's processor number {code_object.machine:#x} is not known; name a target to read it as"
            raise RequestError("unknown-target", message)
        if not wanted or resolve(processor).processor in wanted:
            found = True
            yield processor, code_object
        present.add(processor)
    if not found:
        message = f"the file has no code for {', '.join(wanted)}, only for {', '.join(sorted(present))}"
        raise RequestError("no-gpu-code", message)


def choose_functions(
    read: Callable[[], Iterable[CodeObject]], targets: Sequence[str], names: Sequence[str], *, prefer_whole: bool = True
) -> Iterator[Selection]:
    """The functions that have one of `names` in their own, mangled or not, in any case; all, if there are no names.

    With `prefer_whole`, a name that is some function's whole name chooses no other. That takes a first pass, so
    `read` may be called twice: a large file is never held whole. A code object without symbols gives its sections.
    """
    whole = set()
    if names and prefer_whole:
        whole = {it.name for _, found in objects_for(read(), targets) for it in found.functions if it.name in names}
    parts = [name.lower() for name in names or [""] if name not in whole]
    for target, found in objects_for(read(), targets):
        candidates = found.functions or found.all_code()
        chosen = [it for it in candidates if it.name in whole or any(_holds(it.name, part) for part in parts)]
        yield Selection(target, found, chosen)


def _holds(name: str, part: str) -> bool:
    return part in name.lower() or part in demangled(name).lower()
