"""Fuzzes with atheris: python -m tools.fuzz CHECK CORPUS_FOLDER [libFuzzer flags]. The folder is made and seeded."""

import importlib
import pkgutil
import sys
from pathlib import Path


def main() -> None:
    atheris = importlib.import_module("atheris")  # not a dependency of the project: install it to fuzz
    with atheris.instrument_imports(include=["isa_db", "app"]):
        # Most are imported on first use, which would be too late.
        for module in pkgutil.walk_packages(importlib.import_module("isa_db").__path__, "isa_db."):
            if not module.name.startswith("isa_db.store."):
                importlib.import_module(module.name)
        from tools.fuzz import checks, requests, seeds

    targets = requests.CHECKS | {
        "code": requests.on_text(checks.check_code),
        "source": requests.on_text(checks.check_source),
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
