"""Writes a seeded program with symbols, labels, branches, data, macros, conditionals and a kernel descriptor."""

import random
from collections.abc import Callable

from tools.programs.kernels import KernelGenerator

TARGETS = ("gfx700", "gfx803", "gfx900", "gfx90a", "gfx1010", "gfx1012", "gfx1030", "gfx1100", "gfx1200", "gfx1250")

#: Most are the names of registers or keywords in another letter case, and some are keywords as they stand.
_CONSTANTS = "n k base M0 V1 S2 A0 VCC EXEC_LO SCC GLC OFF off glc clamp offset hw_reg_mode HW_REG_MODE .size_1".split()  # noqa: SIM905
_LABELS = "top out .LBB0_1 .LBB0_2 loop$1 S3 V7 VCC_LO EXEC NULL TTMP4".split()  # noqa: SIM905
_OPERATORS = "+ - * | & ^ ! == != <> < <= > >= && ||".split()  # noqa: SIM905


class Generator:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.target = self.chance.choice(TARGETS)
        self.constants: list[str] = []
        self.labels = self.chance.sample(_LABELS, 4)
        #: A call of each macro that is defined, written anew each time.
        self.calls: list[Callable[[], str]] = []
        self.depth = 0
        self.count = 0

    def program(self) -> str:
        lines = ["1:"]
        for label in self.labels:
            lines += self.statements(self.chance.randint(1, 6))
            lines.append(self.pick(f"{label}:", f"{label}: s_nop 1"))
        lines += [*self.statements(3), "1: s_endpgm", "later = 9", ".data", "datum: .long 1"]
        lines += [".text", KernelGenerator(self.chance, self.target).kernel("kernel"), ""]
        return "\n".join(lines)

    def statements(self, count: int) -> list[str]:
        return [self.chance.choice(self.kinds())() for _ in range(count)]

    def kinds(self) -> list[Callable[[], str]]:
        simple = [*[self.assignment, self.instruction, self.branch] * 3, self.label_use, self.data, self.other_section]
        return [*simple, self.conditional, self.repetition, self.macro, self.macro, self.target_query, *self.calls]

    def pick(self, *choices: str) -> str:
        return self.chance.choice(choices)

    def fresh_name(self, stem: str) -> str:
        self.count += 1
        return f"{stem}{self.count}"

    def expression(self, depth: int = 2) -> str:
        if not depth or self.chance.random() < 0.3:
            number = self.chance.choice([0, 1, 2, 5, 63, 64, 65, 255, 0x3F800000])
            return self.pick(str(number), hex(number), *self.constants[-4:])
        left, right = self.expression(depth - 1), self.expression(depth - 1)
        binary = f"{left}{self.pick('', ' ')}{self.chance.choice(_OPERATORS)} {right}"
        return self.pick(
            binary, binary, f"({binary})", f"~({left})", f"-({left})", f"max({left}, {right})", f"({left})/3"
        )

    def bounded(self, mask: int) -> str:
        return f"({self.expression()})&{mask}"

    def assignment(self) -> str:
        name, value = self.chance.choice(_CONSTANTS), self.pick(str(self.chance.randint(0, 70)), self.bounded(127))
        text = self.pick(f"{name} = {value}", f".set {name}, {value}", f".equ {name},{value}")
        if self.chance.random() < 0.3:  # by way of a symbol that comes later
            helper = self.fresh_name("helper")
            text = f"{name} = {helper}+1\n{helper} = {value if name not in value else 3}"
        self.constants.append(name)
        return text

    def instruction(self) -> str:
        lone, index = self.pick("7", *self.constants), self.bounded(30)
        store = "global_store_dword v[2:3], v1, off" if self.target[3] in "19" else "ds_write_b32 v1, v2"
        return self.pick(
            f"s_mul_i32 s1, s2, {lone}",
            f"v_mov_b32 v[{index}], {lone}",
            f"s_mov_b32 m0, -{lone}",
            f"s_add_u32 s[{index}],s[{self.bounded(7)} + 1], {self.bounded(0xFFFFFFFF)}",
            f"s_mov_b64 s[{index}:1+({index})], exec",
            f"v_add_f32_e64 v0, -v[{index}], |v[{lone}]| clamp",
            f"s_movk_i32 vcc_lo, {lone} ; a comment",
            f"{store} offset:{lone}",
            f"s_getreg_b32 s0, hwreg({self.pick('HW_REG_MODE', self.bounded(63))}, {self.bounded(15)}, 4)",
            "s_mov_b32 s1, m0",
            "v_mov_b32 v1, s2",
        )

    def branch(self) -> str:
        mnemonic = self.pick("s_branch", "s_cbranch_scc0", "s_cbranch_execz")
        if self.chance.random() < 0.6:
            return f"{mnemonic} {self.pick(*self.labels, '1b', '1f', '.', self.bounded(63))}"
        # Near the jump of 63 dwords that some targets need padding for, and perhaps over another such branch.
        label, inner = self.fresh_name(".Lfar"), self.pick("", f"{self.branch()}\n")
        return f"{mnemonic} {label}\n{inner}.fill {self.chance.randint(60, 63)}, 4, 0xbf800000\n{label}:"

    def label_use(self) -> str:
        one, other = self.chance.choices([*self.labels, "1b", "1f"], k=2)
        distance, alias = self.fresh_name("distance"), self.fresh_name("alias")
        return self.pick(
            f"s_add_u32 s0, s0, {one}-{other}",
            f"s_addc_u32 s1, s1, ({one}-{other})>>32",
            f"v_mov_b32 v0, {self.pick(one, f'{one}+4', f'({one}-.)/4', 'later', 'later-1', 'datum')}",
            f"s_add_u32 s0, s0, {self.pick('datum', 'extern', self.labels[0])}@{self.pick('rel32@lo+4', 'abs32@hi')}",
            f"{distance} = {one}-{other}\n.long {distance}, {distance}*2",
            f".set {alias}, {one}\ns_branch {alias}",
            f"{alias} = {self.labels[0]}+4\n{self.pick('', f'.globl {alias}')}\ns_branch {alias}\n.quad {alias}+8",
            f".long {one}-{other}, .-{one}, later\n.quad {self.pick(one, 'datum+8', 'datum-.')}",
            self.pick("1:", f".globl {self.labels[0]}" if self.labels[0][0] != "." else "1:"),
        )

    def data(self) -> str:
        start, end = self.fresh_name(".La"), self.fresh_name(".Lb")
        return self.pick(
            f".long {self.bounded(0xFFFFFFFF)}, 0x12345678",
            ".long 0xbf800001, 0xBF800002",
            f".byte 1, {self.bounded(255)}\n.short -2",
            f'.quad {self.expression()}\n.ascii "a\\n", "\\101;"\n.float -1.5',
            f".p2align {self.chance.randint(2, 6)}",
            f".balign 16, {self.bounded(255)}, {self.chance.randint(1, 15)}",
            f"{start}: {self.instruction()}\n{end}:\n.fill ({end}-{start})/4-1, 4, 7",
            f".fill ({end}-{start})/4, 4, 7\n{start}: {self.instruction()}\n{end}:",
            f"{start}: s_nop 0\n.org {start}+{4 * self.chance.randint(1, 5)}, 3",
            f"{start}: .uleb128 {end}-{start}, 300\n.sleb128 {start}-{end}\n.space 120\n.balign 4, 0\n{end}:",
        )

    def other_section(self) -> str:
        data = f".long {self.pick(*self.labels)}-{self.pick(*self.labels)}, {self.pick(*self.labels)}\n.p2align 4"
        return self.pick(
            f".pushsection .rodata\n{data}\n.popsection", f".data\n{data}\n.previous", ".text 1\ns_nop 5\n.text"
        )

    def body(self, *values: str) -> str:
        """Lines that may be read any number of times. They use the `values`, and define nothing that others use."""
        self.depth += 1
        kinds: list[Callable[[], str]] = [
            self.instruction,
            lambda: f".long ({self.pick(self.expression(), *values)})&0xffff",
        ]
        kinds += [lambda: f"v_mov_b32 v[({value})&63], ({self.pick(*values)})&255" for value in values]  # noqa: B023
        kinds += [self.conditional, self.repetition, *self.calls] if self.depth < 3 else []
        lines = [self.chance.choice(kinds)() for _ in range(self.chance.randint(0, 3))]
        self.depth -= 1
        return "".join(f"{self.pick('', '  ')}{line}\n" for line in lines)

    def conditional(self) -> str:
        name, word = self.pick(*_CONSTANTS, *self.labels), self.pick("a", "b", "a b")
        test = self.pick(
            f".if{self.pick('', 'eq', 'ne', 'ge', 'gt', 'le', 'lt')} {self.expression()}",
            f".if({self.expression()}) // a comment",
            f".if{self.pick('def', 'ndef', 'notdef')} {name}",
            f".if{self.pick('b', 'nb')} {self.pick('', word)}",
            f".if{self.pick('c', 'nc')} a , {word}",
            f'.if{self.pick("eqs", "nes")} "a", "{word}"',
        )
        others = self.pick("", f".elseif {self.expression()}\n{self.body()}") + self.pick("", f".else\n{self.body()}")
        return f"{test}\n{self.body()}{others}.endif"

    def repetition(self) -> str:
        name = self.fresh_name("item")
        use = f"\\{name}"
        joined = use if self.depth else f"1{use}\\()0"  # an outer body would take the \() for its own
        return self.pick(
            f".rept {self.bounded(3)}\n{self.body()}.endr",
            f"{name} = 0\n.rep 3\n{self.body(name)}{name} = {name}+1\n.if {name} == 2\n.exitm\n.endif\n.endr",
            f".irp {name}, {self.argument()}{self.pick(',', ' ', ' , ')}{self.argument()}\n{self.body(use)}.endr",
            f".irpc {name}, {self.chance.randint(0, 999)}\n{self.body(use, joined)}.endr",
        )

    def argument(self) -> str:
        number, name = self.chance.randint(0, 9), self.pick("3", *self.constants)
        return self.pick(name, f"{name} + {number}", f"{number}* {name}", f"({name} % 5)", f'"{number} + 1"')

    def macro(self) -> str:
        name, inner = self.fresh_name(self.pick("m", ".M", "v_add_")), self.fresh_name("inner")
        uses = self.body("\\a", "\\b", "\\@", "\\+")
        arguments: Callable[[], str]
        definition, arguments = self.chance.choice(
            [
                (f"a, b\n{uses}", lambda: f"{self.argument()}{self.pick(',', ' ', ', ')}{self.argument()}"),
                (f"a:req b=1 + 2\n{uses}", lambda: self.pick(self.argument(), f"b = 4, a={self.argument()}", "5,")),
                (f"a=6, b, rest:vararg\n{uses}.long \\rest\n", lambda: f",{self.argument()}, 1, 2 + 3"),
                (f"a b\n{uses}.if \\a\n{name} \\a-1, \\b\n.endif\n", lambda: f"2 {self.argument()}"),
                (
                    f"a b\ns_branch .L\\@\n{uses}.L\\@:\n.if \\a\n.exitm\n.endif\ns_nop 2\n",
                    lambda: self.pick("0 1", "1 0"),
                ),
                (f"a b\n.macro {inner} c\n.long \\c + \\a\n.endm\n{inner} \\b\n.purgem {inner}\n", lambda: "7, 8"),
            ]
        )
        self.calls.append(lambda: f"{name} {arguments()}")
        alternate = (
            f".altmacro\n.macro {inner}_ p q\n.long p&0, \\q\n.endm\n{inner}_ %{self.bounded(7)}, <1 !> 0>\n.noaltmacro"
        )
        return f".macro {name} {definition}.endm\n{self.pick(self.calls[-1](), self.calls[-1](), alternate)}"

    def target_query(self) -> str:
        counts = self.pick(".amdgcn.next_free_vgpr", ".amdgcn.next_free_sgpr")
        numbers = [self.chance.randint(0, 120) for _ in range(3)]
        return self.pick(
            f".long {counts}, .amdgcn.gfx_generation_{self.pick('number', 'minor', 'stepping')}",
            f".set {counts}, {self.pick('0', '9')}",
            f".long alignto({numbers[0]}, 8), totalnumvgprs({numbers[1] % 3}, {numbers[2]}), or(1, {numbers[0]})",
            f"s_mov_b32 s0, extrasgprs({', '.join(str(number % 2) for number in numbers)})",
            f".long occupancy(10, 4, 256, {self.chance.randint(5, 10)}, 9, {numbers[0]}, {numbers[1]})",
            f".reloc ., R_AMDGPU_ABS32, {self.pick('extern', 'extern+4', '8')}\n.octa 0x123456789abcdef012",
        )
