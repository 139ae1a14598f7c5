#!/usr/bin/env python3
"""Take one s_waitcnt or s_nop at a time out of llc's code: does the emulator notice?

Only instructions that the launch reaches are counted. One that survives is not needed on the paths that ran.
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from common import LLVM, finish, must, require_hone
from gpu_common import CPUS, link, run_kernel
from gpu_kernels import optimized
from gpu_launches import Launch, launch_for


def outcome(lines: list[str], cpu: str, launch: Launch, scratch: Path) -> str:
    """The emulator's complaint, if any."""
    flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-filetype=obj"]
    must([LLVM / "llvm-mc", *flags, "-o", scratch / "mutant.o"], stdin="\n".join(lines))
    return run_kernel([link(scratch / "mutant.o")], launch, scratch / "buffer").err


def try_mutants(assembly: str, cpu: str, launch: Launch, most: int, scratch: Path) -> Counter[tuple[str, bool]]:
    """Counts by opcode, and by whether the mutant was caught."""
    lines, tally = assembly.splitlines(), Counter[tuple[str, bool]]()
    for opcode, complaint in (("s_waitcnt", "missing s_waitcnt"), ("s_nop", "hazard")):
        places = [i for i, line in enumerate(lines) if re.match(rf"\s+{opcode}\b", line)]
        for i in random.Random(len(lines)).sample(places, min(most, len(places))):
            if complaint in outcome(lines[:i] + lines[i + 1 :], cpu, launch, scratch):
                tally[opcode, True] += 1
            elif "traps" in outcome([*lines[:i], "s_trap 2", *lines[i:]], cpu, launch, scratch):
                tally[opcode, False] += 1
                print(
                    f"{cpu} survives:", " | ".join(" ".join(line.split()) for line in lines[i - 1 : i + 2]), flush=True
                )
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, metavar="DIR", help="the folder that bench/gpu/make-kernels filled")
    parser.add_argument("names", nargs="*", help="parts of file names; all by default")
    parser.add_argument("--most", type=int, default=2, help="mutants of each opcode in a kernel")
    args = parser.parse_intermixed_args()
    require_hone()
    modules = sorted(args.kernels.absolute().glob("*.ll"))
    tally = Counter[tuple[str, bool]]()
    with tempfile.TemporaryDirectory() as scratch:
        for i, module in enumerate(modules):
            if not args.names or any(name in module.stem for name in args.names):
                cpu = CPUS[i % len(CPUS)]
                assembly = must([LLVM / "llc", "-O2", f"-mcpu={cpu}", optimized(module, cpu), "-o", "-"]).out
                tally += try_mutants(assembly, cpu, launch_for(module.stem), args.most, Path(scratch))
    figures = [
        f"{tally[name, True]} of {tally[name, True] + tally[name, False]} {name}" for name in ("s_waitcnt", "s_nop")
    ]
    finish(tally["s_waitcnt", True] > 0, "caught: " + ", ".join(figures))


if __name__ == "__main__":
    main()
