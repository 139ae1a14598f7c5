#!/usr/bin/env python3
"""How fast does hone read, verify and write a module, against `opt`, when neither runs a pass?

The module is sqlite, with and without debug info, as text and as bitcode.
Each time is the least CPU time of a few runs.
"""

import argparse
import tempfile
from pathlib import Path

from common import HONE, LLVM, Failed, finish, must, opt_arguments, require_hone


def measure(bitcode: Path, suffix: str, runs: int, scratch: Path) -> tuple[float, float]:
    """Returns hone's and LLVM's CPU seconds."""
    module, output = scratch / f"input{suffix}", scratch / f"output{suffix}"
    must([LLVM / "opt", *opt_arguments(bitcode, module)])
    arguments = opt_arguments(module, output)
    theirs = min(must([LLVM / "opt", *arguments]).cpu for _ in range(runs))
    ours = min(must([HONE, "opt", *arguments]).cpu for _ in range(runs))
    must([LLVM / "opt", "-disable-output", output])
    return ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make-corpus filled")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--min-speedup", type=float, default=0, help="for each of the four")
    args = parser.parse_args()
    require_hone()

    speedups, failed = [], 0
    print(f"{'input':22} {'hone':>8} {'LLVM':>8} {'speed-up':>9}")
    for file, detail in (("module.bc", ""), ("module-g.bc", ", debug info")):
        for suffix, form in ((".ll", "text"), (".bc", "bitcode")):
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    ours, theirs = measure(args.corpus / "sqlite" / file, suffix, args.runs, Path(scratch))
                    speedups.append(theirs / ours)
                    print(f"{form + detail:22} {ours:7.3f}s {theirs:7.3f}s {speedups[-1]:8.1f}x", flush=True)
                except Failed as error:
                    print(f"{form + detail:22} FAILED: {error}", flush=True)
                    failed += 1
    slowest = min(speedups, default=0)
    finish(not failed and slowest >= args.min_speedup, f"{failed} failed; at least {slowest:.1f}x as fast")


if __name__ == "__main__":
    main()
