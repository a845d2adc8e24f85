"""The symbols and functions that llvm-mc gives a program about its target, and about the registers that it has used."""

import functools
import re
from bisect import bisect_left
from collections.abc import Callable

from isa_db.codec.expressions import FUNCTIONS
from isa_db.codec.subtarget import Subtarget
from isa_db.text import lazy_pattern

_HSA_VERSION = ".amdgcn.gfx_generation_number", ".amdgcn.gfx_generation_minor", ".amdgcn.gfx_generation_stepping"
_OTHER_VERSION = ".option.machine_version_major", ".option.machine_version_minor", ".option.machine_version_stepping"
#: Each is one more than the highest register of a bank that an instruction has named so far.
_HSA_COUNTS = {".amdgcn.next_free_vgpr": "v", ".amdgcn.next_free_sgpr": "s"}
_OTHER_COUNTS = {".kernel.vgpr_count": "v", ".kernel.sgpr_count": "s", ".kernel.agpr_count": "a"}
COUNTS = _HSA_COUNTS | _OTHER_COUNTS
#: Those that llvm-mc has only for a system other than amdhsa.
OTHER_SYSTEMS = frozenset((*_OTHER_VERSION, *_OTHER_COUNTS))
_REGISTER = lazy_pattern(r"(?<![\w.$])(?-i:([vsa]))(?:\[\d++:)?(\d++)(?![\w$])")

#: `occupancy()` takes LLVM's numbers for generations. These are gfx8 and gfx10.
_GFX8, _GFX10 = 7, 9
#: The most SGPRs with which 10 waves fit, 9 waves and so on; before gfx8, and from it on.
_SGPR_STEPS = (48, 56, 64, 72, 80), (80, 88, 100)


@functools.cache
def version_of(target: str) -> tuple[int, ...]:
    """gfx90a is 9, 0 and 10. LLVM takes gfx11-generic for gfx1103, and other generic targets for their first."""
    name = target.replace("gfx11-generic", "gfx1103")
    if generic := re.fullmatch(r"gfx(\d+)(?:-(\d))?-generic", name):
        return int(generic[1]), int(generic[2] or 0), 0
    return int(name[3:-2]), int(name[-2], 16), int(name[-1], 16)


@functools.cache
def _names(is_hsa: bool | None) -> frozenset[str]:
    hsa = frozenset((*_HSA_VERSION, *_HSA_COUNTS))
    return hsa | OTHER_SYSTEMS if is_hsa is None else hsa if is_hsa else OTHER_SYSTEMS


def _occupancy(
    most: int, granule: int, all_vgprs: int, generation: int, waves: int, sgprs: int, vgprs: int
) -> int | None:
    if granule <= 0:
        return None
    if sgprs:
        waves = min(waves, most if generation >= _GFX10 else 10 - bisect_left(_SGPR_STEPS[generation >= _GFX8], sgprs))
    if vgprs >= granule:
        waves = min(waves, max(all_vgprs // (vgprs + -vgprs % granule), 1))
    return min(waves, most) if vgprs else waves


class Predefined:
    def __init__(self, subtarget: Subtarget, is_hsa: bool | None) -> None:
        """With `is_hsa` None, the program is for no system in particular, and may use the symbols of either kind."""
        self._subtarget, self._names = subtarget, _names(is_hsa)
        #: The text of each instruction since the last look at a count. Few programs look, so it is read only then.
        self.uncounted: list[str] = []
        self._counts = dict.fromkeys("vsa", 0)
        self.functions: dict[str, Callable[..., int | None]] = dict(FUNCTIONS)
        self.functions.update(totalnumvgprs=self._total_vgprs, extrasgprs=self._extra_sgprs, occupancy=_occupancy)

    def __contains__(self, name: str) -> bool:
        return name in self._names or name in self._subtarget.constants

    def value(self, name: str) -> int | None:
        if name not in self._names:
            return self._subtarget.constants.get(name)
        if name not in COUNTS:
            return version_of(self._subtarget.target)[(_HSA_VERSION + _OTHER_VERSION).index(name) % 3]
        counts = self._counted()
        return self._total_vgprs(counts["a"], counts["v"]) if name == ".kernel.vgpr_count" else counts[COUNTS[name]]

    def set_count(self, name: str, count: int) -> None:
        self._counted()[COUNTS[name]] = count

    def _counted(self) -> dict[str, int]:
        for bank, last in set(_REGISTER().findall("\n".join(self.uncounted))):
            self._counts[bank] = max(self._counts[bank], int(last) + 1)
        self.uncounted.clear()
        return self._counts

    def _total_vgprs(self, agprs: int, vgprs: int) -> int:
        """Where the two banks share one file, the AGPRs start at a multiple of 4."""
        is_shared = {"accumulators", "even_tuples"} <= self._subtarget.features
        return vgprs + -vgprs % 4 + agprs if is_shared and agprs else max(agprs, vgprs)

    def _extra_sgprs(self, has_vcc: int, has_flat_scratch: int, has_xnack: int) -> int:
        """Before gfx10, these pairs lie after a kernel's own SGPRs, so one that is used costs those before it too."""
        version = version_of(self._subtarget.target)
        if (8,) <= version < (10,) and (has_flat_scratch or version >= (9, 4)):
            return 6
        if version < (10,) and (has_xnack if version >= (8,) else has_flat_scratch):
            return 4
        return 2 if has_vcc else 0
