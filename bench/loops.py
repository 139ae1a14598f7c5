#!/usr/bin/env python3
"""Time loop kernels after hone's -O2 and after LLVM's, at SSE2 and at AVX2. LLVM generates the code for both."""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean

from common import FRONT_END, HONE, LLVM, OBJECT, Command, Failed, must, require_hone

BENCH = Path(__file__).parent
MACHINES = {"sse2": "x86-64", "avx2": "x86-64-v3"}


def build(optimizer: Command, module: Path, program: Path) -> Path:
    optimized, obj = program.with_suffix(".ll"), program.with_suffix(".o")
    must([*optimizer, "-O2", "-S", module, "-o", optimized])
    must([LLVM / "llc", "-O2", "--align-all-functions=6", *OBJECT, optimized, "-o", obj])
    must(["cc", obj, "-o", program, "-lm"])
    return program


def time_ratio(ours: Path, theirs: Path, kernel: str, args: argparse.Namespace) -> float:
    pairs = [[must([program, kernel, str(args.scale)]) for program in (ours, theirs)] for _ in range(args.runs)]
    if pairs[0][0].out != pairs[0][1].out:
        raise Failed(f"{kernel} gives a different result")
    return min(pair[0].cpu for pair in pairs) / min(pair[1].cpu for pair in pairs)


def measure(machine: str, folder: Path, args: argparse.Namespace) -> dict[str, float]:
    module = folder / f"{machine}.ll"
    flags = [f"-march={MACHINES[machine]}", "-fno-math-errno", f"-I{BENCH / 'corpus'}"]
    must([LLVM / "clang", *FRONT_END, *flags, args.source, "-o", module])
    ours = build([HONE, "opt"], module, folder / f"{machine}-hone")
    theirs = build([LLVM / "opt"], module, folder / f"{machine}-llvm")
    kernels = args.only or [line.split()[0] for line in must([theirs, "1"]).out.splitlines()]
    return {kernel: time_ratio(ours, theirs, kernel, args) for kernel in kernels}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=BENCH / "loops/kernels.c", help="takes [KERNEL] SCALE")
    parser.add_argument("--machines", nargs="+", choices=MACHINES, default=list(MACHINES))
    parser.add_argument("--only", nargs="+", metavar="KERNEL")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the modules and programs")
    args = parser.parse_args()
    require_hone()
    with tempfile.TemporaryDirectory() as scratch:
        columns = [measure(machine, args.keep or Path(scratch), args) for machine in args.machines]
    print(f"{'hone / LLVM':14}" + "".join(f"{machine:>7}" for machine in args.machines))
    for kernel in columns[0]:
        print(f"{kernel:14}" + "".join(f"{column[kernel]:7.2f}" for column in columns))
    print(f"{'geometric mean':14}" + "".join(f"{geometric_mean(column.values()):7.2f}" for column in columns))


if __name__ == "__main__":
    main()
