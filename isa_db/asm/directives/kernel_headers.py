"""`.amd_kernel_code_t`: the 256 bytes before a kernel's code in Mesa's objects. The fields are in the spec."""

from isa_db.asm.directives.base import Directive
from isa_db.asm.directives.blocks import DescriptorBlock, closest, require_system
from isa_db.asm.layout import Position
from isa_db.asm.predefined import version_of
from isa_db.asm.symbols import BoundExpression
from isa_db.codec.refusal import Refusal
from isa_db.results import Location
from isa_db.store.queries.descriptors import DescriptorField, descriptor_layout

#: Older files have it. It sets nothing.
_RETIRED = "max_scratch_backing_memory_byte_size"
#: The wave size that each value of these fields stands for.
_WAVES = {"WAVEFRONT_SIZE": {5: 32, 6: 64}, "ENABLE_WAVEFRONT_SIZE32": {1: 32, 0: 64}}


def kernel_header(directive: Directive) -> None:
    _HeaderBlock(directive).emit()


class _HeaderBlock(DescriptorBlock):
    def __init__(self, directive: Directive) -> None:
        super().__init__(directive)
        require_system(directive, "mesa3d", "amdpal", "unknown", "")
        self._layout = layout = descriptor_layout("kernel_code", self.subtarget.target)
        fields = (*layout.fields.values(), *layout.directives.values())
        self._fields = {it.name.lower(): it for it in fields} | layout.directives
        self._entries: list[tuple[DescriptorField, BoundExpression | int, Location, tuple[int, int]]] = []

    def emit(self) -> None:
        for line in self.lines():
            with self.reporting(line.location):
                self._read_entry(line)
        position = self.reserve(self._layout.size)
        self.assembly.emit.after_layout(lambda: self._write(position))

    def _read_entry(self, line: Directive) -> None:
        tokens = line.tokens
        start, name = tokens.start, tokens.take()
        if name == _RETIRED:
            return
        if not (field := self._fields.get(name)):
            message, close = f"unexpected amd_kernel_code_t field name {name[:80]}", closest(name, self._fields)
            span = start, tokens.end if close else len(tokens.line)
            raise Refusal("descriptor-field", message, span, replacements=close or [""])
        tokens.expect("=")
        start, value = tokens.start, line.expression()
        line.finish()
        if field.name in _WAVES:
            self._note_wave(field, line.absolute(value, "wave size"), (start, tokens.end))
        self._entries.append((field, value, line.location, (start, tokens.end)))

    def _note_wave(self, field: DescriptorField, value: int, span: tuple[int, int]) -> None:
        if wave := _WAVES[field.name].get(value):
            self.assembly.kernel_waves[""] = wave
            if wave != self.subtarget.wave:
                message = f"this says wave{wave}, but the code is assembled for wave{self.subtarget.wave}"
                help = f"Ask for wave{wave} (-mattr=+wavefrontsize{wave})." if wave in self.subtarget.waves else ""
                raise Refusal("descriptor-value", message, span, help=help, replacements=[str(self._own(field.name))])

    def _own(self, name: str) -> int:
        return next(value for value, wave in _WAVES[name].items() if wave == self.subtarget.wave)

    def _write(self, position: Position) -> None:
        values = {name: it.default for name, it in self._layout.fields.items()} | {it: self._own(it) for it in _WAVES}
        for part, number in zip(("MAJOR", "MINOR", "STEPPING"), version_of(self.subtarget.target), strict=True):
            values[f"AMD_MACHINE_VERSION_{part}"] = number
        target_id = self.assembly.target_id
        # A GPU without workgroup processors has no directive for them in the newer descriptor.
        has_choice = ".amdhsa_workgroup_processor_mode" in descriptor_layout("kernel", self.subtarget.target).directives
        if "ENABLE_WGP_MODE" in values and (not has_choice or (target_id and target_id.cumode)):
            values["ENABLE_WGP_MODE"] = 0
        for field, expression, location, span in self._entries:
            with self.reporting(location):
                values[field.name] = self._checked(field, self.final_value(expression) or 0, span)
        position.write(self._layout.pack({name: it for name, it in values.items() if name in self._layout.fields}))

    def _checked(self, field: DescriptorField, value: int, span: tuple[int, int]) -> int:
        largest = field.bits.largest
        if field.bits.width >= 32 and -largest // 2 <= value < 0:  # as in `call_convention = -1`
            return value & largest
        if not 0 <= value <= largest:
            takes = f"0 to {largest:,}" if largest else f"only 0 on {self.subtarget.target}"
            message = f"value out of range: {field.name.lower()} takes {takes}, not {value:,}"
            raise Refusal("descriptor-value", message, span, replacements=[str(min(max(value, 0), largest))])
        return value
