#!/usr/bin/env python3
"""Compile real GPU kernels with `hone llc` and with `llc`: what does each cost, and how large and hungry is its code?

Both get the IR that `opt -O2` makes. Times are CPU seconds of the whole process.
Nothing is run: gpu_kernels.py does that.
"""

import argparse
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from common import HONE, LLVM, Command, Failed, finish, must, require_hone
from gpu_common import CPUS
from gpu_kernels import optimized


@dataclass
class Cost:
    seconds: float
    instructions: int
    vgprs: int
    waves: int
    scratch: int


def waves_that_fit(cpu: str, vgprs: int, sgprs: int) -> int:
    most, total, granule = (8, 512, 8) if cpu in ("gfx90a", "gfx942") else (10, 256, 4)
    by_sgprs = 10 - sum(sgprs > limit for limit in (80, 88, 100))
    return min(most, by_sgprs, total // granule // -(-max(vgprs, 1) // granule))


def count_instructions(obj: Path) -> int:
    """Without the padding between functions."""
    listing = must([LLVM / "llvm-objdump", "-d", obj]).out
    return len(
        re.findall(r"^\t\w", re.sub(r"(^\ts_nop .*\n)+(?!\t)(?=\n|\Z)", "", listing, flags=re.MULTILINE), re.MULTILINE)
    )


def measure(tool: Command, module: Path, cpu: str, obj: Path) -> Cost:
    seconds = must([*tool, "-O2", f"-mcpu={cpu}", "-filetype=obj", module, "-o", obj], timeout=900).cpu
    notes = must([LLVM / "llvm-readelf", "--notes", obj]).out
    fields = {name: int(value) for name, value in re.findall(r"\.(\w+): +(\d+)$", notes, re.MULTILINE)}
    waves = waves_that_fit(cpu, fields["vgpr_count"], fields["sgpr_count"])
    return Cost(seconds, count_instructions(obj), fields["vgpr_count"], waves, fields["private_segment_fixed_size"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, metavar="DIR", help="the folder that bench/gpu/make-kernels filled")
    parser.add_argument("names", nargs="*", help="parts of file names; all by default")
    parser.add_argument("--cpu", choices=CPUS, default=CPUS[0])
    args = parser.parse_intermixed_args()
    require_hone()
    modules = sorted(args.kernels.absolute().glob("*.ll"))
    modules = [module for module in modules if not args.names or any(name in module.stem for name in args.names)]

    rows = []
    print(f"{'hone / llc':48}", *(f"{title:>15}" for title in ("ms", "instructions", "VGPRs", "waves", "scratch")))
    with tempfile.TemporaryDirectory() as scratch:
        for module in modules:
            try:
                source, obj = optimized(module, args.cpu), Path(scratch) / "kernel.o"
                ours = measure([HONE, "llc"], source, args.cpu, obj)
                theirs = measure([LLVM / "llc"], source, args.cpu, obj)
            except Failed as error:
                print(f"{module.stem:48} FAILED: {error}", flush=True)
                continue
            rows.append((ours, theirs))
            cells = [f"{1000 * ours.seconds:.1f}/{1000 * theirs.seconds:.0f}"]
            cells += [
                f"{getattr(ours, name)}/{getattr(theirs, name)}"
                for name in ("instructions", "vgprs", "waves", "scratch")
            ]
            print(f"{module.stem:48}", *(f"{cell:>15}" for cell in cells), flush=True)
    if not rows:
        finish(False, "no kernel compiled")
    speed = geometric_mean(theirs.seconds / max(ours.seconds, 1e-4) for ours, theirs in rows)
    total = sum(theirs.seconds for _, theirs in rows) / sum(ours.seconds for ours, _ in rows)
    size = geometric_mean(ours.instructions / theirs.instructions for ours, theirs in rows)
    waves = geometric_mean(ours.waves / theirs.waves for ours, theirs in rows)
    finish(
        len(rows) == len(modules),
        f"{len(rows)} of {len(modules)} kernels; compiles {speed:.1f}x as fast ({total:.1f}x by total time); "
        f"instructions {size:.3f}x; occupancy {waves:.3f}x",
    )


if __name__ == "__main__":
    main()
