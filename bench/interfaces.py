#!/usr/bin/env python3
"""How much faster than its peer is each command, on each form and size of input?

The inputs are a ten-line module, sqlite, and the corpus's C programs linked into one module. A figure is the peer's
CPU time over hone's, each the least of as many runs as fit in a second. The output is Markdown.
"""

import argparse
import contextlib
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common import HONE, LLVM, OBJECT, Command, Failed, Result, clang_command, finish, must, require_hone

SMALL_PROGRAM = """
int main(int count, char **arguments) { return (count * 7 + 3) % 10; }
"""
GPU_FRONT_END = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-cl-no-stdinc", "-cl-std=CL2.0"]
SMALL_KERNEL = """
kernel void scale(global float *x, float by) { x[__builtin_amdgcn_workitem_id_x()] *= by; }
"""
UNOPTIMIZED = ["-O2", "-Xclang", "-disable-llvm-passes", "-fPIC", "-w", "-c", "-emit-llvm"]
# Passes that print, that LLVM lacks, or that it runs only for other targets.
WITHOUT_PEER = re.compile(r"print|dot-|aa-eval|simplify$|load-pre|infer-repr")
PASS_TIME_LIMIT = 30
OUTPUT = ["-o", "output"]  # In the scratch folder.


@dataclass
class Input:
    name: str
    module: Path
    function: str  # One to look at.
    with_debug_info: Path | None = None
    source: Path | None = None
    kernels: Path | None = None
    ends_at_once: bool = False


@dataclass
class Case:
    name: str
    peer_name: str
    ours: Command
    peer: Command


def best_of(command: Command, timeout: float = 900) -> Result:
    results = [must(command, timeout)]
    while sum(result.cpu for result in results) < 1 and len(results) < 9:
        results.append(must(command))
    return min(results, key=lambda result: result.cpu)


def made_by(command: Command, output: Path) -> Path:
    must([*command, "-o", output], timeout=900)
    return output


def front_end(source: Path, output: Path, *flags: str) -> Path:
    return made_by([LLVM / "clang", *UNOPTIMIZED, *flags, source], output)


def small_input(scratch: Path) -> Input:
    source, kernel = scratch / "small.c", scratch / "small.cl"
    source.write_text(SMALL_PROGRAM)
    kernel.write_text(SMALL_KERNEL)
    module, with_debug_info = front_end(source, scratch / "small.bc"), front_end(source, scratch / "small-g.bc", "-g")
    kernels = front_end(kernel, scratch / "kernel.bc", *GPU_FRONT_END)
    return Input("Ten lines", module, "main", with_debug_info, source, kernels, ends_at_once=True)


def sqlite_input(corpus: Path) -> Input:
    folder = corpus / "sqlite"
    source = next(folder.glob("src/**/sqlite3.c"))
    return Input("sqlite", folder / "module.bc", "sqlite3VdbeExec", folder / "module-g.bc", source)


def joined_input(corpus: Path, scratch: Path) -> Input:
    """Each program keeps only its main visible, under a name of its own."""
    parts = []
    for recipe in sorted(corpus.glob("*/src/build.sh")):
        if "link_with cc" in recipe.read_text() and "rust_crate" not in recipe.read_text():
            program = recipe.parent.parent
            entry, text = f"main_{program.name}", scratch / "part.ll"
            text.write_bytes((program / "module.ll").read_bytes().replace(b"@main(", f"@{entry}(".encode()))
            keep = ["-passes=internalize", f"-internalize-public-api-list={entry}"]
            parts.append(made_by([LLVM / "opt", *keep, text], scratch / f"{entry}.bc"))
    return Input("All the C", made_by([LLVM / "llvm-link", *parts], scratch / "joined.bc"), "sqlite3VdbeExec")


def opt_case(name: str, *words: str | Path) -> Case:
    return Case(name, "opt", [HONE, "opt", *words, *OUTPUT], [LLVM / "opt", *words, *OUTPUT])


def llc_case(name: str, *words: str | Path) -> Case:
    return Case(name, "llc", [HONE, "llc", *words, *OUTPUT], [LLVM / "llc", *words, *OUTPUT])


def compile_case(name: str, level: str, module: Path) -> Case:
    clang = clang_command(module, Path(OUTPUT[-1]), level)
    return Case(name, "clang -c", [HONE, "compile", level, module, *OUTPUT], clang)


def cases(given: Input, scratch: Path) -> Iterator[Case]:
    module = given.module
    text = made_by([LLVM / "llvm-dis", module], scratch / "module.ll")
    optimized = made_by([LLVM / "opt", "-O2", module], scratch / "optimized.bc")
    levels = ("-O0", "-O1", "-O2", "-O3")

    yield from (opt_case(f"`opt {level}`", level, module) for level in levels)
    yield opt_case("`opt -O2`, text", "-O2", "-S", text)
    yield llc_case("`llc -O0`", "-O0", *OBJECT, module)
    yield llc_case("`llc -O2`", "-O2", *OBJECT, optimized)
    yield llc_case("`llc -O2`, to assembly", "-O2", "-relocation-model=pic", optimized)
    yield from (compile_case(f"`compile {level}`", level, module) for level in levels)
    yield compile_case("`compile -O2`, text", "-O2", text)
    if given.with_debug_info:
        optimized_debug = made_by([LLVM / "opt", "-O2", given.with_debug_info], scratch / "optimized-g.bc")
        yield opt_case("`opt -O2`, debug info", "-O2", given.with_debug_info)
        yield llc_case("`llc -O2`, debug info", "-O2", *OBJECT, optimized_debug)
        yield compile_case("`compile -O0`, debug info", "-O0", given.with_debug_info)
        yield compile_case("`compile -O2`, debug info", "-O2", given.with_debug_info)
    if given.kernels:
        kernels = made_by([LLVM / "opt", "-O2", given.kernels], scratch / "kernels.bc")
        yield llc_case("`llc -O2`, GCN", "-O2", "-mcpu=gfx90a", "-filetype=obj", kernels)
    if given.source:
        words: Command = ["-O2", "-w", "-c", given.source, *OUTPUT]
        yield Case("`cc -O2 -c`", "clang", [HONE, "cc", *words], [LLVM / "clang", *words])
    yield Case("`link`", "llvm-link", [HONE, "link", module, *OUTPUT], [LLVM / "llvm-link", module, *OUTPUT])
    if given.ends_at_once:
        yield Case("`run`", "lli", [HONE, "run", module], [LLVM / "lli", module])
        interpreter: Command = [LLVM / "lli", "-force-interpreter", module]
        yield Case("`run -interpret`", "lli -force-interpreter", [HONE, "run", "-interpret", module], interpreter)
    yield Case("`xref`", "rg -nw", [HONE, "xref", f"refs:{given.function}", text], ["rg", "-nw", given.function, text])
    dumps: Command = [LLVM / "opt", "-O2", "-print-after-all", f"-filter-print-funcs={given.function}", module, *OUTPUT]
    yield Case("`view`", "opt -print-after-all", [HONE, "view", "-function", given.function, module, *OUTPUT], dumps)


def speedup(case: Case) -> float:
    return best_of(case.peer).cpu / best_of(case.ours).cpu


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_commands(inputs: list[Input], only: str, scratch: Path) -> None:
    table: dict[tuple[str, str], dict[str, str]] = {}
    for given in inputs:
        for case in cases(given, scratch):
            if re.search(only, case.name):
                table.setdefault((case.name, case.peer_name), {})[given.name] = f"{speedup(case):.1f}x"
    print_row("Command", "Peer", *(given.name for given in inputs))
    print_row("---", "---", *("---:" for _ in inputs))
    for (name, peer), figures in table.items():
        print_row(name, f"`{peer}`", *(figures.get(given.name, "") for given in inputs))


def print_threads(inputs: list[Input]) -> None:
    print_row("`compile -O2`", "One thread", "Two threads", "Wall over CPU with two")
    print_row("---", "---:", "---:", "---:")
    for given in inputs:
        one, two = (best_of([HONE, "compile", "-j", threads, given.module, *OUTPUT]) for threads in "12")
        print_row(given.name, f"{one.wall * 1000:.1f} ms", f"{two.wall * 1000:.1f} ms", f"{two.wall / two.cpu:.2f}")


def print_validation(inputs: list[Input], scratch: Path) -> None:
    """There is no peer, since Debian has no Alive2."""
    for given in inputs:
        optimized = made_by([HONE, "opt", "-O2", given.module], scratch / "ours.bc")
        print(f"`validate` on {given.name}: {best_of([HONE, 'validate', given.module, optimized]).cpu:.3f} s")


def print_passes(given: Input, only: str, scratch: Path) -> None:
    """Each pass alone, slowest first, on a module in SSA form. Reading and verifying it count on both sides."""
    module = made_by([LLVM / "opt", "-passes=mem2reg,instsimplify", given.module], scratch / "promoted.bc")
    listed = re.findall(r"^  (\w\S*)", must([HONE, "opt", "--help"]).out.partition("\nPasses")[2], re.MULTILINE)
    spellings = {"instcombine": "instcombine<no-verify-fixpoint>", "licm": "loop-mssa(licm)"}
    speedups, without_figure = {}, []
    for name in (name for name in listed if not WITHOUT_PEER.match(name) and re.search(only, name)):
        words: Command = [f"-passes={spellings.get(name, name)}", "-disable-output", module]
        ours = best_of([HONE, "opt", *words])
        try:
            speedups[name] = best_of([LLVM / "opt", *words], PASS_TIME_LIMIT).cpu / ours.cpu
        except Failed:
            without_figure.append(name)
    print(", ".join(f"{name} {speedups[name]:.1f}x" for name in sorted(speedups, key=speedups.__getitem__)))
    print("LLVM fails or runs out of time on:", ", ".join(without_figure) or "none")


def main() -> None:
    parts = ("commands", "threads", "validate", "passes")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make-corpus filled")
    parser.add_argument("--part", choices=parts, action="append", help="all by default")
    parser.add_argument("--only", default="", metavar="REGEX", help="the commands or passes to time")
    parser.add_argument("--quick", action="store_true", help="leave out the largest input")
    args = parser.parse_args()
    require_hone()

    corpus = args.corpus.absolute()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        scratch, chosen = Path(folder), args.part or parts
        try:
            small, sqlite = small_input(scratch), sqlite_input(corpus)
            inputs = [small, sqlite] + ([] if args.quick else [joined_input(corpus, scratch)])
            if "commands" in chosen:
                print_commands(inputs, args.only, scratch)
            if "threads" in chosen:
                print_threads(inputs)
            if "validate" in chosen:
                print_validation([small, sqlite], scratch)
            if "passes" in chosen:
                print_passes(sqlite, args.only, scratch)
        except Failed as error:
            finish(False, f"FAILED: {error}")


if __name__ == "__main__":
    main()
