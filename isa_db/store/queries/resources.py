"""What limits the waves that a SIMD holds. spec/resources.txt explains the figures."""

import functools
import json
from typing import NamedTuple

from isa_db.store.database import query


class Capacity(NamedTuple):
    waves: int
    vgpr_file: int
    vgpr_granule: int
    agpr_alignment: int
    sgpr_steps: list[int]
    reserved_sgprs: list[int]
    lds_size: int
    barriers: int


@functools.cache
def capacity(target: str) -> Capacity:
    [(figures,)] = query("SELECT figures FROM capacity WHERE target = ?", target)
    return Capacity(**json.loads(figures))
