"""AMD GPU instruction encodings: `encode` assembly or `decode` machine code, for any processors at once.

The names here are the library's public face (docs/library.md). Each is imported when it is first used, so that a
command pays only for what it calls.
"""

from typing import TYPE_CHECKING

from isa_db.lazy import export_lazily

if TYPE_CHECKING:
    from isa_db.analysis.byte_selections import ByteSelection, Fill, OperandBits
    from isa_db.analysis.checks import FINDING_CODES, CheckedFunction, CheckResult
    from isa_db.analysis.differences import Difference, bit_range, differences, raw_value
    from isa_db.analysis.lanes import LaneMap, LaneSource
    from isa_db.analysis.matrices import Matrix, MatrixCell, MatrixLayout
    from isa_db.analysis.meaning import MeaningChange, meaning_changes
    from isa_db.analysis.movement import DataMovement, data_movement
    from isa_db.analysis.porting import PortedInstruction, PortingReport
    from isa_db.analysis.register_uses import register_uses
    from isa_db.analysis.rewriting import PortedSource
    from isa_db.api import (
        DEFAULT_TARGETS,
        assemble_object,
        check,
        check_database,
        check_program,
        decode,
        encode,
        export,
        mnemonics,
        open_program,
        open_programs,
        port,
        ported_source,
    )
    from isa_db.asm.byte_lists import disassemble_byte_list
    from isa_db.asm.declared import declared_target
    from isa_db.asm.printer import TextSink
    from isa_db.asm.target_id import TargetId
    from isa_db.budget import Budget, OverBudget
    from isa_db.codec.instruction import Instruction
    from isa_db.codec.operand_values import OperandValue
    from isa_db.codec.operation import Effects
    from isa_db.codec.register_sets import RegisterFile
    from isa_db.codec.settings import Settings, settings_for
    from isa_db.explain.completion import suggestions
    from isa_db.explain.descriptors import (
        DescriptorResult,
        descriptor,
        descriptor_list,
        find_descriptor,
        likely_descriptor,
    )
    from isa_db.explain.descriptors.hardware_registers import RegisterAccess, register_access
    from isa_db.explain.descriptors.window import words_text
    from isa_db.explain.encoding import assemble_into
    from isa_db.explain.groups import Group, grouped
    from isa_db.inputs.files import HEAD_SIZE, FileKind, file_kind, file_text
    from isa_db.program.bulk_listing import Block, list_code
    from isa_db.program.demangling import demangled
    from isa_db.program.fragments import Data, Fragment, Invalid
    from isa_db.program.functions import Function
    from isa_db.program.program import Program, Result
    from isa_db.program.rows import Excerpt, listing_row
    from isa_db.program.sections import Relocation, Section, Symbol
    from isa_db.results import (
        Diagnostic,
        Expansion,
        Field,
        Fix,
        Location,
        ObjectFile,
        ProgramOptions,
        Reading,
        RequestError,
        Role,
        Severity,
    )
    from isa_db.store.operations import Access, Operation
    from isa_db.store.queries.descriptors import DescriptorKind
    from isa_db.store.queries.matrices import MatrixName
else:
    export_lazily(globals())
