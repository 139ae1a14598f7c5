#!/usr/bin/env python3
"""Time word searches by hone xref against `rg -nw`, on a large tree of IR and sources and on one small file.

The tree is the corpus's text, cut into files of 10 to 1,000 lines and copied until it is large enough. Times are the
least of several runs, with the files in the page cache and the output going to a pipe.
"""

import argparse
import itertools
import json
import shlex
import tempfile
from pathlib import Path

from common import HONE, Command, finish, must, require_hone

MOST_RATIO = 1.2
SMALL_FILE = Path(__file__).resolve().parent.parent / "examples/brightness.ll"
LINE_COUNTS = (10, 1000, 100, 300, 30, 600)
FILES_A_FOLDER = 100


def make_tree(corpus: Path, tree: Path, size: int) -> int:
    """Returns the number of files."""
    sources = sorted(
        path for path in corpus.rglob("*") if path.suffix in (".ll", ".c", ".h", ".hpp") and path.is_file()
    )
    count = 0
    for source in itertools.cycle(sources):
        with source.open("rb") as lines:
            while text := b"".join(itertools.islice(lines, LINE_COUNTS[count % len(LINE_COUNTS)])):
                folder = tree / str(count // FILES_A_FOLDER)
                folder.mkdir(exist_ok=True)
                size -= (folder / f"{count}{source.suffix}").write_bytes(text)
                count += 1
                if size <= 0:
                    return count
    finish(False, f"{corpus} holds no text")
    return None


def least_times(commands: list[Command], runs: int, report: Path) -> list[tuple[float, float]]:
    """CPU and wall-clock milliseconds. The commands take turns, so that a change in load falls on all of them."""
    rounds = 5
    lines = [shlex.join(map(str, command)) for command in commands] * rounds
    flags: Command = ["-N", "--output=pipe", f"--runs={runs}", "--export-json", report]
    must(["hyperfine", *flags, *lines], timeout=3600)
    results = json.loads(report.read_text())["results"]
    return [
        (1000 * min(one["user"] + one["system"] for one in own), 1000 * min(one["min"] for one in own))
        for own in (results[index :: len(commands)] for index in range(len(commands)))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="from bench/corpus/make-corpus")
    parser.add_argument("--megabytes", type=int, default=512, help="the size of the tree")
    args = parser.parse_args()
    require_hone()

    with tempfile.TemporaryDirectory() as scratch:
        tree, report = Path(scratch, "tree"), Path(scratch, "times.json")
        tree.mkdir()
        print(f"{make_tree(args.corpus, tree, args.megabytes << 20)} files, {args.megabytes} MiB")
        cases: list[tuple[str, Command, str, Path, int]] = [
            ("rare word", ["malloc"], "malloc", tree, 1),
            ("rare identifier", ["refs:malloc"], "malloc", tree, 1),
            ("common word", ["phi"], "phi", tree, 1),
            ("common word, --all", ["--all", "phi"], "phi", tree, 1),
            ("small file", ["load"], "load", SMALL_FILE, 50),
        ]
        ratios = []
        print(f"{'milliseconds':20} {'hone CPU':>9} {'rg CPU':>9} {'ratio':>6} {'hone wall':>10} {'rg wall':>9}")
        for name, query, word, path, runs in cases:
            commands: list[Command] = [[HONE, "xref", *query, path], ["rg", "-nw", word, path]]
            (cpu, wall), (their_cpu, their_wall) = least_times(commands, runs, report)
            ratios.append(cpu / their_cpu)
            print(f"{name:20} {cpu:9.1f} {their_cpu:9.1f} {ratios[-1]:6.2f} {wall:10.1f} {their_wall:9.1f}", flush=True)
    finish(max(ratios) <= MOST_RATIO, f"at worst {max(ratios):.2f} times ripgrep's time")


if __name__ == "__main__":
    main()
