#!/usr/bin/env python3
"""How long does it take from IR in memory to a callable function at -O2, against LLVM's ORC?

The functions are seeded mixes of arithmetic, memory, branches and small loops, as clang's front end writes them.
It uses the libraries beside the hone under test: build the target `installable` first.
"""

import argparse
import random
import tempfile
from pathlib import Path

from common import FRONT_END, HONE, LLVM, finish, must, require_hone

ROOT = Path(__file__).resolve().parents[1]
REPEATS = {20: 200, 200: 50, 20_000: 2}


def statement(chooser: random.Random) -> tuple[str, int]:
    """A line of C, and about how many instructions it becomes."""
    a, b = chooser.choice("xyz"), chooser.choice("xyz")
    number, slot = chooser.randrange(3, 1000), chooser.randrange(64)
    return chooser.choice(
        [
            (f"{a} = {a} * {number} + ({b} >> 3);", 6),
            (f"{a} ^= memory[{b} & 63] + {number};", 9),
            (f"memory[{slot}] = {a} - {b};", 6),
            (f"if ({a} & {number}) {b} += memory[{slot}]; else {a} ^= {number};", 15),
            (f"for (unsigned long i = 0; i < ({a} & 7); i++) {b} += memory[i] ^ {number};", 25),
        ][: 5 if chooser.random() < 0.2 else 4]
    )


def make_module(size: int, scratch: Path) -> Path:
    chooser, count = random.Random(size), 0
    lines: list[str] = []
    while count < size - 20 or not lines:
        line, cost = statement(chooser)
        lines.append(line)
        count += cost
    source, module = scratch / "subject.c", scratch / f"{size}.ll"
    head = "unsigned long f(unsigned long x, unsigned long *memory) { unsigned long y = 1, z = 2;"
    source.write_text("\n".join([head, *lines, "return x + y + z; }"]))
    must([LLVM / "clang", *FRONT_END, "-Xclang", "-disable-lifetime-markers", source, "-o", module])
    return module


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--min-speedup", type=float, default=0, help="at each size")
    parser.add_argument("--cycles", type=int, default=100_000, help="of compiling and freeing")
    args = parser.parse_args()
    require_hone()

    with tempfile.TemporaryDirectory() as folder:
        scratch, libraries = Path(folder), HONE.parent / "lib"
        program = scratch / "latency"
        llvm_flags = must([LLVM / "llvm-config", "--cflags", "--ldflags", "--libs"]).out.split()
        hone_flags = [f"-I{ROOT}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lhone"]
        must(["gcc", "-O2", ROOT / "bench/jit/latency.c", *hone_flags, *llvm_flags, "-o", program])
        speedups = []
        for size, repeats in REPEATS.items():
            module = make_module(size, scratch)
            count = sum(line.startswith("  ") for line in module.read_text().splitlines())
            ours, theirs = map(float, must([program, module, str(repeats)], timeout=900).out.split())
            speedups.append(theirs / ours)
            print(f"{count:6} instructions: hone {ours:9.0f} us, ORC {theirs:9.0f} us, {speedups[-1]:5.1f}x")
        early, late = map(int, must([program, scratch / "20.ll", f"-{args.cycles}"], timeout=900).out.split())
    finish(
        min(speedups) >= args.min_speedup and late <= early + 1024,
        f"at least {min(speedups):.1f}x as fast; {late - early} KiB more memory after {args.cycles} cycles",
    )


main()
