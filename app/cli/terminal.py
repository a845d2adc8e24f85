"""Writing to a terminal, which users' text and symbol names must not steer."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

#: Seconds of work after which a terminal shows that it goes on.
_PATIENCE = 1.0


def printable(text: str) -> str:
    if text.replace("\t", "").isprintable():
        return text
    return "".join(it if it.isprintable() or it == "\t" else ascii(it)[1:-1] for it in text)


def write_lines(lines: Iterable[str], stream: TextIO) -> None:
    stream.writelines(f"{printable(line)}\n" for line in lines)


def quoted(line: str, column: int, end_column: int) -> list[str]:
    """The line, and under it a mark from one column up to the other."""

    def shown(text: str) -> str:
        return printable(text).expandtabs()

    start, end = (len(shown(line[: edge - 1].ljust(edge - 1))) for edge in (column, end_column))
    return [shown(line), " " * start + "^".ljust(end - start, "~")]


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with each amount of bytes done. The bar appears after a second."""
    # Output that scrolls by shows the progress by itself, and would tear the bar.
    if not sys.stderr.isatty() or sys.stdout.isatty() or total < 1 << 20:
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit="B", unit_scale=True, delay=_PATIENCE, leave=False) as bar:
        yield bar.update


@contextmanager
def waiting(work: str) -> Iterator[None]:
    """For one long call that cannot say how far it is: after a second, a terminal shows the time that it has taken."""
    if not sys.stderr.isatty():
        yield
        return
    import threading

    done = threading.Event()

    def tick() -> None:
        if done.wait(_PATIENCE):
            return
        from tqdm import tqdm

        with tqdm(desc=printable(work), bar_format="{desc}: {elapsed}", leave=False) as clock:
            while not done.wait(_PATIENCE):
                clock.refresh()

    (ticker := threading.Thread(target=tick)).start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
