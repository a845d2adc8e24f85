"""python -m tools.load TRIAL [SIZE] prints what it finds. The exit status is 1 if a line is marked FAILED."""

import argparse
import importlib
import sys

TRIALS = ("limits", "growth", "stalls", "loop", "memory", "peak", "replicas", "mixed")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("size", nargs="?", type=int, help="requests for memory; seconds for peak, replicas and mixed")
    arguments = parser.parse_args()
    trial, failed = importlib.import_module(f"tools.load.{arguments.trial}"), False
    for line, passed in trial.run(arguments.size) if arguments.size else trial.run():
        print(line if passed else f"{line} FAILED", flush=True)
        failed |= not passed
    return failed


if __name__ == "__main__":
    sys.exit(main())
