#!/usr/bin/env python3
"""Run real GPU kernels on the emulator: does each compiler's code agree with the interpreter, and how long is its path?

`llc` and `hone llc` get the IR that `opt -O2` makes; `hone compile` and the interpreter get the original. What LLVM
makes is kept in DIR/llvm-CPU/. Instructions are counted once for a wave, waits and nops included.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean

from common import LLVM, Failed, finish, must, require_hone
from gpu_common import COMPILERS, CPUS, compile_kernel, emulate, interpret
from gpu_launches import launch_for

# It passes a vector with an unset lane as `noundef`, so the interpreter gets it with that call inlined.
UNDEFINED_AS_WRITTEN = {"darktable-retouch_image_lab2rgb"}


def is_stale(product: Path, source: Path) -> bool:
    return not product.exists() or product.stat().st_mtime < source.stat().st_mtime


def optimized(module: Path, cpu: str) -> Path:
    kept = module.parent / f"llvm-{cpu}" / module.name
    if is_stale(kept, module):
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(must([LLVM / "opt", "-O2", f"-mcpu={cpu}", "-S", module], timeout=900).out)
    return kept


def code_object(compiler: str, module: Path, cpu: str, level: str, scratch: Path) -> Path:
    if compiler == "hone-compile":
        return compile_kernel(compiler, module, cpu, scratch / "kernel.o", level)
    source = optimized(module, cpu)
    if compiler == "hone-llc":
        return compile_kernel(compiler, source, cpu, scratch / "kernel.o", level)
    kept = source.with_suffix(f".O{level}.so")
    if is_stale(kept, source):
        kept.write_bytes(compile_kernel(compiler, source, cpu, scratch / "kernel.o", level).read_bytes())
    (scratch / "kernel.so").write_bytes(kept.read_bytes())
    return scratch / "kernel.so"


def measure(module: Path, args: argparse.Namespace, scratch: Path) -> dict[tuple[str, str], int]:
    """Instructions run, by processor and compiler, for each that agrees with the interpreter."""
    launch, counts = launch_for(module.stem), {}
    try:
        reference = optimized(module, CPUS[0]) if module.stem in UNDEFINED_AS_WRITTEN else module
        expected = interpret(reference, launch, scratch)
    except Failed as error:
        print(f"{module.stem:48} FAILED in the interpreter: {error}", flush=True)
        return {}
    for cpu in args.cpus:
        cells = []
        for compiler in args.compilers:
            try:
                code = code_object(compiler, module, cpu, args.level, scratch)
                counts[cpu, compiler] = emulate(code, launch, expected)
                cells.append(f"{counts[cpu, compiler]:13,}")
            except Failed as error:
                cells.append(f" {compiler} FAILED: {error}")
        print(f"{module.stem:48} {cpu}", *cells, flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, metavar="DIR", help="the folder that bench/gpu/make-kernels filled")
    parser.add_argument("names", nargs="*", help="parts of file names; all by default")
    parser.add_argument("--cpus", type=lambda text: text.split(","), default=CPUS, help=",".join(CPUS))
    parser.add_argument("--compilers", type=lambda text: text.split(","), default=COMPILERS, help=",".join(COMPILERS))
    parser.add_argument("--level", choices="0123", default="2")
    args = parser.parse_intermixed_args()
    require_hone()
    modules = sorted(args.kernels.absolute().glob("*.ll"))
    modules = [module for module in modules if not args.names or any(name in module.stem for name in args.names)]

    print(f"{'kernel':55}", *(f"{compiler:>13}" for compiler in args.compilers))
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(module, args, Path(scratch)) for module in modules]
    for cpu in args.cpus:
        for compiler in args.compilers:
            agreeing = [row for row in rows if (cpu, compiler) in row]
            ratios = [row[cpu, compiler] / row[cpu, "llc"] for row in agreeing if (cpu, "llc") in row]
            figure = f"; {geometric_mean(ratios):.3f}x llc's instructions" if ratios and compiler != "llc" else ""
            print(f"{cpu} {compiler}: {len(agreeing)} of {len(rows)} agree{figure}")
    whole = sum(len(row) == len(args.cpus) * len(args.compilers) for row in rows)
    finish(0 < whole == len(rows), f"{whole} of {len(rows)} kernels agree throughout")


if __name__ == "__main__":
    main()
