"""python -m tools.kernels [TARGET...]: the status is 1 if a suite falls short on a target."""

import argparse
import random
import sys
from collections import Counter

from tools.kernels.judge import BARS, outcomes

TARGETS = ["gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS)
    parser.add_argument("--count", type=int, default=300, help="kernels for each target")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--show", type=int, default=5, help="failing examples for each suite")
    arguments = parser.parse_args()
    verdicts = []
    for target in arguments.targets:
        found = outcomes(target, arguments.count, arguments.seed)
        total = Counter(suite for suite, _, _ in found)
        wrong = {suite: [f"{case}: {fault}" for its, case, fault in found if fault and its == suite] for suite in BARS}
        verdicts.append(bool(found) and all(len(wrong[it]) <= total[it] * (1 - BARS[it]) for it in total))
        scores = "  ".join(f"{it} {total[it] - len(wrong[it])}/{total[it]}" for it in BARS if total[it])
        print(f"{'ok  ' if verdicts[-1] else 'FAIL'} {target:8} {scores}", flush=True)
        for suite, faults in wrong.items():
            for fault in faults[: arguments.show]:
                print(f"    {suite}: {fault}")
    print(f"seed {arguments.seed}: {sum(verdicts)} of {len(verdicts)} targets pass")
    return int(not all(verdicts))


sys.exit(main())
