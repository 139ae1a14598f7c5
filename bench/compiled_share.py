#!/usr/bin/env python3
"""How many of a folder's x86-64 and target-neutral .ll files that llc compiles, hone llc compiles too.

It lists the rest by the reason for their refusal, and fails on a crash, a time-out or an error that is no refusal.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path

from common import HONE, LLVM, OBJECT, Command, finish, in_parallel, require_hone, run

TRIPLE = re.compile(r'^target triple *= *"([^"]+)"', re.MULTILINE)
TIME_LIMIT = 60


def is_for_x86_64(path: Path) -> bool:
    triple = TRIPLE.search(path.read_text(errors="replace"))
    return not triple or triple[1].startswith(("x86_64", "amd64"))


def outcome(path: Path, flags: list[str]) -> str | None:
    """Empty if hone compiles it, None if it is invalid or llc does not either, and otherwise the reason.

    llc is slow, so it sees only what hone fails on.
    """
    ours = run([HONE, "llc", "-j1", "-verify-machineinstrs", *flags, *OBJECT, path, "-o", "-"], TIME_LIMIT)
    if ours.code == 0:
        return ""
    peers: list[Command] = [[LLVM / "llvm-as"], [LLVM / "llc", *flags, *OBJECT]]
    if ours.code == 1 and any(run([*peer, path, "-o", "-"], TIME_LIMIT).code != 0 for peer in peers):
        return None
    message = next(reversed(ours.err.strip().splitlines()), "")
    _, refuses, what = message.partition("hone cannot compile ")
    return re.sub("'x86_64-.*", "of another system", what) if refuses else f"FAILED with {ours.code}: {message}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="searched for .ll files, such as llvm/test")
    parser.add_argument("--own-triples", action="store_true", help="do not compile every file for Linux")
    parser.add_argument("--least", type=float, default=97, help="the percentage that must be compiled")
    arguments = parser.parse_args()
    require_hone()

    flags = [] if arguments.own_triples else ["-mtriple=x86_64-linux-gnu"]
    paths = [path for path in sorted(arguments.folder.rglob("*.ll")) if is_for_x86_64(path)]
    reasons = defaultdict(list)
    for path, reason in zip(paths, in_parallel(lambda path: outcome(path, flags), paths), strict=True):
        if reason is not None:
            reasons[reason].append(path.relative_to(arguments.folder))
    total = sum(map(len, reasons.values()))
    compiled = len(reasons.pop("", []))
    for reason, files in sorted(reasons.items(), key=lambda item: (-len(item[1]), item[0])):
        print(f"{len(files):4}  {reason}  ({files[0]})")
    share = 100 * compiled / max(total, 1)
    holds = share >= arguments.least and not any(reason.startswith("FAILED") for reason in reasons)
    finish(holds, f"{compiled} of {total} compiled ({share:.1f}%)")


if __name__ == "__main__":
    main()
