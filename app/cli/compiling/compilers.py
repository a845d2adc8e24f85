"""Finds a compiler and makes it turn one source file into a code object."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from isa_db import RequestError

PROGRAMS = {".ll": "llc", ".hip": "clang", ".cu": "clang", ".cl": "clang"}

#: What HIP's headers would define. Without them, device code needs no ROCm.
_HIP_WORDS = {
    "__device__": "__attribute__((device))",
    "__global__": "__attribute__((global))",
    "__host__": "__attribute__((host))",
    "__shared__": "__attribute__((shared))",
    "__constant__": "__attribute__((constant))",
    "__forceinline__": "inline __attribute__((always_inline))",
    "__launch_bounds__(threads,...)": "__attribute__((amdgpu_flat_work_group_size(1,threads)))",
}


class Output(NamedTuple):
    command: list[str]
    #: None if the compiler failed.
    code_object: bytes | None
    messages: str


def _release(path: Path) -> int:
    if numbered := re.search(r"-(\d+)$", path.stem):
        return int(numbered[1])
    banner = subprocess.run([path, "--version"], capture_output=True, text=True, errors="replace").stdout
    return int(found[1]) if (found := re.search(r"version (\d+)", banner)) else 0


def find_compiler(program: str, given: str | None) -> str:
    """The one given, or else the newest on PATH: a bare `llc` is often years older than the `llc-22` beside it."""
    if given:
        if found := shutil.which(given):
            return found
        raise RequestError("no-compiler", f"cannot run {given}: there is no such program")
    names = {path.stem for folder in os.get_exec_path() for path in Path(folder).glob(f"{program}*")}
    paths = [shutil.which(name) for name in sorted(names) if re.fullmatch(rf"{program}(-\d+)?", name)]
    if not any(paths):
        package = "LLVM" if program == "llc" else "Clang"
        raise RequestError("no-compiler", f"there is no {program} on PATH: install {package}, or give --{program} PATH")
    return str(max((Path(path) for path in paths if path), key=_release))


def _llc_flags(source: str, target: str, flags: Sequence[str]) -> list[str]:
    # Mesa's is the one system under which LLVM takes kernels, shaders and the dispatch intrinsics alike.
    # The newer first word, such as amdgpu9.42, would tie the file to one processor, and LLVM 22 does not know it.
    declared = re.search(r'^\s*target triple = "amd(?:gcn|gpu[\w.]*)([^"]*)', source, re.M)
    triple = [f"-mtriple=amdgcn{declared[1] if declared else '-mesa-mesa3d'}"]
    return [*([] if any("-mtriple" in flag for flag in flags) else triple), f"-mcpu={target}", "-filetype=obj"]


def _hip_flags(source: str, target: str) -> list[str]:
    # -S stops the driver before it links and bundles, which would need lld; -emit-obj still gets machine code.
    flags = ["-xhip", f"--offload-arch={target}", "--cuda-device-only", "-O3", "-S", "-Xclang", "-emit-obj"]
    flags += ["-mllvm", "-amdgpu-internalize-symbols=false"]  # keeps the device functions that no kernel calls
    if not re.search(r'^\s*#\s*include\s*[<"]hip/', source, re.M):
        flags += ["-nogpuinc", "-nogpulib", "-include", "stdint.h", "-include", "stddef.h", "-Wno-macro-redefined"]
        flags += [f"-D{word}={meaning}" for word, meaning in _HIP_WORDS.items()]
    return flags


def run_compiler(compiler: str, file: Path, source: str, target: str, flags: Sequence[str]) -> Output:
    """`source` is the file's text. The user's flags come last, so that they win."""
    if chosen := next((flag for flag in flags if re.match(r"--?(mcpu|offload-arch|cuda-gpu-arch)\b", flag)), None):
        raise RequestError("target-flag", f"{chosen} would replace the target: choose processors with --target")
    match file.suffix.lower():
        case ".ll":
            own = _llc_flags(source, target, flags)
        case ".cl":
            own = ["-xcl", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-O3", "-c"]
        case _:
            own = _hip_flags(source, target)
    command = [compiler, *own, *flags, os.path.join(os.curdir, file) if str(file).startswith("-") else str(file)]
    is_ir = PROGRAMS[file.suffix.lower()] == "llc"  # which gets the text, since it cannot read a byte-order mark
    with tempfile.TemporaryDirectory(prefix="gfxlens-") as folder:
        made = Path(folder, "code.o")
        run = subprocess.run(
            [*command[:-1], "-" if is_ir else command[-1], "-o", made],
            input=source if is_ir else "",
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            # An instruction that a processor lacks is a crash to LLVM, and its report would bury the cause.
            env=os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1", "CLANG_CRASH_DIAGNOSTICS_DIR": folder},
        )
        messages = run.stderr.partition("PLEASE submit a bug report")[0].strip().replace("<stdin>", str(file))
        messages = messages.encode(errors="replace").decode()
        if run.returncode == 0 and made.exists():
            return Output(command, made.read_bytes(), messages)
    return Output(command, None, messages or f"it wrote no code, and ended with status {run.returncode}")
