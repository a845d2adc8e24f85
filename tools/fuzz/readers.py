"""Fuzzes a reader with atheris: python -m tools.fuzz.readers code|source|objects CORPUS_FOLDER [libFuzzer flags]."""

import importlib
import sys


def main() -> None:
    atheris = importlib.import_module("atheris")  # not a dependency of the project: install it to fuzz
    with atheris.instrument_imports(include=["isa_db"]):
        from tools.fuzz import checks

    targets = {
        "code": lambda data: checks.check_code(data.decode(errors="replace")),
        "source": lambda data: checks.check_source(data.decode(errors="replace")),
        "objects": checks.check_objects,
    }
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(__doc__)
    atheris.Setup([sys.argv[0], *sys.argv[2:]], targets[sys.argv[1]])
    atheris.Fuzz()


if __name__ == "__main__":
    main()
