#!/usr/bin/env python3
"""How do hone's time and memory grow when an awkward input grows tenfold?

Each shape is run for its result at its listed size N and at 10 N, where work limits begin to bite. It is
timed at 10 N and 100 N, where start-up no longer hides the growth.
"""

import argparse
import tempfile
from pathlib import Path

from common import (
    STAGES,
    Command,
    Failed,
    Result,
    execute,
    execute_output,
    finish,
    must,
    require_hone,
    stage_command,
    weighed,
)
from shapes import SHAPES, generate

SHORTEST = 0.02  # seconds; a shorter run is mostly noise


def prepare(name: str, factor: int, scratch: Path, stage: str = "opt") -> Command:
    """Writes a shape at a multiple of its base size, and returns the command that compiles it."""
    (scratch / "shape.ll").write_text(generate(name, SHAPES[name][1] * factor))
    return stage_command(stage, scratch / "shape.ll", scratch)


def check_result(name: str, factor: int, scratch: Path, stage: str = "opt") -> None:
    command = prepare(name, factor, scratch, stage)
    must(command)
    before, after = execute(scratch / "shape.ll", scratch), execute_output(Path(command[-1]), scratch)
    if before.code or after.code or before.out != after.out:
        raise Failed(f"wrong result at {factor} N")


def cost(command: Command) -> Result:
    """A virtual machine may have given idle memory back to its host, and then only a large first run pays to get it."""
    must(command, timeout=60)
    return weighed(command, timeout=60)


def growth(name: str, scratch: Path, stage: str) -> tuple[float, float, float]:
    """Returns the growth of time and of memory, and the seconds at the largest size."""
    for factor in (1, 10):
        check_result(name, factor, scratch, stage)
    small, large = (cost(prepare(name, factor, scratch, stage)) for factor in (10, 100))
    return large.cpu / max(small.cpu, SHORTEST), large.peak_mb / small.peak_mb, large.cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="shapes; all by default")
    parser.add_argument("--stage", choices=STAGES, default="opt")
    parser.add_argument("--max-growth", type=float, default=16)
    args = parser.parse_intermixed_args()
    require_hone()

    if unknown := set(args.names) - set(SHAPES):
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    worst, failed = 0.0, 0
    for name in args.names or SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                time, memory, seconds = growth(name, Path(scratch), args.stage)
                print(f"{name:22} time {time:5.1f}x  memory {memory:5.1f}x  {seconds:6.2f} s", flush=True)
                worst = max(worst, time, memory)
            except Failed as error:
                print(f"{name:22} FAILED: {error}", flush=True)
                failed += 1
    finish(not failed and 0 < worst <= args.max_growth, f"{failed} failed; worst growth {worst:.1f}x for 10x the input")


if __name__ == "__main__":
    main()
