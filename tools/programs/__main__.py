"""python -m tools.programs [--seed N] [--count N]: the status is 1 if a program differs. --show prints one."""

import argparse
import random
import sys

from tools.programs.compare import difference, llvm_contents
from tools.programs.generator import Generator

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="of the first program")
parser.add_argument("--count", type=int, default=200)
parser.add_argument("--show", action="store_true")
arguments = parser.parse_args()
compared = failed = 0
for seed in range(arguments.seed, arguments.seed + (1 if arguments.show else arguments.count)):
    generator = Generator(seed)
    source, target = generator.program(), generator.target
    expected = llvm_contents(source, target)
    if arguments.show:
        print(f"; {target}\n{source}{expected if isinstance(expected, str) else ''}")
    if not isinstance(expected, str):
        compared += 1
        if problem := difference(source, target, expected):
            failed += 1
            print(f"seed {seed} on {target}: {problem}")
print(f"from seed {arguments.seed}, llvm-mc accepts {compared} programs, of which {failed} differ")
sys.exit(bool(failed or not compared))
