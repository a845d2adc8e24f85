"""Compares the library with LLVM 22 on generated instructions, in every mode of each target."""

import argparse
import random
import sys

from isa_db.targets import processors
from tools.conformance.judge import compare, modes_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="processors; by default all")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--count", type=int, default=5000, help="valid instructions for each target and mode")
    options = parser.parse_args()
    failures = 0
    for target in options.targets or [processor.name for processor in processors()]:
        for mode in modes_of(target):
            score = compare(mode, options.count, options.seed)
            failures += not score.passed
            print("ok  " if score.passed else "FAIL", mode, score, flush=True)
    print(f"seed {options.seed}: {failures} modes fail")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
