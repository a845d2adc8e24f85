from .analysis.byte_selections import ByteSelection as ByteSelection, Fill as Fill, OperandBits as OperandBits
from .analysis.checks import (
    FINDING_CODES as FINDING_CODES,
    CheckedFunction as CheckedFunction,
    CheckResult as CheckResult,
)
from .analysis.differences import (
    Difference as Difference,
    bit_range as bit_range,
    differences as differences,
    raw_value as raw_value,
)
from .analysis.lanes import LaneMap as LaneMap, LaneSource as LaneSource
from .analysis.matrices import Matrix as Matrix, MatrixCell as MatrixCell, MatrixLayout as MatrixLayout
from .analysis.meaning import MeaningChange as MeaningChange, meaning_changes as meaning_changes
from .analysis.movement import DataMovement as DataMovement, data_movement as data_movement
from .analysis.porting import PortingReport as PortingReport
from .analysis.register_uses import register_uses as register_uses
from .analysis.rewriting import PortedSource as PortedSource
from .analysis.verdicts import PortedInstruction as PortedInstruction
from .api import (
    DEFAULT_TARGETS as DEFAULT_TARGETS,
    assemble_object as assemble_object,
    check as check,
    check_database as check_database,
    check_program as check_program,
    decode as decode,
    encode as encode,
    export as export,
    mnemonics as mnemonics,
    open_program as open_program,
    open_programs as open_programs,
    port as port,
    ported_source as ported_source,
)
from .asm.byte_lists import disassemble_byte_list as disassemble_byte_list
from .asm.declared import declared_target as declared_target
from .asm.printer import TextSink as TextSink
from .asm.target_id import TargetId as TargetId
from .budget import Budget as Budget, OverBudget as OverBudget
from .codec.instruction import Instruction as Instruction
from .codec.operand_values import OperandValue as OperandValue
from .codec.operation import Effects as Effects
from .codec.register_sets import RegisterFile as RegisterFile
from .codec.settings import Settings as Settings, settings_for as settings_for
from .explain.completion import suggestions as suggestions
from .explain.descriptors import (
    DescriptorResult as DescriptorResult,
    descriptor as descriptor,
    descriptor_list as descriptor_list,
    find_descriptor as find_descriptor,
    likely_descriptor as likely_descriptor,
)
from .explain.descriptors.hardware_registers import RegisterAccess as RegisterAccess, register_access as register_access
from .explain.descriptors.window import words_text as words_text
from .explain.encoding import assemble_into as assemble_into
from .explain.groups import Group as Group, grouped as grouped
from .inputs.files import HEAD_SIZE as HEAD_SIZE, FileKind as FileKind, file_kind as file_kind, file_text as file_text
from .program.bulk_listing import Block as Block, list_code as list_code
from .program.demangling import demangled as demangled
from .program.fragments import Data as Data, Fragment as Fragment, Invalid as Invalid
from .program.functions import Function as Function
from .program.program import Program as Program, Result as Result
from .program.rows import Excerpt as Excerpt, listing_row as listing_row
from .program.sections import Relocation as Relocation, Section as Section, Symbol as Symbol
from .results import (
    Diagnostic as Diagnostic,
    Expansion as Expansion,
    Field as Field,
    Fix as Fix,
    Location as Location,
    ObjectFile as ObjectFile,
    ProgramOptions as ProgramOptions,
    Reading as Reading,
    RequestError as RequestError,
    Role as Role,
    Severity as Severity,
)
from .store.operations import Access as Access, Operation as Operation
from .store.queries.descriptors import DescriptorKind as DescriptorKind
from .store.queries.matrices import MatrixName as MatrixName
