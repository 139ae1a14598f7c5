#!/usr/bin/env python3
"""How fast does a loop from a language whose only number is a double run through hone -O2, against LLVM's -O2?

`infer-repr` proves that its values are whole, and computes them in integers. The same llc generates the code for both.
"""

import argparse
import tempfile
from pathlib import Path

from common import HONE, LLVM, Command, Result, execute, finish, must, opt_arguments, require_hone

SOURCE = Path(__file__).with_suffix(".ll")


def best_run(optimizer: Command, runs: int, scratch: Path) -> Result:
    optimized = scratch / "optimized.ll"
    must([*optimizer, *opt_arguments(SOURCE, optimized, "-O2")])
    return min((execute(optimized, scratch, llc_flags=["-O2"]) for _ in range(runs)), key=lambda result: result.cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--min-speedup", type=float, default=1)
    arguments = parser.parse_args()
    require_hone()
    with tempfile.TemporaryDirectory() as folder:
        ours = best_run([HONE, "opt"], arguments.runs, Path(folder))
        theirs = best_run([LLVM / "opt"], arguments.runs, Path(folder))
    if ours.code or theirs.code or ours.out != theirs.out:
        finish(False, f"the programs disagree: {ours.out!r} and {theirs.out!r}")
    speedup = theirs.cpu / ours.cpu
    finish(speedup >= arguments.min_speedup, f"{speedup:.1f}x as fast: {ours.cpu:.3f} s against {theirs.cpu:.3f} s")


if __name__ == "__main__":
    main()
