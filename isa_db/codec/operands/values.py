"""Operands that hold an operand code: registers, inline constants and literals."""

import re

from isa_db.codec.numbers import F32, LITERAL, LITERAL64, TYPES, fits, shared_constants
from isa_db.codec.operands.base import NO_BITS, Operand, Patch, undefined
from isa_db.codec.refusal import Refusal, Undecodable, either
from isa_db.codec.registers import AGPR, VGPR, Register, misaligned, tuple_name
from isa_db.codec.syntax import Argument, Kind
from isa_db.codec.tokens import signed
from isa_db.store.bits import Bits
from isa_db.store.layouts import LayoutField

SCALAR_FAMILIES = ("plain", "m0", "exec", "exec_hi", "null", "special", "aperture", "scratch_base")
_VCC = 106
#: exec_hi. The named codes above it are values such as scc.
_LAST_WRITABLE = 127
_INVERSE_2PI = 248
_SIGN_MODIFIERS = {"neg": "negated", "abs": "made absolute", "sext": "sign-extended"}


class RegisterOrConstant(Operand):
    """The kind is a type (f16, f32x4), a bare width (b128) or `mask`, which has a bit for each lane.

    Options: v, a, s, lds, inline and literal say what it takes, and -m0, -exec and so on what it does not; neg, abs and
    sext are the modifiers that it has bits for; half means v0.l and v0.h; low means v0 to v127; even and unaligned
    override the target's alignment. What is `=tolerated` gets a warning. Where there are no bits for
    neg and abs, they are folded into a constant.
    """

    def prepare(self) -> None:
        options, companions = self.options, self.slot.companions
        type_name, _, count = self.kind.partition("x")
        if self.kind == "mask":
            type_name = "b32" if self.subtarget.wave == 32 else "i64"
        bare = re.fullmatch(r"b(\d+)", type_name)
        # A bare width, or a subclass's kind, names no type: a constant there is 32 plain bits.
        kind = TYPES["b32" if bare or type(self) is not RegisterOrConstant else type_name]
        self.width = int(count) if count else int(bare[1]) // 32 if bare else kind.registers
        self.constants = shared_constants(kind, tuple(self.subtarget.table("float_constants").pairs))
        self.families = {family for family in ("v", "a", *SCALAR_FAMILIES) if family in options}
        if options.get("lds") == "always" or ("lds" in options and "lds_direct" in self.subtarget.features):
            self.families.add("lds")
        if "s" in options:
            self.families.update(family for family in SCALAR_FAMILIES if f"-{family}" not in options)
        self.takes_inline = "inline" in options
        self.extends = "literal" in options and self.layout.literal > 0
        self._wide = self.extends and self.layout.literal == 64 and kind.width == 64
        self._literal = Bits(((1 << (64 if self._wide else 32)) - 1 << 8 * self.layout.size,))
        self.signs = {name: companions[name] for name in _SIGN_MODIFIERS if name in options}
        self._high = companions["high"] if "half" in options else NO_BITS
        self._accumulator = companions.get("acc", NO_BITS) if {"v", "a"} <= self.families else NO_BITS
        self._scalar = companions.get("scalar", NO_BITS)
        self._not_vcc = companions.get("not_vcc", NO_BITS)
        self._opposite = companions.get("opposite", NO_BITS)
        self._last_vgpr = 127 if "low" in options or self._high.mask & self.bits.mask else 255
        self._even_tuples = "even_tuples" in self.subtarget.features and "unaligned" not in options
        for bits in (*self.signs.values(), self._high, self._accumulator, self._scalar, self._not_vcc):
            self.owned |= bits.mask
        self.owned |= self._literal.mask if self.extends else 0
        self.depends = self._opposite.mask

    def count(self, word: int) -> int:
        """How many registers it spans."""
        return self.width

    def encode(self, argument: Argument, word: int) -> Patch:
        if register := self._resolve(argument, word):
            patch = self.encode_register(argument, register, self.count(word), word)
        elif argument.kind in (Kind.INTEGER, Kind.FLOAT) and (self.takes_inline or "literal" in self.options):
            if self.extends and argument.modified and not self.signs:
                # The echo sends it the long way, where `matching` checks that the mnemonic allows folding.
                patch = self._encode_number(argument, fold=True)
                return patch._replace(echo=self.show(patch.bits))
            patch = self._encode_number(argument, fold=False)
        elif argument.kind is Kind.UNRESOLVED and self.extends:
            literal = self._literal_patch(LITERAL, 0)
            patch = Patch(literal.bits, literal.claimed, argument.text, unresolved=argument)
        elif argument.kind is Kind.NAME and argument.name != "off":
            raise undefined(argument)
        else:
            raise self.mismatch(argument)
        if not argument.modified:
            return patch
        bits = patch.bits
        for name, effect in _SIGN_MODIFIERS.items():
            if getattr(argument, name):
                if name not in self.signs:
                    message = f"invalid operand for instruction: {self.name} cannot be {effect} in this instruction"
                    raise Refusal("source-modifier", message, argument.span)
                bits |= self.signs[name].mask
        return patch._replace(bits=bits)

    def _resolve(self, argument: Argument, word: int) -> Register | None:
        try:
            return self.subtarget.registers.resolve(argument)
        except Refusal as refusal:
            # Where a scalar tuple starts matters only if a tuple of its size belongs here.
            if refusal.code != "register-alignment" or argument.kind is not Kind.REGISTER or self.kind == "mask":
                raise
            if "plain" not in self.families:
                raise self.mismatch(argument, "register-class") from None
            if argument.count == (count := self.count(word)):
                raise
            raise self.wrong_width(argument, Register(argument.value, argument.count, "plain"), count, word) from None

    def encode_register(self, argument: Argument, register: Register, count: int, word: int) -> Patch:
        if register.family not in self.families:
            if register.code == 126 and self.options.get("-exec") == "tolerated" and register.width == count:
                message = "LLVM 22 no longer takes exec as a scalar address, though older releases did"
                return self.patch(register.code)._replace(warning=Refusal("exec-address", message, argument.core))
            other = self.families & {"v", "a"} if register.code >= VGPR else ()
            moved = [tuple_name(bank, register.code % 256, register.width) for bank in other]
            raise self.mismatch(argument, "register-class", moved)
        if register.width != count and (register.width or (count > 2 and register.family != "null")):
            raise self.wrong_width(argument, register, count, word)
        if register.width.bit_count() > 1 and "ttmp" in (it.name for it in (argument, *argument.items)):
            message = f"invalid register size: a tuple of ttmp registers has 1, 2, 4, 8 or 16, not {register.width}"
            raise Refusal("register-width", message, argument.core)
        if register.code >= VGPR:
            patch = self._encode_vector(argument, register, word)
            if self.options.get("v") == "tolerated":
                message = f"{self.name} is a scalar operand; LLVM encodes a VGPR here, and marks it as invalid"
                return patch._replace(warning=Refusal("register-class", message, argument.core))
            return patch
        if self._not_vcc.mask:
            bits = 0 if register.code == _VCC else self.bits.put(register.code) | self._not_vcc.mask
        else:
            bits = self.bits.put(register.code // self.slot.scale) | self._scalar.mask
        if register.code > self.bits.largest * self.slot.scale or register.code % self.slot.scale:
            message = f"invalid operand for instruction: the code of {argument.text} does not fit {self.name}"
            raise Refusal("register-class", message, argument.core, help=f"{self.name} takes {self.expects()}.")
        if self.role == "destination" and register.code > _LAST_WRITABLE:
            message = f"{argument.text} is read-only; LLVM encodes it as {self.name}, but the result is not kept there"
            return Patch(bits, self.bits.mask, warning=Refusal("register-class", message, argument.core))
        return Patch(bits, self.bits.mask)

    def wrong_width(self, argument: Argument, register: Register, count: int, word: int) -> Refusal:
        resized = [tuple_name(argument.name, argument.value, count)] if argument.kind is Kind.REGISTER else []
        if argument.kind is Kind.NAME:
            resized = [f"{argument.name}_lo" if count == 1 else argument.name.removesuffix("_lo")]
        other_wave = self.kind == "mask" and register.width <= 2
        return self.mismatch(argument, "wave-size" if other_wave else "register-width", resized)

    def _encode_vector(self, argument: Argument, register: Register, word: int) -> Patch:
        index = register.code % 256
        if index > self._last_vgpr:
            message = f"invalid operand for instruction: {self.name} is 16-bit, and in this encoding reaches only v127"
            raise Refusal("register-range", message, argument.core)
        if bool(register.half) != bool(self._high.mask):
            whole = f"v{index}"
            raise self.mismatch(argument, "register-half", [whole if register.half else whole + ".l"])
        if index % 2 and ("even" in self.options or (self._even_tuples and register.width > 1)):
            raise misaligned(argument, register.family, index, register.width, 2)
        if self._opposite.mask:
            if index % 2 == self._opposite.get(word):
                message = "one dst register must be even and the other odd"
                raise Refusal("dual-destination", message, argument.core, replacements=[f"v{index ^ 1}"])
            return self.patch(index // 2)
        bits = self.bits.put(VGPR + index) | self._accumulator.put(register.family == "a")
        return Patch(
            bits | self._high.put(register.half == "h"), self.bits.mask | self._accumulator.mask | self._high.mask
        )

    def _encode_number(self, argument: Argument, fold: bool) -> Patch:
        kind, value = self.constants.kind, self.constants.value_of(argument)
        if fold:
            if argument.sext or (kind.width == 64 and (argument.kind is Kind.INTEGER or not kind.literal_is_high)):
                message = f"invalid operand for instruction: {self.name} has no modifier bits in this encoding"
                raise Refusal("source-modifier", message, argument.span)
            value = self.constants.with_sign_modifiers(value, argument)
        code = self.constants.inline_code(value)
        if code is not None and self.takes_inline and not argument.forced:
            # For a 16-bit integer, the assembler prints a float as typed, and the disassembler as an f16's bits.
            echo = self.constants.typed[code] if self.constants.typed[code] != self.constants.texts[code] else None
            return Patch(self.bits.put(code) | self._scalar.mask, self.bits.mask, None if argument.modified else echo)
        if not self.extends:
            message = f"literal operands are not supported in {self.layout.name} on {self.subtarget.target}"
            if "literal" not in self.options:
                message = f"invalid operand for instruction: {self.name} takes no literal"
            inline = "Inline constants are the integers -16 to 64, and 0.5, 1.0, 2.0 and 4.0 with either sign"
            inline += ", and 0.15915494 (1/2pi)." if _INVERSE_2PI in self.constants.texts else "."
            raise Refusal(
                "literal-unsupported", f"{message}, and {argument.text} needs one", argument.core, help=inline
            )
        if kind.width == 64:
            return self._encode_long(argument, value)
        patch = self._literal_patch(LITERAL, value)
        if argument.kind is Kind.FLOAT and kind.floats is F32 and kind.integer_width == 16:
            message = f"{argument.text} is stored as a 32-bit float, of which this 16-bit operand reads the low half"
            return patch._replace(warning=Refusal("literal-precision", message, argument.core))
        return patch

    def _encode_long(self, argument: Argument, value: int) -> Patch:
        high_half = self.constants.kind.literal_is_high
        if argument.kind is Kind.FLOAT and not high_half:
            message = "invalid operand for instruction: a 64-bit integer operand takes a float only if it is inline"
            raise Refusal("constant-range", message, argument.core)
        if argument.kind is Kind.INTEGER and argument.modified and high_half:
            message = "invalid operand for instruction: a 64-bit literal with a modifier must be written as a float"
            raise Refusal("source-modifier", message, argument.core)
        if argument.forced == "lit64" and high_half and not self._wide:
            message = f"lit64 is not supported on this GPU: literals have 32 bits on {self.subtarget.target}"
            raise Refusal("literal-unsupported", message, argument.span)
        short = value % 2**32 == 0 if high_half else value < 2**31
        if self.options["literal"] == "long":
            return self._literal_patch(LITERAL64, value)
        if self._wide and (argument.forced or not (short or self.layout.literal_on_request)):
            return self._literal_patch(LITERAL64, value >> 32 if high_half and argument.forced == "lit" else value)
        if (
            argument.kind is Kind.INTEGER
            and not fits(argument.value, 32)
            and not (short and "literal64" in self.subtarget.features)
        ):
            message = f"invalid operand for instruction: a literal has 32 bits here, and {argument.text} needs more"
            raise Refusal("constant-range", message, argument.core)
        patch = self._literal_patch(LITERAL, value >> 32 if high_half else value % 2**32)
        if high_half and not short and argument.kind is Kind.FLOAT:
            kept = self.constants.kind.floats.value(value >> 32 << 32)
            message = f"a literal holds only the high 32 bits of a double, so {argument.text} becomes {kept!r}"
            return patch._replace(warning=Refusal("literal-precision", message, argument.core))
        return patch

    def _literal_patch(self, code: int, value: int) -> Patch:
        room = self._literal.put(-1 if code == LITERAL64 else 0xFFFFFFFF)
        return Patch(self.bits.put(code) | self._literal.put(value), self.bits.mask | room)

    def code(self, word: int) -> int:
        code = self.bits.get(word) * self.slot.scale
        if self._not_vcc.mask:
            return code if word & self._not_vcc.mask else _VCC
        if self._opposite.mask:
            return VGPR + 2 * code + 1 - self._opposite.get(word)
        vectors = "v" in self.families or "a" in self.families
        if self.bits.width < 9 and vectors and not word & self._scalar.mask:
            code += VGPR
        if code < VGPR:
            return code
        code -= 128 * bool(word & self._high.mask & self.bits.mask)
        accumulator = word & self._accumulator.mask or ("a" in self.families and "v" not in self.families)
        return code + AGPR - VGPR if accumulator else code

    def tail(self, word: int) -> list[LayoutField]:
        code, first = self.bits.get(word), 8 * self.layout.size
        if self.extends and (code == LITERAL or (code == LITERAL64 and self.layout.literal == 64)):
            return [LayoutField("LITERAL", first + (31 if code == LITERAL else 63), first)]
        return []

    def meaning(self, word: int) -> str:
        code = self.code(word)
        if code in self.constants.texts:
            return self.constants.texts[code]
        if code == LITERAL or (code == LITERAL64 and self.layout.literal == 64):
            return self._show_literal(code, self._literal.get(word))
        name = self.subtarget.registers.name(code, self.count(word))
        if code >= VGPR and self.options.get("v") == "tolerated":
            return f"{name}/*Invalid register, operand has 'SReg_32' register class*/"
        return name + (".h" if word & self._high.mask else ".l") if self._high.mask and code >= VGPR else name

    def _show_literal(self, code: int, value: int) -> str:
        kind = self.constants.kind
        if not self.extends or (code == LITERAL64 and not self._wide):
            raise Undecodable(f"{self.name} asks for a literal, which it cannot have in this instruction")
        if code == LITERAL64:
            if kind.literal_is_high and value >> 32 and value % 2**32 == 0:
                return hex(value >> 32)
            return f"lit64({value:#x})" if value < 2**32 else hex(value)
        value %= 2**32
        typed = value << 32 if kind.literal_is_high else value % (1 << kind.width)
        if kind.literal_is_high and not value:
            return "0"
        if self.takes_inline and self.constants.inline_code(typed) is not None:
            return f"lit({value:#x})"
        if not self.takes_inline and -16 <= signed(value, 32) <= 64:
            return str(signed(value, 32))
        return hex(value % (1 << min(kind.integer_width, 32)))

    def show(self, word: int) -> str:
        text = self.meaning(word)
        if not self.signs:
            return text
        neg, absolute, sext = (name in self.signs and word & self.signs[name].mask for name in _SIGN_MODIFIERS)
        if absolute:
            return f"-|{text}|" if neg else f"|{text}|"
        if neg:
            return f"-{text}" if text[0].isalpha() and not text.startswith("lit") else f"neg({text})"
        return f"sext({text})" if sext else text

    def scalar_read(self, word: int) -> tuple[int, int] | None:
        code = self.code(word)
        if code >= VGPR or code in self.constants.texts:
            return None
        if self.tail(word):
            return LITERAL, max(1, self.constants.kind.width // 32)
        return None if code in self.subtarget.registers.off_the_bus else (code, self.width if code < 128 else 0)

    def expects(self) -> str:
        return self.describe(self.width)

    def describe(self, count: int) -> str:
        titles = {"v": "VGPR", "a": "AGPR", "plain": "SGPR"}
        banks = [title for name, title in titles.items() if name in self.families and not self.options.get(name)]
        left_out = [name for name in ("m0", "exec", "null") if f"-{name}" in self.options]
        if not banks:
            choices: list[str] = [name for name in ("m0", "null") if name in self.families]
        elif count == 1:
            size = "16-bit half (.l or .h) of a" if self._high.mask else "32-bit"
            choices = [f"one {size} {either(banks)}" + (f" (not {either(left_out)})" if left_out else "")]
        else:
            remarks = f"{32 * count} bits" + (f"; not {either(left_out)}" if left_out else "")
            choices = [f"{count} {either([bank + 's' for bank in banks])} ({remarks})"]
        choices += ["an inline constant"] * self.takes_inline
        choices += ["a literal"] * (self.extends and "literal" in self.options)
        return f"a wave{self.subtarget.wave} lane mask in {either(choices)}" if self.kind == "mask" else either(choices)


class Sized(RegisterOrConstant):
    """Vector registers whose number depends on other fields: `counts` has one entry for each value of `by`.

    A count of 0 is written `off`.
    """

    def prepare(self) -> None:
        super().prepare()
        self._by = self.field(self.options["by"])
        self._counts = [int(count) for count in self.options["counts"].split("/")]
        self.depends = self._by.mask

    def count(self, word: int) -> int:
        return self._counts[min(self._by.get(word), len(self._counts) - 1)]

    def encode(self, argument: Argument, word: int) -> Patch:
        count, off = self.count(word), argument.kind is Kind.NAME and argument.name == "off" and not argument.modified
        if off and not count:
            return self.patch(0)
        if off and 0 in self._counts:
            raise self.wrong_width(argument, Register(VGPR, 0, "v"), count, word)
        return super().encode(argument, word)

    def wrong_width(self, argument: Argument, register: Register, count: int, word: int) -> Refusal:
        deciding = [slot.name for slot in self.layout.modifiers.values() if slot.bits.mask & self.depends]
        deciding = [name for name in deciding if "_scale" not in name and "." not in name and "reuse" not in name]
        given = [name for name in deciding if self.layout.modifiers[name].bits.mask & word]
        setting = f"with {' and '.join(given)}" if given else f"without {either(deciding)}"
        wanted = self.describe(count) if count else "off"
        resized = tuple_name(register.family, register.code % 256, count) if count else "off"
        message = f"invalid operand for instruction: {setting}, {self.name} takes {wanted}, not {argument.text}"
        return Refusal("register-width", message, argument.core, replacements=[resized])

    def meaning(self, word: int) -> str:
        return super().meaning(word) if self.count(word) else "off"

    def expects(self) -> str:
        sizes = [str(count) for count in sorted(set(self._counts)) if count]
        return "off, or " * (0 in self._counts) + f"{either(sizes)} VGPRs" + " or AGPRs" * ("a" in self.families)


class ImpliedVcc(Operand):
    """A carry or condition that the short encodings have no bits for. With `read` it is a source."""

    def prepare(self) -> None:
        self._text = "vcc_lo" if self.subtarget.wave == 32 else "vcc"

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.kind is Kind.NAME and argument.name == self._text and not argument.modified:
            return Patch(0, 0)
        self.subtarget.registers.resolve(argument)
        other_wave = argument.name in ("vcc", "vcc_lo") and not argument.modified
        raise self.mismatch(argument, "wave-size" if other_wave else "implied-vcc", [self._text])

    def show(self, word: int) -> str:
        return self._text

    def scalar_read(self, word: int) -> tuple[int, int] | None:
        return (_VCC, 2) if "read" in self.options else None

    def expects(self) -> str:
        return f"only {self._text} in the wave{self.subtarget.wave} {self.layout.name} encoding"


class Constant(Operand):
    """A literal that the instruction always has, such as the K of v_fmaak_f32.

    With `plain` it is printed as an inline constant would be, if there is one of its value.
    """

    extends = True

    def prepare(self) -> None:
        self.constants = shared_constants(
            TYPES[self.options["type"]], tuple(self.subtarget.table("float_constants").pairs)
        )
        self._wide = self.constants.kind.width == 64
        self.bits = Bits(((1 << (64 if self._wide else 32)) - 1 << 8 * self.layout.size,))
        self.owned = self.bits.mask

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.kind is Kind.UNRESOLVED and not self._wide:
            return Patch(0, self.owned, argument.text, unresolved=argument)
        if argument.kind not in (Kind.INTEGER, Kind.FLOAT) or argument.modified:
            raise self.mismatch(argument)
        if self._wide and argument.kind is Kind.INTEGER and fits(argument.value, 32) and argument.forced != "lit64":
            return self.patch(argument.value << 32)
        value = self.constants.value_of(argument)
        # LLVM leaves the sign of a 16-bit constant in the unused half.
        if argument.kind is Kind.INTEGER and signed(argument.value, 64) < 0 and value < 2**16:
            return self.patch(argument.value)._replace(echo=hex(value))
        return self.patch(value)

    def tail(self, word: int) -> list[LayoutField]:
        return [LayoutField("LITERAL", self.owned.bit_length() - 1, 8 * self.layout.size)]

    def show(self, word: int) -> str:
        value = self.bits.get(word)
        if self._wide:
            return f"lit64({value:#x})" if value < 2**32 else hex(value if value % 2**32 else value >> 32)
        code = self.constants.inline_code(value) if "plain" in self.options else None
        return hex(value) if code is None else self.constants.texts[code]

    def scalar_read(self, word: int) -> tuple[int, int] | None:
        return LITERAL, 1 + self._wide

    def expects(self) -> str:
        return f"a {self.constants.kind.integer_width}-bit constant"
