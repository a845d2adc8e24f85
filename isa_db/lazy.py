"""Lets a package import each of its public names when that is first used, so that a command pays only for its own."""

import importlib
from typing import Any


def export_lazily(namespace: dict[str, Any]) -> None:
    """`namespace` is the package's `globals()`. The names are those that it imports for type checkers."""
    package = namespace["__name__"]
    with open(namespace["__file__"], encoding="utf-8") as file:  # split by hand, as importing `ast` takes 3 ms
        block = file.read().partition("\nif TYPE_CHECKING:")[2].partition("\nelse:")[0]
    statements = block.translate(str.maketrans("(,)", "   ")).split(" from ")[1:]
    modules = {name: module for module, _, *names in map(str.split, statements) for name in names}

    def load(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = namespace[name] = getattr(importlib.import_module(modules[name]), name)
        return value

    namespace.update(__all__=sorted(modules), __getattr__=load, __dir__=lambda: sorted({*namespace, *modules}))
