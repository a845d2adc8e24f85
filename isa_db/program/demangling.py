"""Symbols' names as their authors wrote them.

A mangled name may refer back to its own parts. Each such reference can double the result, so 300 characters can stand
for gigabytes. The demangler has no limit and cannot be interrupted, so a name with more than a few references goes to
a child process, which the system ends if it takes too long.
"""

import atexit
import contextlib
import functools
import marshal
import os
import re
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

#: The demangler recurses once for each level of nesting, and a level can take a single character.
_LONGEST_MANGLED, _LONGEST_DEMANGLED = 4096, 16384
#: A substitution such as S3_, or a template parameter such as T_.
_REFERENCE = re.compile(r"[ST][0-9A-Z]*_")
_MOST_HARMLESS_REFERENCES = 4
#: Starts a pack of template arguments. One reference to it can be expanded once for each of them.
_PACK = "J"
#: Of processor time for one name. The longest result that is wanted takes a hundredth of this.
_SECONDS = 0.03

_CHILD = f"""
import faulthandler, marshal, signal, sys
sys.path.append(sys.argv[1])
import pycxxfilt
while True:
    name = marshal.load(sys.stdin.buffer)
    if sys.platform == "win32":  # it has no timer of processor time
        faulthandler.dump_traceback_later(1, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, {_SECONDS})
    try:
        result = pycxxfilt.demangle(name)
    except ValueError:
        result = None
    marshal.dump(result and result[:{_LONGEST_DEMANGLED + 1}], sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


def demangled(name: str) -> str:
    """The name itself, if it is not mangled. Bare types such as `f` are left alone: they are good names for kernels."""
    return _demangled(name) if name.startswith("_Z") and len(name) <= _LONGEST_MANGLED else name


@functools.lru_cache(maxsize=256)
def _demangled(name: str) -> str:
    import pycxxfilt

    references, result = len(_REFERENCE.findall(name)), None
    if references > (0 if _PACK in name else _MOST_HARMLESS_REFERENCES):
        result = _child_of(os.getpid(), os.path.dirname(pycxxfilt.__path__[0])).demangle(name)
    else:
        with contextlib.suppress(ValueError):
            result = pycxxfilt.demangle(name)
    return result if result and len(result) <= _LONGEST_DEMANGLED else name


class _Demangler:
    """The child process. It starts when it is needed, and ends with its input."""

    def __init__(self, packages: str) -> None:
        self._command = [sys.executable, "-I", "-S", "-c", _CHILD, packages]
        self._process: Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def demangle(self, name: str) -> str | None:
        from subprocess import DEVNULL, PIPE, Popen

        with self._lock:
            if not self._process or self._process.poll() is not None:
                self._stop()
                self._process = Popen(self._command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            assert self._process.stdin and self._process.stdout
            try:
                marshal.dump(name, self._process.stdin)
                self._process.stdin.flush()
                result: str | None = marshal.load(self._process.stdout)
                return result
            except (EOFError, BrokenPipeError):
                self._stop()
                return None
            except BaseException:  # such as Ctrl-C, after which this name's answer would be taken for the next one's
                self._stop()
                raise

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(BrokenPipeError), process:
                process.kill()


@functools.cache
def _child_of(_pid: int, packages: str) -> _Demangler:
    """A fork must not share its parent's."""
    return _Demangler(packages)
