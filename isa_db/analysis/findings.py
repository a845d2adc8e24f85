"""What a check finds wrong in a function."""

from typing import NamedTuple

from isa_db.results import Severity


class Finding(NamedTuple):
    """It stands at the instruction that comes too early. Instructions are named by their index in the FlowGraph."""

    code: str
    at: int
    #: One sentence without a full stop. `FlowGraph.describe` names another instruction.
    message: str
    #: The earlier instruction that it must wait for.
    cause: int | None = None
    #: The instructions that mend it, when they are put right before it.
    insert: tuple[str, ...] = ()
    help: str = ""
    severity: Severity = "warning"
    #: `insert` goes after the instruction, which is the last of its asm statement.
    is_after: bool = False
