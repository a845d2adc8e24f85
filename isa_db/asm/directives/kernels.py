"""`.amdhsa_kernel`: the 64 bytes that tell a dispatch how to start a kernel. The fields are in the spec."""

from collections.abc import Sequence
from typing import NamedTuple

from isa_db import targets
from isa_db.asm.directives.base import Directive
from isa_db.asm.directives.blocks import DescriptorBlock, closest, require_system
from isa_db.asm.fixups import relocation_to
from isa_db.asm.layout import Position
from isa_db.asm.symbols import Address, BoundExpression
from isa_db.codec.expressions import Name
from isa_db.codec.refusal import Refusal
from isa_db.program.kernel_descriptor import SGPR_BLOCKS, VGPR_BLOCKS, DeclaredRegisters, vgpr_block
from isa_db.results import Location
from isa_db.store.queries.descriptors import DescriptorField, descriptor_layout, directive_targets
from isa_db.store.queries.targets import selection

_WAVE32, _ENTRY = "ENABLE_WAVEFRONT_SIZE32", "KERNEL_CODE_ENTRY_BYTE_OFFSET"
_PRELOAD_LENGTH, _PRELOAD_OFFSET = "KERNARG_PRELOAD_SPEC_LENGTH", "KERNARG_PRELOAD_SPEC_OFFSET"
#: The fields that every block must set, each with a value to suggest.
_REQUIRED = {VGPR_BLOCKS: ".amdgcn.next_free_vgpr", SGPR_BLOCKS: ".amdgcn.next_free_sgpr", "ACCUM_OFFSET": "4"}
#: These, and the fields that ask for user SGPRs, cannot wait for a later symbol.
_NEEDED_AT_ONCE = (_WAVE32, _PRELOAD_OFFSET, "USER_SGPR_COUNT", "SHARED_VGPR_COUNT", "KERNARG_SIZE")
#: With the fault `sgpr_init_bug`, every kernel must be given just so many.
_FIXED_SGPRS = 96


class _Entry(NamedTuple):
    """A directive in the block."""

    value: BoundExpression | int
    location: Location
    #: Of the value.
    span: tuple[int, int]


def kernel_descriptor(directive: Directive) -> None:
    _KernelBlock(directive).emit()


class _KernelBlock(DescriptorBlock):
    def __init__(self, directive: Directive) -> None:
        super().__init__(directive)
        require_system(directive, "amdhsa")
        self._name = directive.symbol_name()
        directive.finish()
        self._layout = descriptor_layout("kernel", self.subtarget.target)
        self._fields = {it.name: it for it in self._layout.directives.values()}
        self._target_id = self.assembly.target_id
        #: By the name of the field. None is for a line that was refused.
        self._entries: dict[str, _Entry | None] = {}
        #: By the name of the field: as it was written, or its default. One that is wrong or unknown is missing.
        self._values: dict[str, int] = {}

    def emit(self) -> None:
        for line in self.lines():
            with self.reporting(line.location):
                while line.tokens.kind != "end":
                    self._read_entry(line)
        self._report_missing()
        if entry := self._entries.get(_WAVE32):
            self.assembly.kernel_waves[self._name] = 32 if entry.value else 64
        position = self.reserve(self._layout.size)
        self._define_symbol(position)
        name, location = Name("kernel", self.directive.statement.span), self.directive.location
        kernel = self.assembly.symbols.bind(name._replace(text=self._name), location, name.span, position)
        self.assembly.emit.after_layout(lambda: self._write(position, kernel))

    def _read_entry(self, line: Directive) -> None:
        tokens = line.tokens
        start, name = tokens.start, tokens.take()
        if not (field := self._layout.directives.get(name)):
            raise self._unknown(name, (start, tokens.end), len(tokens.line))
        if field.name in self._entries:
            message = f"{name} is already given: .amdhsa_ directives cannot be repeated"
            raise Refusal("descriptor-field", message, (start, len(tokens.line)), replacements=[""])
        self._entries[field.name] = None
        if tokens.text in ("=", ":", ","):
            message = f"expected the value straight after {name}, not {tokens.text}"
            raise Refusal("descriptor-value", message, (tokens.start, tokens.start + 1), replacements=[" "])
        start, value = tokens.start, line.expression()
        if field.sgprs or field.name in _NEEDED_AT_ONCE:
            value = line.absolute(value, f"value of {name}")
        self._entries[field.name] = _Entry(value, line.location, (start, tokens.end))

    def _unknown(self, name: str, span: tuple[int, int], line_end: int) -> Refusal:
        target = self.subtarget.target
        if not (others := directive_targets("kernel", name) if name.isascii() else []):
            close = closest(name, self._layout.directives.keys() - self._given())
            is_field = name.lower().startswith((".amdhsa", "amdhsa"))
            help = "" if is_field else "Move it out of the block, which holds only .amdhsa_ directives."
            message = f"unknown .amdhsa_kernel directive {name[:80]}"
            if close:
                return Refusal("descriptor-field", message, span, replacements=close)
            return Refusal("descriptor-field", message, (span[0], line_end), help=help, replacements=[""] * is_field)
        message = f"{name} is not for {target}, but for {targets.ranges(others)}"
        renamed = self._fields.get(descriptor_layout("kernel", others[0]).directives[name].name)
        if renamed and renamed.name not in self._entries:
            return Refusal("descriptor-field", message, span, help=renamed.meaning, replacements=[renamed.directive])
        return Refusal("descriptor-field", message, (span[0], line_end), replacements=[""])

    def _given(self) -> set[str]:
        return {self._fields[name].directive for name in self._entries}

    def _report_missing(self) -> None:
        if missing := [self._fields[it] for it in _REQUIRED if it in self._fields and it not in self._entries]:
            header = self.directive.statement
            message = f"the descriptor of {self._name} needs {' and '.join(it.directive for it in missing)}"
            span = header.span[0], len(header.text)
            added = "".join(f"\n  {it.directive} {self._suggestion(it)}" for it in missing)
            refusal = Refusal("descriptor-field", message, span, replacements=[header.text[span[0] :] + added])
            self.refuse(refusal, self.directive.location)

    def _suggestion(self, field: DescriptorField) -> str:
        if field.name != "ACCUM_OFFSET":
            return _REQUIRED[field.name]
        vgprs = self.assembly.predefined.value(_REQUIRED[VGPR_BLOCKS]) or 1
        return str(vgprs + -vgprs % field.block)

    def _define_symbol(self, position: Position) -> None:
        """NAME.kd is seen as widely as the kernel is by now. A kernel that is not yet defined counts as global."""
        symbols, name = self.assembly.symbols, f"{self._name}.kd"
        symbols.add_label(name, self.directive.statement.span, position)
        kernel, descriptor = symbols.declare(self._name), symbols.declare(name)
        is_open = kernel.binding == "local" and not (symbols.is_defined(self._name) or self._name in symbols.made_local)
        descriptor.binding, descriptor.visibility = "global" if is_open else kernel.binding, kernel.visibility
        descriptor.type, descriptor.size = "object", self._layout.size
        if kernel.visibility == "default":  # or the distance between the two could change as the file is loaded
            kernel.visibility = "protected"

    def _write(self, position: Position, kernel: BoundExpression) -> None:
        self._values = self._defaults()
        for name, entry in self._entries.items():
            self._values.pop(name, None)
            if entry:
                with self.reporting(entry.location):
                    self._take_value(self._fields[name], entry)
        self._count_user_sgprs()
        self._check_preload()
        stored = self._values | self._vgpr_fields() | self._sgpr_fields()
        symbols = self.assembly.emit.final_symbols
        if not self.is_whole:
            del symbols[f"{self._name}.kd"]  # so that nothing is judged by a wrong descriptor
            return
        position.write(self._layout.pack({name: it for name, it in stored.items() if name in self._layout.fields}))
        sgprs = self._values[SGPR_BLOCKS] if self._fields[SGPR_BLOCKS].block else None
        declared = DeclaredRegisters(self._values[VGPR_BLOCKS], sgprs, self._values.get("ACCUM_OFFSET"))
        self.assembly.declared_registers[self._name] = declared
        if not isinstance(address := self.assembly.symbols.value(kernel), Address) or not address.plus:
            raise self.directive.refusal("not-absolute", f"{self._name} is not the label of a kernel")
        within = self._layout.fields[_ENTRY].word.offset
        address = Address(address.number + within, address.plus)
        relocation = relocation_to(address, position.offset + within, "R_AMDGPU_REL64", symbols)
        position.chunk.section.relocations.append(relocation)

    def _defaults(self) -> dict[str, int]:
        target_id = self._target_id
        has_xnack = self.subtarget.target in selection("xnack") and not (target_id and target_id.xnack is False)
        chosen = {_WAVE32: self.subtarget.wave == 32, "RESERVE_XNACK_MASK": has_xnack}
        if target_id:
            chosen |= {"WGP_MODE": not target_id.cumode, "TG_SPLIT": target_id.tgsplit}
        defaults = {name: int(chosen.get(name, it.default)) for name, it in self._fields.items()}
        return {name: value for name, value in defaults.items() if name not in _REQUIRED}

    def _take_value(self, field: DescriptorField, entry: _Entry) -> None:
        if (value := self.final_value(entry.value)) is None:
            return
        largest = 2**63 if field.name in _REQUIRED else field.bits.largest or 1
        if field.name == _PRELOAD_LENGTH:  # half of what USER_SGPR_COUNT could count: the dispatch fills no more
            largest = (self._fields["USER_SGPR_COUNT"].bits.largest + 1) // 2
        if not 0 <= value <= largest:
            takes = "a count" if field.name in _REQUIRED else f"0 to {largest:,}"
            message = f"value out of range: {field.directive} takes {takes}, not {value:,}"
            nearest = [str(min(max(value, 0), largest))]
            raise Refusal("descriptor-value", message, entry.span, help=field.meaning, replacements=nearest)
        if field.name == "RESERVE_XNACK_MASK":
            expected = self._defaults()[field.name]
            if value > expected or (value < expected and self._target_id):
                message = f"{field.directive} does not match the target ID, which has xnack "
                message += "on or open" if expected else "off or lacks it"
                help = "Add :xnack- to the target ID, or give -mattr=-xnack." if expected else ""
                raise Refusal("descriptor-value", message, entry.span, help=help, replacements=[str(expected)])
        self._values[field.name] = value

    def _reject(self, name: str, problem: str, replacements: Sequence[int], help: str = "") -> None:
        entry = self._entries[name]
        assert entry
        message, texts = f"{self._fields[name].directive} {problem}", [str(it) for it in replacements]
        self.refuse(Refusal("descriptor-value", message, entry.span, help=help, replacements=texts), entry.location)

    def _count_user_sgprs(self) -> None:
        implied = sum(self._fields[name].sgprs * value for name, value in self._values.items())
        most = self._fields["USER_SGPR_COUNT"].bits.largest
        if implied > most:  # only preloading can ask for so many
            room = most - implied + self._values[_PRELOAD_LENGTH]
            self._reject(_PRELOAD_LENGTH, f"makes {implied} user SGPRs, and there can be {most}", [room])
        elif "USER_SGPR_COUNT" not in self._entries:
            self._values["USER_SGPR_COUNT"] = implied
        elif self._values.get("USER_SGPR_COUNT", implied) < implied:
            self._reject("USER_SGPR_COUNT", f"is less than the {implied} user SGPRs that are turned on", [implied])

    def _check_preload(self) -> None:
        length, offset, size = (self._values.get(it, 0) for it in (_PRELOAD_LENGTH, _PRELOAD_OFFSET, "KERNARG_SIZE"))
        if length and size and 4 * (offset + length) > size:
            problem = f"loads up to byte {4 * (offset + length)} of arguments that have {size}"
            self._reject(_PRELOAD_LENGTH, problem, [max(size // 4 - offset, 0)])

    def _vgpr_fields(self) -> dict[str, int]:
        if (count := self._values.get(VGPR_BLOCKS)) is None:
            return {}
        wave = 32 if self._values.get(_WAVE32) else 64
        block, largest = vgpr_block(self.subtarget.target, wave), self._fields[VGPR_BLOCKS].bits.largest
        fields = {VGPR_BLOCKS: (blocks := _blocks(count, block))}
        if blocks > largest:
            most = (largest + 1) * block
            self._reject(VGPR_BLOCKS, f"is out of range: it takes up to {most} in wave{wave}, not {count:,}", [most])
        elif shared := self._values.get("SHARED_VGPR_COUNT"):
            if wave == 32 and _WAVE32 in self._entries:
                self._reject("SHARED_VGPR_COUNT", "must be 0 in wave32", [0])
            elif blocks + 2 * shared > largest:
                problem = f"and .amdhsa_next_free_vgpr ask for more than {(largest + 1) * block} VGPRs together"
                self._reject("SHARED_VGPR_COUNT", problem, [(largest - blocks) // 2])
        if (offset := self._values.get("ACCUM_OFFSET")) is not None:
            fields["ACCUM_OFFSET"] = self._accum_offset(offset, count)
        return fields

    def _accum_offset(self, offset: int, count: int) -> int:
        field = self._fields["ACCUM_OFFSET"]
        step, most = field.block, field.block * (field.bits.largest + 1)
        allocated = (_blocks(count, step) + 1) * step
        nearest = min((_blocks(offset, step) + 1) * step, most, allocated)
        help = "It is where the AGPRs start: the number of VGPRs that the code uses, rounded up."
        if offset % step or not step <= offset <= most:
            self._reject(field.name, f"takes a multiple of {step} up to {most}, not {offset:,}", [nearest], help)
        elif offset > allocated:
            problem = f"{offset} exceeds the {allocated} vector registers that .amdhsa_next_free_vgpr gives"
            self._reject(field.name, problem, [nearest], f"{help} .amdhsa_next_free_vgpr counts the AGPRs too.")
        return _blocks(offset, step)

    def _sgpr_fields(self) -> dict[str, int]:
        values, block = self._values, self._fields[SGPR_BLOCKS].block
        if not block or SGPR_BLOCKS not in values:
            return {SGPR_BLOCKS: 0}
        count = max(values[SGPR_BLOCKS], values.get("USER_SGPR_COUNT", 0) if values.get(_PRELOAD_LENGTH) else 0)
        # Where there is no directive to say otherwise, FLAT_SCRATCH is reserved.
        reserves = values.get("RESERVE_VCC"), values.get("RESERVE_FLAT_SCRATCH", 1), values.get("RESERVE_XNACK_MASK")
        reserved = self.assembly.predefined.functions["extrasgprs"](*reserves) or 0
        is_fixed = self.subtarget.target in selection("sgpr_init_bug")
        most = _FIXED_SGPRS if is_fixed else self.subtarget.limits["sgprs"]
        # From gfx8, which brought XNACK_MASK, the reserved registers lie beyond the numbered ones.
        if is_fixed or "RESERVE_XNACK_MASK" not in self._fields:
            most -= reserved
        if count > most:
            self._reject(SGPR_BLOCKS, f"is out of range: it takes up to {most} here, not {count:,}", [most])
        return {SGPR_BLOCKS: _blocks(_FIXED_SGPRS if is_fixed else count + reserved, block)}


def _blocks(count: int, block: int) -> int:
    """As the fields count: less one, and never none."""
    return (max(count, 1) - 1) // block
