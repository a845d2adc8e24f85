"""Writes seeded kernel descriptors, kernel headers and metadata. With `risk`, some of their lines are wrong."""

import random

from isa_db.store.queries.descriptors import DescriptorField, descriptor_layout

#: Between them, these have every directive.
_ANY_TARGET = ("gfx900", "gfx90a", "gfx1030", "gfx1100", "gfx1200", "gfx1250")
#: For some directives, values near the edges of what one target or another takes.
_EDGES = {
    ".amdhsa_next_free_vgpr": (0, 1, 4, 5, 8, 9, 17, 64, 129, 256, 257, 512, 513, 1024, 1025),
    ".amdhsa_next_free_sgpr": (0, 1, 2, 3, 8, 11, 42, 90, 91, 94, 96, 100, 101, 102, 103, 104, 105),
    ".amdhsa_accum_offset": (0, 4, 6, 8, 12, 64, 256, 260),
    ".amdhsa_user_sgpr_count": (0, 2, 15, 16, 31, 32, 63, 64),
    ".amdhsa_user_sgpr_kernarg_preload_length": (0, 1, 4, 16, 17, 32, 33),
    ".amdhsa_kernarg_size": (0, 8, 64, 4096),
}
_SAFE = {
    ".amdhsa_next_free_vgpr": (9, 12, 13, 17, 64, 129),
    ".amdhsa_next_free_sgpr": (0, 1, 2, 3, 8, 11, 42, 90),
    ".amdhsa_accum_offset": (4, 8, 12),
    ".amdhsa_user_sgpr_count": (20, 31),
    ".amdhsa_user_sgpr_kernarg_preload_length": (0, 1, 4),
    ".amdhsa_kernarg_size": (0, 4096),
    ".amdhsa_shared_vgpr_count": (0,),
}
_SCALARS = (
    *("0", "-1", "255", "256", "-129", "65536", "4294967296", "0x1F", "010", "0b11", "08", "'12'", "+5"),
    *("1.5", "0.0", "1e-50", "inf", "true", "false", "True", "yes", "null", "~", "''", "", "!str 5", "!nil ''"),
    *("word", "two words", "'a: b'", '"a;b\\n"', "x ; a comment", "x // another", "x # a third", "x" * 40),
)
_KERNEL_NUMBERS = (
    *("kernarg_segment_size", "kernarg_segment_align", "group_segment_fixed_size", "private_segment_fixed_size"),
    *("wavefront_size", "sgpr_count", "vgpr_count", "max_flat_workgroup_size"),
)


class KernelGenerator:
    def __init__(self, chance: random.Random, target: str, risk: float = 0) -> None:
        self.chance, self.target, self.risk = chance, target, risk

    def is_risky(self) -> bool:
        return self.chance.random() < self.risk

    def kernel(self, name: str) -> str:
        """It starts and ends in .text."""
        attributes = (f".globl {name}", f".weak {name}", f".hidden {name}", f".type {name},@function")
        code = [*self.chance.sample(attributes, self.chance.randint(0, 1)), f"{name}: s_endpgm"]
        parts = ["\n".join(code), f".rodata\n.p2align 6\n{self.descriptor(name)}\n.text"]
        return "\n".join([*self.chance.sample(parts, 2), self.metadata(name)])

    def descriptor(self, name: str) -> str:
        fields = dict(descriptor_layout("kernel", self.target).directives)
        required = [it for it in fields if "next_free" in it or "accum" in it]
        if not self.risk:  # it must agree with the target ID
            fields.pop(".amdhsa_reserve_xnack_mask", None)
        chosen = dict.fromkeys([*required, *self.chance.sample(list(fields), self.chance.randint(0, 14))])
        lines, later = [], list[str]()
        for directive in self.chance.sample(list(chosen), len(chosen)):
            field = fields[directive]
            if self.is_risky():
                other = descriptor_layout("kernel", self.chance.choice(_ANY_TARGET)).directives
                field = self.chance.choice(list(other.values()))
            value = str(self.value(field))
            if not self.risk and (field.block or "fixed_size" in directive) and self.chance.random() < 0.3:
                later.append(f"{name}.{len(later)} = {value}+1")
                value = f"{name}.{len(later) - 1}-1"
            lines.append(f"  {field.directive} {value}{self.chance.choice(['', '', ' ; a comment'])}")
        return "\n".join([f".amdhsa_kernel {name}", *lines, ".end_amdhsa_kernel", *later])

    def value(self, field: DescriptorField) -> int:
        if field.directive in _EDGES and self.risk and self.chance.random() < 0.4:
            return self.chance.choice(_EDGES[field.directive])
        if field.directive in _SAFE and not (self.risk and "shared" in field.directive):
            return self.chance.choice(_SAFE[field.directive])
        largest = field.bits.largest or 1
        return self.chance.choice([0, 1, largest, self.chance.randint(0, largest)])

    def header(self) -> str:
        """An .amd_kernel_code_t block, which is not for amdhsa."""
        layout = descriptor_layout("kernel_code", self.target)
        fields = [it for name, it in layout.fields.items() if "WAVEFRONT_SIZE" not in name]
        lines = [
            f"  {self.chance.choice([it.name.lower(), it.directive or it.name.lower()])} = {self.value(it)}"
            for it in self.chance.choices(fields, k=self.chance.randint(0, 30))
        ]
        return "\n".join([".amd_kernel_code_t", *lines, ".end_amd_kernel_code_t"])

    def metadata(self, name: str) -> str:
        argument = self.entries({".size": "8", ".offset": "0x10", ".value_kind": "by_value", ".is_const": "true"})
        kernel = {".name": name, ".symbol": f"'{name}.kd'", ".language": "OpenCL C", ".language_version": "[2, 0]"}
        kernel |= {f".{key}": str(self.chance.choice([0, 64, 300, 70000])) for key in _KERNEL_NUMBERS}
        kernel[".args"] = "\n      - " + "\n        ".join(argument)
        others = [f"{key}: {self.chance.choice(_SCALARS)}" for key in ("b", "B", "a.b", "7", "0x10", "-2", "true")]
        root = [
            "amdhsa.version: " + self.chance.choice(["[1, 2]", "\n- 1\n- 0"]),
            "amdhsa.kernels:\n  - " + "\n    ".join(self.entries(kernel)),
            *self.chance.sample(others, 4),
        ]
        body = [self.chance.choice(["", "---"]), *self.chance.sample(root, len(root)), "..."]
        return "\n".join([".amdgpu_metadata", *body, ".end_amdgpu_metadata"])

    def entries(self, values: dict[str, str]) -> list[str]:
        keys = (key for key in self.chance.sample(list(values), len(values)) if not self.is_risky())
        return [f"{key}: {self.chance.choice(_SCALARS) if self.is_risky() else values[key]}" for key in keys]
