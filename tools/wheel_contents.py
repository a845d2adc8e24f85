"""A hatchling build hook: puts the built database, the templates and the static files into the wheel."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WheelContents(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":  # a checkout builds its own database, and holds the rest
            return
        sys.path.insert(0, self.root)
        from isa_db.store.build import build

        database = Path(self._scratch.name, "isa.sqlite")
        build(destination=database)
        build_data["force_include"] |= {
            str(database): "isa_db/isa.sqlite",
            "templates": "app/templates",
            "static": "app/static",
        }

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
