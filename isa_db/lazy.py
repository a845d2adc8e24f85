"""Lets a package import each of its public names when that is first used, so that a command pays only for its own."""

import importlib
from typing import Any


def export_lazily(namespace: dict[str, Any], exports: dict[str, str]) -> None:
    """`namespace` is the package's `globals()`, and `exports` has the names in each of its modules."""
    package = namespace["__name__"]
    modules = {name: module for module, names in exports.items() for name in names.split()}

    def load(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = namespace[name] = getattr(importlib.import_module(f"{package}.{modules[name]}"), name)
        return value

    namespace.update(__all__=sorted(modules), __getattr__=load, __dir__=lambda: sorted({*namespace, *modules}))
