"""The operands of image instructions, whose widths follow from their modifiers."""

from isa_db.codec.operands.base import Patch
from isa_db.codec.operands.modifiers import Choice
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.refusal import Refusal, Undecodable, either
from isa_db.codec.registers import VGPR, Register, tuple_name
from isa_db.codec.syntax import Argument, Kind
from isa_db.store.bits import Bits
from isa_db.store.layouts import LayoutField


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.split("/") if number]


class Dimension(Choice):
    """With `msaa`, only the multi-sample kinds."""

    def prepare(self) -> None:
        self.options = self.options | {"table": "dimension", "always": "", "names_only": ""}
        self.required = True
        super().prepare()

    def encode(self, argument: Argument, word: int) -> Patch:
        patch = super().encode(argument, word)
        if "msaa" in self.options and "MSAA" not in self.meaning(patch.bits):
            message = "invalid dim: this instruction reads only 2D_MSAA and 2D_MSAA_ARRAY images"
            raise Refusal("modifier-value", message, argument.span, replacements=["dim:SQ_RSRC_IMG_2D_MSAA"])
        return patch


class ImageData(RegisterOrConstant):
    """A register for each channel of dmask (always four with `gather`), packed by d16, and one more for tfe.

    `counts` are the widths that the instruction has at all.
    """

    def prepare(self) -> None:
        super().prepare()
        self._dmask, self._tfe = self.field("DMASK"), self.field("TFE")
        self._packed = 0 if "unpacked_d16" in self.subtarget.features else self.field("D16").mask
        self._counts = _numbers(self.options["counts"])
        self.depends = self._dmask.mask | self._tfe.mask | self._packed

    def count(self, word: int) -> int:
        channels = 4 if "gather" in self.options else self._dmask.get(word).bit_count() or 1
        return ((channels + 1) // 2 if word & self._packed else channels) + self._tfe.get(word)

    def encode_register(self, argument: Argument, register: Register, count: int, word: int) -> Patch:
        if register.code >= VGPR and register.width not in self._counts:
            raise self.mismatch(argument, "register-width", [tuple_name("v", register.code % 256, count)])
        return super().encode_register(argument, register, count, word)

    def wrong_width(self, argument: Argument, register: Register, count: int, word: int) -> Refusal:
        message = f"image data size does not match dmask, d16 and tfe: they need {self.describe(count)}"
        resized = [tuple_name(register.family, register.code % 256, count)]
        return Refusal("register-width", message, argument.core, replacements=resized)

    def expects(self) -> str:
        return f"{either([str(count) for count in self._counts])} VGPRs, as dmask, d16 and tfe require"


class ImageAddress(RegisterOrConstant):
    """One tuple or, from gfx10, a list of separate registers.

    Up to gfx9 the bits do not give the width: `counts` are those allowed, and the first is printed. From gfx10 it
    follows from dim, a16, the `extra` arguments, and whether there are `coordinates`, a `lod` and `derivatives`
    (which `g16` packs).
    """

    def prepare(self) -> None:
        super().prepare()
        self._dim, self._a16, self._nsa = self.field("DIM"), self.field("A16"), self.field("NSA")
        self._counts = _numbers(self.options.get("counts", ""))
        if more := self.slot.companions.get("more"):
            self._entries = [self.bits, *(Bits((mask,)) for mask in more.masks)]
        else:
            extra = range(self.subtarget.limits["address_list"] - 1) if self._nsa.mask else ()
            self._entries = [self.bits, *(Bits((0xFF << 8 * (self.layout.size + index),)) for index in extra)]
        self._always_list = more is not None
        self.extends = bool(self._nsa.mask)
        self.owned = sum(entry.mask for entry in self._entries) | self._nsa.mask
        self.depends = self._dim.mask | self._a16.mask

    def count(self, word: int) -> int:
        if self._counts:
            return self._counts[0]
        name = self.subtarget.table("dimension").names[self._dim.get(word)].lower()
        count = self.subtarget.table("coordinates").values[name] * ("coordinates" in self.options)
        count += "lod" in self.options
        if word & self._a16.mask:
            count = (count + 1) // 2
        derivatives = self.subtarget.table("derivatives").values[name] * ("derivatives" in self.options)
        if "g16" in self.options:
            derivatives = (derivatives + 1) // 2
        return count + 2 * derivatives + int(self.options.get("extra", 0))

    def list_widths(self, word: int) -> list[int]:
        """The width of each entry of an address list."""
        count, room = self.count(word), len(self._entries)
        if count > room and "address_list_tail" in self.subtarget.features:
            return [1] * (room - 1) + [count - room + 1]
        return [1] * count

    def _tuple_width(self, word: int) -> int:
        return 16 if self.count(word) > 12 else self.count(word)

    def encode(self, argument: Argument, word: int) -> Patch:
        listed = argument.kind is Kind.LIST and len(argument.items) > 1 and len(self._entries) > 1
        if listed or (self._always_list and len(self.list_widths(word)) > 1):
            return self._encode_list(argument, word)
        register = self.subtarget.registers.resolve(argument)
        if not register or argument.modified:
            raise self.mismatch(argument)
        wanted = self._tuple_width(word)
        # Old compilers padded five to seven addresses to eight.
        allowed = self._counts or ([wanted, 8] if 5 <= wanted <= 7 else [wanted])
        patch = self.encode_register(argument, register, register.width if register.width in allowed else wanted, word)
        if register.width == wanted:
            return patch
        return patch._replace(echo=tuple_name("v", register.code - VGPR, register.width))

    def _encode_list(self, argument: Argument, word: int) -> Patch:
        widths = self.list_widths(word)
        if len(widths) > len(self._entries):
            message = f"an address list has at most {len(self._entries)} registers on {self.subtarget.target}"
            raise Refusal("address-size", f"{message}, and this needs {len(widths)}", argument.span)
        if argument.kind is not Kind.LIST or len(argument.items) != len(widths) or argument.modified:
            first = self.subtarget.registers.resolve(argument.items[0] if argument.items else argument)
            if not first or first.family != "v":
                raise self.mismatch(argument)
            start = first.code - VGPR
            spread = ", ".join(tuple_name("v", start + sum(widths[:n]), width) for n, width in enumerate(widths))
            message = f"image address size does not match dim and a16: they need a list of {len(widths)}"
            raise Refusal("address-size", message, argument.span, replacements=[f"[{spread}]"])
        bits = 0
        for item, width, entry in zip(argument.items, widths, self._entries, strict=False):
            if not (register := self.subtarget.registers.resolve(item)) or item.modified:
                raise self.mismatch(item)
            bits |= entry.put(self.bits.get(self.encode_register(item, register, width, word).bits))
        dwords = (len(widths) + 2) // 4 if self.extends else 0
        return Patch(bits | self._nsa.put(dwords), (1 << 32 * dwords) - 1 << 8 * self.layout.size)

    def wrong_width(self, argument: Argument, register: Register, count: int, word: int) -> Refusal:
        resized = [tuple_name("v", register.code % 256, count)]
        if self._counts:
            return self.mismatch(argument, "register-width", resized)
        message = f"image address size does not match dim and a16: they need {self.describe(count)} here"
        return Refusal("address-size", message, argument.core, replacements=resized)

    def tail(self, word: int) -> list[LayoutField]:
        first = 8 * self.layout.size
        return [LayoutField(f"ADDR{n + 1}", first + 8 * n + 7, first + 8 * n) for n in range(4 * self._nsa.get(word))]

    def ranges(self, word: int) -> list[tuple[int, int]]:
        """The operand code and the width of the tuple, or of each entry of the list."""
        if not self._always_list and not word & self._nsa.mask:
            return [(self.code(word), self._tuple_width(word))]
        widths = self.list_widths(word)
        if len(widths) > min(len(self._entries), 1 + 4 * self._nsa.get(word) if self.extends else 5):
            raise Undecodable(f"the address list is too short for the {len(widths)} registers that dim and a16 need")
        return [(VGPR + entry.get(word), width) for entry, width in zip(self._entries, widths, strict=False)]

    def _listed(self, word: int) -> list[str]:
        return [self.subtarget.registers.name(code, width) for code, width in self.ranges(word)]

    def meaning(self, word: int) -> str:
        names = self._listed(word)
        return names[0] if len(names) == 1 else f"[{', '.join(names)}]"

    def entries(self, word: int) -> dict[int, str]:
        """The register that each field of a list names, by the field's mask."""
        if not self._always_list and not word & self._nsa.mask:
            return {}
        names = self._listed(word)
        return {entry.mask: name for entry, name in zip(self._entries, names + ["unused"] * 12, strict=False)}

    def expects(self) -> str:
        if self._counts:
            return f"{either([str(count) for count in sorted(self._counts)])} VGPRs"
        return f"as many VGPRs as dim and a16 require, in a {'list' if self._always_list else 'tuple or a list'}"


class Ray(ImageAddress):
    """A node pointer and a ray: `parts` gives their widths, and `parts16` the widths with a16."""

    def _parts(self, word: int) -> list[int]:
        return _numbers(self.options.get("parts16" if word & self._a16.mask else "parts") or self.options["parts"])

    def count(self, word: int) -> int:
        return sum(self._parts(word))

    def expects(self) -> str:
        short = f" ({self.count(self._a16.mask)} with a16)" * (self.count(self._a16.mask) != self.count(0))
        return f"{self.count(0)} VGPRs{short}, in a {'list' if self._always_list else 'tuple or a list'}"

    def list_widths(self, word: int) -> list[int]:
        return self._parts(word) if "address_list_tail" in self.subtarget.features else [1] * self.count(word)
