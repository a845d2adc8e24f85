"""The API's shapes, for OpenAPI. JSON requests are checked against them; app/api/serialize.py writes the answers."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field as Describe

from isa_db import Access, Fill, LaneSource, MatrixName, RegisterFile, Role, Severity


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class RequestOptions(Schema):
    targets: list[str] | None = Describe(None, min_length=1, max_length=200, examples=[["gfx900", "gfx1010"]])
    """Processors, by any name that people use; `all` is every one. The default is the source's
    `.amdgcn_target`, or else gfx900 and gfx1010."""
    wave: Literal[32, 64] | None = Describe(None, examples=[None])
    """The wave size. Left out, it is the target's default, or the size at which a line is valid."""
    true16: bool | None = Describe(None, examples=[None])
    """Whether 16-bit operands are register halves (`v0.l`), on targets that have them."""
    fields: bool = True
    """Whether to list each instruction's bit fields."""
    operands: bool = False
    """Whether to list each instruction's operands, and the registers that it reads and writes."""
    lanes: bool = False
    """Whether to add lane maps, byte selections and matrix layouts to the instructions that have them."""


class EncodeRequest(RequestOptions):
    source: str = Describe(examples=["global_load_dword v1, v[3:4], off offset:-1"])
    """Assembly, one instruction a line."""
    symbols: dict[str, int] | None = Describe(None, examples=[None])
    """Symbols to define before the first line. In a URL: `symbols=NAME=VALUE`, repeated or with commas."""
    files: dict[str, str] | None = Describe(None, max_length=1000, examples=[None])
    """By name, the files that `.include` and `.incbin` may read. The server opens none of its own."""


class DecodeRequest(RequestOptions):
    data: str = Describe(examples=["7e000301 bf810000"])
    """Machine code as text. Groups of eight hex digits are dwords, and pairs are bytes."""
    format: str = "auto"
    """The form of `data`, where the automatic choice is not wanted."""


class CheckRequest(RequestOptions):
    """Give `source` or `data`. `fields`, `operands` and `lanes` are taken, as by /encode, and change nothing."""

    source: str | None = Describe(None, examples=["global_load_dword v1, v[2:3], off\nv_add_f32 v0, v1, v1"])
    """Assembly: a snippet, a program, or source code with inline assembly."""
    data: str | None = Describe(None, examples=[None])
    """Machine code as text. Raw code, a code object or a library goes in the body, as application/octet-stream."""
    format: str = "auto"
    """The form of `data`, where the automatic choice is not wanted."""
    symbols: dict[str, int] | None = Describe(None, examples=[None])
    """With `source`, as for /encode."""
    files: dict[str, str] | None = Describe(None, max_length=1000, examples=[None])
    """With `source`, as for /encode."""
    kernel: str | None = Describe(None, examples=[None])
    """In a code object, only this function, or those with this in their names."""
    live: bool = False
    """Whether to count the registers that are live at each instruction."""


class ExportRequest(Schema):
    target: str = Describe(examples=["gfx942"])
    """One processor, by any name that people use."""
    wave: Literal[32, 64] | None = Describe(None, examples=[None])
    """The wave size. Left out, it is the target's default."""
    true16: bool | None = Describe(None, examples=[None])
    """Whether 16-bit operands are register halves. Left out, it is the target's default."""


class Field(Schema):
    """One run of bits. Bit 0 is the lowest bit of the first dword."""

    name: str
    msb: int
    lsb: int
    value: int
    """The bits as an unsigned number."""
    meaning: str
    role: Role
    span: tuple[int, int] | None = None
    """Where `text` shows the field: start and end, from 0, the end excluded."""
    parts: list["Field"] = []
    """The sub-fields of a packed immediate."""
    stray: bool = False
    """The field is reserved or unused, and its bits are not those that an assembler writes."""


class Operand(Schema):
    """It has `file`, `first` and `count`, or a `value`, or neither if it is `off` or an unknown symbol."""

    name: str
    text: str
    access: Access
    type: str
    """Such as `f32`, `f16x2`, `mask` or `address`."""
    file: RegisterFile | None = None
    first: int | None = None
    """The number of the first register. In the file `special`, its operand code."""
    count: int | None = None
    value: int | float | None = None
    """For an inline constant, its number; for a literal or any other immediate, its bits."""
    half: Literal["low", "high"] | None = None
    """It is only that half of a VGPR."""
    partial: bool = False
    """The write may leave some of the old value."""
    indexed: bool = False
    """M0 is added to the register's number."""


class Fix(Schema):
    text: str
    """The whole corrected line."""
    exact: bool
    """True only if the meaning is kept."""
    note: str
    """What changes, when it is not exact."""


class Location(Schema):
    """A line on the way from a macro or an included file back to `source`."""

    file: str | None = None
    """The included file that `line` counts in. Absent for `source`."""
    line: int
    macro: str | None = None
    """The macro, or the directive such as `.rept`, whose body holds the line."""
    text: str
    """With the macro's arguments put in."""
    column: int | None = None
    end_column: int | None = None
    fixes: list[Fix] = []
    """These three are only in the first entry for a diagnostic, and refer to `text`."""


class OperandBits(Schema):
    operand: str
    """Its name, as in `operands`."""
    msb: int
    lsb: int
    sign_extended: bool = False


class ByteSelection(Schema):
    """Bits of the result, and the bits that they are made from. A compare's result is one bit of a mask."""

    result: OperandBits
    sources: list[OperandBits]
    fill: Fill | None = None
    """What goes into bits that are not computed. `sign` is copies of the one source bit."""


class MatrixFormula(Schema):
    """In integer arithmetic, over the letters in `element`, and `copy` where an element is in several lanes."""

    element: str = Describe(examples=["A[i][k]"])
    lane: str
    register_: str = Describe(alias="register")
    bit: str


class Instruction(Schema):
    line: int | None = None
    """From 1. Absent when decoding."""
    offset: int
    """In bytes."""
    section: str | None = None
    """In a program, the section that `offset` counts from. Absent for .text."""
    expansion: list[Location] = []
    """If it comes from a macro or an included file: its own line, and then each call. `line` is that of the last."""
    text: str
    annotated_text: str | None = None
    """When decoding: `text` with the real registers after `s_set_vgpr_msb`, or with a relocated operand's symbol."""
    bytes: str
    """Hex, in memory order."""
    canonical_bytes: str | None = None
    """When decoding: what an assembler writes for `text`, if that is not `bytes`."""
    format: str
    fields: list[Field] = []
    """Every bit once. Absent if the request turned `fields` off."""
    operands: list[Operand] = []
    """In the order of the text. This, `reads` and `writes` are there only if the request turned `operands` on."""
    reads: list[str] = []
    """The registers by name, implicit ones included."""
    writes: list[str] = []
    lanes: list[LaneSource] = []
    """For each lane, with all lanes active: the lane that it reads, or `zero`, or `kept` if it is not written.
    This and the rest are there only if the request turned `lanes` on, and only where they apply."""
    swapped_lanes: list[LaneSource] = []
    """For a lane swap, the same for its second operand, which reads the first."""
    selections: list[ByteSelection] = []
    """Which bytes or halves go where, lowest first."""
    matrices: dict[MatrixName, list[tuple[int, int, int, int, int, int]]] = {}
    """Each element's lane, register, lowest bit, block, row and column. Registers count from the operand's first,
    and modifiers are applied. A sparse A and its `index` have the stored columns."""
    matrix_formulas: dict[MatrixName, MatrixFormula] = {}
    lane_notes: list[str] = []
    """Why a lane map, selection or matrix is missing or uncertain."""


class Diagnostic(Schema):
    """One about text has `line` and columns, from 1; one about machine code has `offset`."""

    line: int | None = None
    column: int | None = None
    end_column: int | None = None
    """The first column after the span."""
    offset: int | None = None
    function: str | None = None
    """From /check. In a code object, `offset` counts from its start."""
    cause_line: int | None = None
    """From /check: the instruction that this one must wait for."""
    cause_offset: int | None = None
    severity: Severity
    code: str
    message: str
    help: str
    fixes: list[Fix]
    expansion: list[Location] = []
    """If it arose in a macro or an included file: that line, with its fixes, and then each call back to `line`."""
    bytes: str | None = None
    """Only in an error: the bytes that it accounts for, which no instruction holds."""
    canonical_bytes: str | None = None
    """In a warning about an instruction: what an assembler writes instead."""
    format: str | None = None
    fields: list[Field] = []


class Result(Schema):
    target: str
    """The processor that was used."""
    instructions: list[Instruction]
    diagnostics: list[Diagnostic]
    input_format: str | None = None
    """When decoding: the form that `data` was read as, by a name that `format` takes."""
    byte_order: Literal["memory", "little-endian"] | None = None
    """When decoding: whether the digits stood in memory order, or each group was a number."""
    base_address: str | None = None
    """The address that the paste gives for offset 0, in hex."""
    pc_offsets: list[int] = []
    """The offsets that the paste marks as a PC."""


class Group(Schema):
    """Targets with equal answers."""

    targets: list[str]
    rank: int
    """From 1, the cleanest first. Groups that do equally well share a rank."""
    errors: int
    warnings: int
    undecoded_bytes: int | None = None
    """When decoding: the bytes that no instruction holds."""
    doubtful_bytes: int | None = None
    """When decoding: the bytes of instructions that no assembler would write so, zeros aside."""


class Answer(Schema):
    results: list[Result]
    """One for each target, in the order asked."""
    groups: list[Group] = []
    """Only if `targets` has `all`."""


class LiveRegisters(Schema):
    """How many registers hold a value that may yet be read, as an instruction starts."""

    line: int | None = None
    offset: int | None = None
    vgprs: int
    agprs: int
    sgprs: int


class FunctionResources(Schema):
    name: str
    """Empty for code that no symbol names."""
    kernel: bool
    wave: int
    instructions: int
    line: int | None = None
    offset: int
    """Of its first instruction, in its section."""
    vgprs: int
    """The highest numbered VGPR that the code names, plus one. `agprs` and `sgprs` are counted alike."""
    agprs: int
    sgprs: int
    lds: int | None = None
    """Bytes for each workgroup, as its descriptor declares."""
    scratch: int | None = None
    """Bytes for each lane, as its descriptor declares."""
    occupancy: int
    """Waves for each SIMD."""
    most_occupancy: int
    limited_by: list[Literal["vgprs", "sgprs", "lds", "workgroups"]]
    fewer_vgprs: int | None = None
    """With this many VGPRs fewer, and `fewer_sgprs` SGPRs fewer, one more wave fits."""
    fewer_sgprs: int | None = None
    live: list[LiveRegisters] = []
    """Only if the request turned `live` on."""


class CheckedTarget(Schema):
    target: str
    target_id: str | None = None
    """For a code object, the processor with its features."""
    diagnostics: list[Diagnostic]
    """The input's own errors, the findings, and notes on what was not checked."""
    functions: list[FunctionResources]


class CheckAnswer(Schema):
    scope: str
    """What is checked on every target, and what on none."""
    results: list[CheckedTarget]


class ErrorDetail(Schema):
    code: str
    message: str


class Error(Schema):
    error: ErrorDetail
