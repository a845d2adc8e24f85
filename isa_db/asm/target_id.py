"""The target ID that a program is assembled for, such as amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-."""

import re
from typing import NamedTuple

from isa_db.store.queries.targets import selection

_SETTING = re.compile(r":(xnack|sramecc)([+-])")


class TargetId(NamedTuple):
    triple: str
    processor: str
    #: None is for code that runs with the feature on or off.
    xnack: bool | None = None
    sramecc: bool | None = None
    #: These two are not written in an ID. They are the defaults of two fields of a kernel descriptor.
    cumode: bool = False
    tgsplit: bool = False

    @classmethod
    def parse(cls, text: str) -> "TargetId":
        """The triple may be left out, and is then empty. The processor is as it was written."""
        triple, _, rest = text.rpartition("-gfx") if text.startswith("amdgcn") else ("", "", text)
        settings = {name: sign == "+" for name, sign in _SETTING.findall(rest)}
        processor = "gfx" * bool(triple) + _SETTING.sub("", rest)
        return cls(triple.rstrip("-"), processor, settings.get("xnack"), settings.get("sramecc"))

    @property
    def system(self) -> str:
        """Such as "amdhsa". In amdgcn-amdhsa the vendor is left out."""
        return self._parts()[2]

    def supports(self, feature: str) -> bool:
        """Whether the processor has the setting "xnack" or "sramecc"."""
        return self.processor in selection(feature)

    def _parts(self) -> list[str]:
        parts = self.triple.split("-")
        if len(parts) == 2 and parts[1] in ("amdhsa", "amdpal", "mesa3d"):
            parts.insert(1, "")
        return [*(part or "unknown" for part in parts), "", "", ""][:4]

    def __str__(self) -> str:
        """As `.amdgcn_target` must give it. Only amdhsa has settings in its IDs."""
        settings = {"sramecc": self.sramecc, "xnack": self.xnack} if self.system == "amdhsa" else {}
        shown = (
            f":{name}{'+' if on else '-'}" for name, on in settings.items() if on is not None and self.supports(name)
        )
        return "-".join([*self._parts(), self.processor]) + "".join(shown)
