"""Seeded streams of requests, made from the test vectors with their registers and bits changed."""

import random
import re
from collections.abc import Iterator

from app.permalinks import pack
from isa_db.targets import processors
from tools import vectors
from tools.load.calls import Call, query, raw, text

_REGISTER = re.compile(r"\b([sv])\d+\b")
_COMMON = ("s_mov_b32 s{}, {}", "v_mov_b32 v{}, {}", "v_add_f32 v{}, {}, v1", "v_and_b32 v{}, {}, v2")
#: What the metadata must say of each kernel, besides its names.
KERNEL_KEYS = (
    ".kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 0, .sgpr_count: 8, .vgpr_count: 4,"
    " .private_segment_fixed_size: 0, .wavefront_size: 32, .max_flat_workgroup_size: 256"
)


class Traffic:
    def __init__(self, seed: int = 0) -> None:
        self.random = random.Random(seed)
        self._vectors = {generation: list(vectors.read(generation)) for generation in vectors.generations()}
        self._generations = {processor.name: processor.generation for processor in processors()}
        self._targets = list(self._generations)
        self._relatives = {
            it: [name for name in self._targets if self._generations[name] == it] for it in self._vectors
        }

    def target(self) -> str:
        return self.random.choice(self._targets)

    def _vector(self, target: str) -> vectors.Vector:
        return self.random.choice(self._vectors[self._generations[target]])

    def line(self, target: str) -> str:
        return _REGISTER.sub(lambda found: f"{found[1]}{self.random.randrange(100)}", self._vector(target).text)

    def code(self, target: str) -> bytes:
        code = bytearray(self._vector(target).code)
        code[-4] = self.random.randrange(256)
        return bytes(code)

    def program(self, target: str, lines: int) -> str:
        return "".join(f"{self.line(target)}\n" for _ in range(lines))

    def single(self) -> Call:
        """One instruction, on a target of its generation and on any other."""
        targets = [self.target(), self.target()]
        if self.random.random() < 0.5:
            return query("/encode", source=self.line(targets[0]), target=targets)
        return query("/decode", data=self.code(targets[0]).hex(" "), target=targets)

    def common(self) -> Call:
        """An everyday instruction with a random constant, on any two targets of a generation."""
        first = self.target()
        targets = [first, self.random.choice(self._relatives[self._generations[first]])]
        register, constant = self.random.randrange(100), self.random.getrandbits(32)
        if self.random.random() < 0.5:
            return query("/encode", source=self.random.choice(_COMMON).format(register, hex(constant)), target=targets)
        return query("/decode", data=f"{0x7E0002FF | register << 17:08x} {constant:08x}", target=targets)  # v_mov_b32

    def permalink(self) -> Call:
        target = self.target()
        match self.random.randrange(4):
            case 0:
                return query("/", z=pack(self.program(target, 30).encode()), target=target)
            case 1:
                code = b"".join(self.code(target) for _ in range(100))
                return query("/listing", code=pack(code), target=target, row=50)
            case _:
                return query("/", q=self.line(target), target=[target, self.target()])

    def page(self) -> Call:
        target = self.target()
        line = self.line(target)
        name = line.split()[0]
        return self.random.choice(
            [
                query("/", q=line, target=[target, self.target()]),
                query("/", q=self.code(target).hex(" "), target=[target, self.target()]),
                query("/explorer/strip", q=line),
                query("/explorer/mnemonics.json", typed=name[:6], target=target),
                query("/encode", source=line, target="all"),
                query("/instructions", q=name[:-2].replace("_", " "), target=target),
                query(f"/instructions/{name}", target=target),
                query("/intrinsics", q=name.split("_")[-1]),
                Call(f"/targets/{target}"),
                Call(f"/compare/{target}/{self.target()}"),
            ]
        )

    def job(self) -> Call:
        target = self.target()
        match self.random.randrange(20):
            case 0:
                return text(f"/encode?target={target}", self.program(target, 10_000))
            case 1 | 2 | 3:
                return raw(f"/decode?target={target}", self.random.randbytes(1000))
            case 4 | 5 | 6:
                return text(f"/listing/port.json?target={target}&to={self.target()}", self.program(target, 50))
            case 7 | 8:
                return Call("/encode", self.random.randbytes(100), "application/json")
            case _:
                return text(f"/encode?target={target}", self.program(target, 200))

    def mixed(self) -> Iterator[Call]:
        while True:
            yield self.random.choices([self.single, self.page, self.permalink, self.job], [70, 20, 7, 3])[0]()
