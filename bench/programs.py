#!/usr/bin/env python3
"""Build real programs with hone and with LLVM: are they right, and what did each side cost?

Stage opt measures `hone opt -O2` against `opt -O2`, with llc behind both. Stage llc measures `hone llc` against
llc, both on LLVM's optimized module. Stage all measures `hone compile` against `clang -O2 -c`.
Times are CPU seconds over all threads, so threads earn nothing here. --min-speedup applies both to the
geometric mean and to total time. The output must be the same bytes with -j 1 and -j 8.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import geometric_mean

from common import (
    LLVM,
    OBJECT,
    STAGES,
    Command,
    Failed,
    Result,
    clang_command,
    finish,
    must,
    opt_arguments,
    require_hone,
    stage_command,
    weighed,
)

LONGEST_COMPILE = 900  # seconds


def generate_code(module: Path, obj: Path) -> Result:
    return must([LLVM / "llc", "-O2", *OBJECT, module, "-o", obj], LONGEST_COMPILE)


def compile_with_llvm(module: Path, obj: Path, stage: str, reuse: bool) -> tuple[float, float]:
    """Returns the CPU seconds and peak MB that the stage costs LLVM. The optimized module lies beside the object."""
    optimized, record = obj.with_suffix(module.suffix), obj.with_suffix(".costs")
    if not (reuse and record.exists()):
        if stage == "all":
            costs = {"all": must(clang_command(module, obj), LONGEST_COMPILE)}
        else:
            opt = must([LLVM / "opt", *opt_arguments(module, optimized, "-O2")], LONGEST_COMPILE)
            costs = {"opt": opt, "llc": generate_code(optimized, obj)}
        record.write_text(json.dumps({name: (cost.cpu, cost.peak_mb) for name, cost in costs.items()}))
    cpu, peak = json.loads(record.read_text())[stage]
    return cpu, peak


def code_bytes(obj: Path) -> int:
    rows = (line.split() for line in must([LLVM / "llvm-size", "-A", obj]).out.splitlines())
    return sum(int(row[1]) for row in rows if row and row[0].startswith(".text"))


def reproducibly(command: Command) -> Result:
    cost, output = weighed(command), Path(command[-1])
    first = output.read_bytes()
    for threads in ("1", "8"):
        must([*command, "-j", threads])
        if output.read_bytes() != first:
            raise Failed(f"other bytes with -j {threads}")
    return cost


def measure(program: Path, args: argparse.Namespace, scratch: Path) -> tuple[list[float], float, float]:
    """Returns speed-up, then run time, code size and peak memory as hone over LLVM; and both sides' CPU seconds."""
    suffix = "ll" if args.text else "bc"
    module = program / f"module.{suffix}"
    ours, theirs = scratch / "hone.o", program / f"llvm-{'all' if args.stage == 'all' else 'opt'}-{suffix}.o"
    llvm_cpu, llvm_peak = compile_with_llvm(module, theirs, args.stage, args.reuse)
    command = stage_command(args.stage, theirs.with_suffix(module.suffix) if args.stage == "llc" else module, scratch)
    cost = reproducibly(command)
    if args.stage == "opt":
        generate_code(Path(command[-1]), ours)
    times: dict[Path, list[float]] = {scratch / "hone.exe": [], scratch / "llvm.exe": []}
    for obj, exe in zip((ours, theirs), times, strict=True):
        must([program / "link", obj, exe])
    expected = (program / "expected").read_text("latin-1")
    for _ in range(args.runs):
        for exe, samples in times.items():
            result = must([program / "run", exe])
            if result.out != expected:
                raise Failed(f"wrong output from {exe.name}")
            samples.append(result.cpu)
    hone_run, llvm_run = (min(samples) for samples in times.values())
    ratios = [llvm_cpu / cost.cpu, hone_run / llvm_run, code_bytes(ours) / code_bytes(theirs), cost.peak_mb / llvm_peak]
    return ratios, llvm_cpu, cost.cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make-corpus filled")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--stage", choices=STAGES, default="opt")
    parser.add_argument("--text", action="store_true", help="use .ll on both sides, not bitcode")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--reuse", action="store_true", help="keep LLVM's last build; not for published figures")
    parser.add_argument("--min-speedup", type=float, default=0)
    for limit in ("--max-run", "--max-worst-run", "--max-size", "--max-memory"):
        parser.add_argument(limit, type=float, default=float("inf"), help="hone over LLVM")
    args = parser.parse_intermixed_args()
    require_hone()

    programs = [p.parent for p in sorted(args.corpus.absolute().glob("*/expected"))]
    programs = [p for p in programs if not args.names or p.name in args.names]
    results = []
    print(f"{'program':14} {'compiles':>9} {'run time':>9} {'code size':>9} {'memory':>9}")
    for program in programs:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                results.append(measure(program, args, Path(scratch)))
                print(f"{program.name:14}", *(f"{ratio:8.2f}x" for ratio in results[-1][0]), flush=True)
            except Failed as error:
                print(f"{program.name:14} FAILED: {error}", flush=True)
    if not results:
        finish(False, f"0 of {len(programs)} programs right")
    rows, llvm_cpu, hone_cpu = zip(*results, strict=True)
    overall = sum(llvm_cpu) / sum(hone_cpu)
    speedup, run_time, size, memory = (geometric_mean(column) for column in zip(*rows, strict=True))
    worst = max(row[1] for row in rows)
    fast = min(speedup, overall) >= args.min_speedup and run_time <= args.max_run and worst <= args.max_worst_run
    small = size <= args.max_size and memory <= args.max_memory
    finish(
        len(rows) == len(programs) and fast and small,
        f"{len(rows)} of {len(programs)} right; compiles {speedup:.1f}x as fast ({overall:.1f}x by total time); "
        f"run time {run_time:.3f}x (worst {worst:.2f}x); code {size:.2f}x; memory {memory:.2f}x",
    )


if __name__ == "__main__":
    main()
