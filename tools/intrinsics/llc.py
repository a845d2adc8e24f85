"""Compiles probes with one release's llc, many to a launch."""

import json
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

from tools.intrinsics.cache import remembered

#: The one system under which LLVM accepts both shaders and compute functions.
TRIPLE = "amdgcn-mesa-mesa3d"
#: That of HIP and OpenCL. A fence becomes other instructions under it.
HSA_TRIPLE = "amdgcn-amd-amdhsa"
_BATCH = 200
_CPU_SECONDS = 5  # ends a batch in which LLVM loops for ever

#: A probe's instructions, or LLVM's reason for refusing it.
Answer = list[str] | str


class Llc:
    def __init__(self, release: int, triple: str = TRIPLE) -> None:
        self.triple = triple
        self.program = f"llc-{release}"
        libraries = subprocess.check_output([f"llvm-config-{release}", "--libdir"], text=True).strip()
        self._library = f"{libraries}/libLLVM-{release}.so"
        #: Processors come in order of descent, so what the last one compiled is likely to compile again.
        self._likely: set[str] = set()

    def processors(self) -> set[str]:
        command = [self.program, f"-mtriple={self.triple}", "-mcpu=help"]
        listing = subprocess.run(command, input="", capture_output=True, text=True).stderr
        named = set(re.findall(r"Select the (\S+) processor", listing))
        # A release may name a processor that it refuses by default, as LLVM 19 does the generic ones.
        return {name for name in named if "-generic" not in name or self._compiles_for(name)}

    def _compiles_for(self, processor: str) -> bool:
        (answer,) = self._bisect(["define void @probe() { ret void }"], processor).values()
        return isinstance(answer, list)

    def compile(self, modules: list[str], processor: str) -> dict[str, Answer]:
        setting = f"{self.triple} {processor}"
        answers = remembered(self.program, setting, modules, lambda new: self._compile(new, processor))
        self._likely = {module for module, answer in answers.items() if isinstance(answer, list)}
        return answers

    def _compile(self, modules: list[str], processor: str) -> list[Answer]:
        answers = self._refusals([module for module in modules if module not in self._likely], processor)
        hopeful = [module for module in modules if module not in answers]
        for start in range(0, len(hopeful), _BATCH):
            batch = hopeful[start : start + _BATCH]
            try:
                answers |= self._launch(batch, processor)
            except subprocess.CalledProcessError:
                answers |= self._refusals(batch, processor)
                answers |= self._bisect([module for module in batch if module not in answers], processor)
        return [answers[module] for module in modules]

    def _refusals(self, modules: list[str], processor: str) -> dict[str, Answer]:
        command = [sys.executable, "-S", "-I", str(Path(__file__).with_name("screen.py"))]
        output = subprocess.check_output(
            [*command, self._library, self.triple, processor], input=json.dumps(modules).encode()
        )
        return {module: complaint for module, complaint in zip(modules, json.loads(output), strict=True) if complaint}

    def _bisect(self, modules: list[str], processor: str) -> dict[str, Answer]:
        try:
            return self._launch(modules, processor)
        except subprocess.CalledProcessError as failure:
            if half := len(modules) // 2:
                return self._bisect(modules[:half], processor) | self._bisect(modules[half:], processor)
            return {modules[0]: failure.stderr[:200] or "crashed"}

    def _launch(self, modules: list[str], processor: str) -> dict[str, Answer]:
        declarations: dict[str, str] = {}
        definitions = []
        for number, module in enumerate(modules):
            for line in module.replace("@probe(", f"@probe{number}(").splitlines():
                if line.startswith("declare "):
                    declarations[line[line.index("@") :].partition("(")[0]] = line
                else:
                    definitions.append(line)
        listing = subprocess.run(
            [self.program, f"-mtriple={self.triple}", f"-mcpu={processor}", "-asm-verbose=false"],
            input="\n".join([*declarations.values(), *definitions]),
            capture_output=True,
            text=True,
            check=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS)),
            env={"LLVM_DISABLE_SYMBOLIZATION": "1", "PATH": os.environ["PATH"]},  # symbolising a crash takes seconds
        ).stdout
        bodies = dict(re.findall(r"^probe(\d+):(.*?)^\.Lfunc_end", listing, re.M | re.S))
        return {
            module: [line.strip() for line in re.findall(r"^\t([a-z][^;\n]*)", bodies[str(number)], re.M)]
            for number, module in enumerate(modules)
        }
