#!/usr/bin/env python3
"""Hunt for miscompiles: random modules through random pipelines, under the verifier and the validator.

Each seed picks a source (the project's generator, llvm-stress or csmith), an -O level or an order of passes, and
sometimes a tiny work limit. A csmith program must also print the same before and after, and every result must get
through the back end and its allocation checker. A failure is reduced with llvm-reduce and kept as a test that fails
until the bug is fixed.
"""

import argparse
import random
import re
import shlex
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from generator import generate

from common import FRONT_END, HONE, LLVM, Failed, finish, in_parallel, must, require_hone, run

SOURCES = ["generator"] * 8 + ["llvm-stress", "csmith"]
TIME_LIMIT = 60


def transforming_passes():
    listing = must([HONE, "opt", "--help"]).out.partition("\nPasses")[2]
    names = re.findall(r"^  ([a-z][\w-]+) ", listing, re.M)
    return [name for name in names if name not in ("verify", "aa-eval", "internalize") and not name.startswith("dot-")]


def choose_flags(chooser, passes):
    if chooser.random() < 0.4:
        flags = [f"-O{chooser.choice('12223sz')}"]
    else:
        first = ["sroa"] * (chooser.random() < 0.5)
        flags = ["-passes=" + ",".join(first + chooser.choices(passes, k=chooser.randint(3, 16)))]
    return flags + [f"-work-limit={chooser.randrange(3)}"] * (chooser.random() < 0.15)


def make_module(source, seed, scratch):
    module = scratch / "module.ll"
    if source == "generator":
        module.write_text(generate(seed))
    elif source == "llvm-stress":
        must([LLVM / "llvm-stress", f"-seed={seed}", "-size=150", "-o", module])
    else:
        program = scratch / "random.c"
        # Pointers to packed members are misaligned, which is undefined. csmith litters its working folder.
        must(["env", "-C", scratch, "csmith", "--seed", str(seed), "--no-packed-struct", "-o", program])
        must([LLVM / "clang", *FRONT_END, "-I/usr/include/csmith", program, "-o", module])
    return module


def prints_the_same(module, optimized):
    expected = run([HONE, "run", "--interpret", module], timeout=2)
    if expected.code != 0:  # It may never end.
        return True
    got = run([HONE, "run", "--interpret", optimized], timeout=TIME_LIMIT)
    return (got.code, got.out) == (0, expected.out)


def fault_of(module, flags):
    """What goes wrong, in words that stay the same as the module shrinks; or nothing."""
    with tempfile.NamedTemporaryFile(suffix=".bc") as optimized:
        result = run([HONE, "opt", "--validate", "-verify-each", *flags, module, "-o", optimized.name], TIME_LIMIT)
        if result.code == 0:
            has_main = " @main(" in module.read_text("latin-1")
            if has_main and not prints_the_same(module, optimized.name):
                return "the output differs"
            result = run([HONE, "llc", "-verify-machineinstrs", "-filetype=null", optimized.name], TIME_LIMIT)
            if result.code == 0 or "hone cannot compile" in result.err:
                return ""
    known = re.search(
        r"\S+ is refuted|invalid IR after \S+|wrong register allocation|Assertion `.*' failed", result.err
    )
    return known[0] if known else "time runs out" if result.code == -9 else f"hone exits with {result.code}"


def reduce(module, flags, fault, output, seconds):
    test = module.with_name("interesting")
    question = shlex.join([sys.executable, __file__, "--still", fault, f"--flags={shlex.join(flags)}"])
    test.write_text(f'#!/bin/sh\nexec {question} --module "$1"\n')
    test.chmod(0o755)
    output.write_bytes(module.read_bytes())
    if seconds:  # llvm-reduce saves its progress, so stopping it early loses nothing.
        run([LLVM / "llvm-reduce", f"--test={test}", module, "-o", output], timeout=seconds)
    steps = f"hone opt --validate -verify-each {shlex.join(flags)} %s | hone llc -verify-machineinstrs -filetype=null"
    header = f"; RUN: {steps}\n; Once, {fault}.\n"
    output.write_text(header + output.read_text("latin-1"), "latin-1")


def try_seed(seed, passes, args):
    chooser = random.Random(seed)
    source, flags = chooser.choice(args.sources.split(",") if args.sources else SOURCES), choose_flags(chooser, passes)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            module = make_module(source, seed, Path(scratch))
        except Failed as error:
            print(f"seed {seed}: {error}", flush=True)
            return False
        fault = fault_of(module, flags)
        if fault:
            args.failures.mkdir(parents=True, exist_ok=True)
            output = args.failures / f"{source}-{seed}.ll"
            reduce(module, flags, fault, output, args.reduce_seconds)
            print(f"seed {seed}: {fault}; see {output}", flush=True)
    return not fault


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1, 500), metavar=("FIRST", "COUNT"))
    parser.add_argument("--sources", help="any of generator,llvm-stress,csmith")
    parser.add_argument("--passes", help="draw from these alone, e.g. licm,loop-rotate,gvn")
    parser.add_argument("--failures", type=Path, default=Path("build/failures"), help="where to keep them")
    parser.add_argument("--reduce-seconds", type=int, default=120, help="for each failure")
    for name in ("--still", "--flags", "--module"):  # How llvm-reduce asks whether a smaller module still fails.
        parser.add_argument(name, help=argparse.SUPPRESS)
    args = parser.parse_args()
    require_hone()
    if args.still:
        sys.exit(fault_of(Path(args.module), shlex.split(args.flags)) != args.still)

    passes = args.passes.split(",") if args.passes else transforming_passes()
    results = in_parallel(lambda seed: try_seed(seed, passes, args), range(args.seeds[0], sum(args.seeds)))
    finish(all(results), f"{results.count(True)} passed, {results.count(False)} failed")


if __name__ == "__main__":
    main()
