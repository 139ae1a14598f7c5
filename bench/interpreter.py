#!/usr/bin/env python3
"""Is the interpreter right on csmith programs, and how fast is it against `lli -force-interpreter`?"""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean

from common import HONE, LLVM, finish, in_parallel, must, require_hone, run

KERNELS = Path(__file__).with_name("interpreter-kernels.c")
KERNEL_NAMES = ["sieve", "calls", "matrix", "sort", "hash"]


def speed_up(name: str, level: str, scratch: Path) -> float:
    module = scratch / "kernel.bc"
    # lli cannot interpret most intrinsics, so the most that is done is to put values in registers.
    front_end = ["-Xclang", "-disable-O0-optnone", "-ffp-contract=off", "-c", "-emit-llvm", f"-DKERNEL={name}"]
    must([LLVM / "clang", *front_end, KERNELS, "-o", module])
    must([LLVM / "opt", f"-passes={level}", module, "-o", module])
    theirs, ours = must([LLVM / "lli", "-force-interpreter", module]), must([HONE, "run", "--interpret", module])
    if ours.out != theirs.out:
        finish(False, f"{name} prints {ours.out!r}, but under lli {theirs.out!r}")
    print(f"{name:8}{level:10}{theirs.cpu:7.2f} s{ours.cpu:7.2f} s{theirs.cpu / ours.cpu:7.1f}x")
    return theirs.cpu / ours.cpu


def agrees_with_native(seed: int) -> bool | None:
    """None for a program that runs too long to be interpreted."""
    with tempfile.TemporaryDirectory() as scratch:
        source, module, native = (Path(scratch, name) for name in ("random.c", "module.bc", "native"))
        must(["env", "-C", scratch, "csmith", "--seed", str(seed), "-o", source])
        must([LLVM / "clang", "-w", "-I/usr/include/csmith", "-c", "-emit-llvm", source, "-o", module])
        must([LLVM / "clang", module, "-o", native])
        expected = run([native], timeout=1)
        if expected.code != 0:
            return None
        # csmith takes the addresses of members of packed structs.
        got = run([HONE, "run", "--interpret", "--allow-misaligned", module], timeout=600)
    if (got.code, got.out) != (0, expected.out):
        print(f"csmith seed {seed}: exit {got.code}: {got.err[:300]}")
    return (got.code, got.out) == (0, expected.out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--csmith", type=int, nargs=2, default=(1, 350), metavar=("FIRST", "COUNT"))
    parser.add_argument("--min-speed-up", type=float, default=3)
    args = parser.parse_args()
    require_hone()

    print(f"{'':18}{'lli':>9}{'hone':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        ratios = [speed_up(name, level, Path(scratch)) for name in KERNEL_NAMES for level in ("verify", "mem2reg")]
    results = in_parallel(agrees_with_native, range(args.csmith[0], sum(args.csmith)))
    right, wrong, mean = results.count(True), results.count(False), geometric_mean(ratios)
    finish(not wrong and mean >= args.min_speed_up, f"{mean:.1f}x as fast; csmith: {right} right, {wrong} wrong")


if __name__ == "__main__":
    main()
