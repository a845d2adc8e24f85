"""Finds the probes that would abort llc, at a fraction of the price of launching it for each.

LLVM ends the process at the first call that it cannot select. This loads llc's own library once and compiles each
module in a forked child. `python screen.py LIBRARY TRIPLE PROCESSOR` reads a JSON list of modules and prints a JSON
list that holds LLVM's complaint about each, or "" if it has none.
"""

import ctypes
import json
import os
import resource
import signal
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p

_DEFAULT_OPTIMISATION = 2
_ASSEMBLY_FILE = 0
_RETURN_STATUS = 2
# LLVM loops for ever on some calls that it cannot select. The others take a few milliseconds.
_CPU_SECONDS_PER_PROBE = 0.1


class Backend:
    def __init__(self, library: str, triple: str, processor: str) -> None:
        llvm = self.llvm = ctypes.CDLL(library)
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
            llvm[f"LLVMInitializeAMDGPU{part}"]()
        for maker in ("LLVMCreateTargetMachine", "LLVMContextCreate", "LLVMCreateMemoryBufferWithMemoryRangeCopy"):
            getattr(llvm, maker).restype = c_void_p
        self.triple, target = triple, c_void_p()
        llvm.LLVMGetTargetFromTriple(triple.encode(), byref(target), byref(c_char_p()))
        self.machine = c_void_p(
            llvm.LLVMCreateTargetMachine(target, triple.encode(), processor.encode(), b"", _DEFAULT_OPTIMISATION, 0, 0)
        )
        self.context = c_void_p(llvm.LLVMContextCreate())
        self.compile("define void @warm_up() { ret void }")  # children inherit the processor's tables

    def compile(self, source: str) -> str:
        llvm, text = self.llvm, f'target triple = "{self.triple}"\n{source}'.encode()
        buffer = c_void_p(llvm.LLVMCreateMemoryBufferWithMemoryRangeCopy(text, c_size_t(len(text)), b"probe"))
        module, message = c_void_p(), c_char_p()
        failed = (
            llvm.LLVMParseIRInContext(self.context, buffer, byref(module), byref(message))
            or llvm.LLVMVerifyModule(module, _RETURN_STATUS, byref(message))
            or llvm.LLVMTargetMachineEmitToMemoryBuffer(
                self.machine, module, _ASSEMBLY_FILE, byref(message), byref(c_void_p())
            )
        )
        return (message.value or b"failed").decode() if failed else ""

    def complaint(self, source: str) -> str:
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            os.dup2(writing, 2)
            signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS_PER_PROBE)
            os._exit(os.write(2, self.compile(source).encode()) > 0)
        os.close(writing)
        with open(reading) as errors:
            message = errors.read()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return (message[:200] or signal.strsignal(-status) or "") if status else ""


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    backend = Backend(*sys.argv[1:])
    json.dump([backend.complaint(source) for source in json.load(sys.stdin)], sys.stdout)
