#!/usr/bin/env python3
"""Compile random divergent kernels and run them on the emulator: do they agree with the interpreter?

Seeds take the processors in turn, mostly at -O2 and sometimes at another level. `llc` and `hone llc` get the kernel
with its variables promoted to SSA; `hone compile` and the interpreter get it as it was written.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))

from kernel_generator import GROUPS, INPUT_WORDS, ITEMS, SLOTS, generate

from common import HONE, Failed, finish, must, require_hone
from gpu_common import COMPILERS, CPUS, compile_kernel, emulate, interpret
from gpu_launches import Launch

LAUNCH = Launch(
    str(GROUPS),
    str(ITEMS),
    [
        f"buffer:i32:-40..40/{INPUT_WORDS // 2},0..0xffffffff/{INPUT_WORDS // 2}",
        f"buffer:i32:0/{GROUPS * ITEMS}",
        f"buffer:i32:0..999/{GROUPS * ITEMS * SLOTS}",
        "buffer:i32:0/4",
    ],
)


def check_seed(seed: int, compilers: list[str], scratch: Path) -> list[str]:
    """Returns what went wrong."""
    cpu, level = CPUS[seed % len(CPUS)], "2221222022232222"[seed // len(CPUS) % 16]
    module, promoted, failures = scratch / f"{seed}.ll", scratch / f"{seed}-ssa.ll", []
    module.write_text(generate(seed))
    try:
        expected = interpret(module, LAUNCH, scratch)
        must([HONE, "opt", "-S", "-passes=sroa", module, "-o", promoted])
    except Failed as error:
        return [f"seed {seed}: {error}"]
    for compiler in compilers:
        try:
            source = module if compiler == "hone-compile" else promoted
            emulate(compile_kernel(compiler, source, cpu, scratch / "kernel.o", level), LAUNCH, expected)
        except Failed as error:
            failures.append(f"seed {seed}, {compiler} -O{level} -mcpu={cpu}: {error}")
    if not failures:
        module.unlink()
        promoted.unlink()
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="seed")
    parser.add_argument("count", type=int)
    parser.add_argument(
        "--compilers", type=lambda text: text.split(","), default=COMPILERS[1:], help=",".join(COMPILERS)
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the kernels that fail here")
    args = parser.parse_args()
    require_hone()
    agreeing = 0
    with tempfile.TemporaryDirectory() as temporary:
        scratch = args.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        for seed in range(args.first, args.first + args.count):
            failures = check_seed(seed, args.compilers, scratch)
            agreeing += not failures
            for failure in failures:
                print(failure, flush=True)
    finish(agreeing == args.count, f"{agreeing} of {args.count} kernels agree")


if __name__ == "__main__":
    main()
