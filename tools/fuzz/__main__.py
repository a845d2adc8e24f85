"""Fuzzes with atheris: python -m tools.fuzz CHECK CORPUS_FOLDER [libFuzzer flags]. The folder is made and seeded."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path


def _on_text(check: Callable[[str], None]) -> Callable[[bytes], None]:
    return lambda data: check(data.decode(errors="replace"))


def main() -> None:
    atheris = importlib.import_module("atheris")  # not a dependency of the project: install it to fuzz
    with atheris.instrument_imports(include=["isa_db", "app"]):
        # These are imported on first use, which would be too late.
        for late in ("assembly", "causes", "decoding", "encoding", "meanings"):
            importlib.import_module(f"isa_db.explain.{late}")
        from tools.fuzz import checks, requests, seeds

    targets = {
        "statement": _on_text(requests.check_statement),
        "program": _on_text(requests.check_program),
        "machine-code": requests.check_machine_code,
        "permalink": requests.check_permalink,
        "code": _on_text(checks.check_code),
        "source": _on_text(checks.check_source),
        "objects": checks.check_objects,
    }
    if len(sys.argv) < 3 or sys.argv[1] not in targets:
        sys.exit(f"{__doc__}\nThe checks are {', '.join(targets)}.")
    (corpus := Path(sys.argv[2])).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds.seeds(sys.argv[1])):
        (corpus / f"seed-{number}").write_bytes(seed)
    atheris.Setup([sys.argv[0], *sys.argv[2:]], targets[sys.argv[1]])
    atheris.Fuzz()


if __name__ == "__main__":
    main()
