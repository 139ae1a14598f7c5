"""Compiling a GPU kernel in each of three ways, running it, and comparing its buffers with the interpreter's."""

import math
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from common import HONE, LLVM, Command, Failed, Result, must, run
from gpu_launches import Launch

CPUS = ("gfx900", "gfx906", "gfx90a", "gfx942")
COMPILERS = ("llc", "hone-llc", "hone-compile")
STEP_LIMIT = "5000000"  # far more than any launch here needs
TOLERANCE = 1e-4  # where the IR lets a result be approximate


@dataclass
class Expected:
    """The interpreter's buffers, by argument, each with the bits that it left undefined."""

    buffers: dict[int, tuple[bytes, bytes]]
    is_approximate: bool


def run_kernel(flags: Command, launch: Launch, prefix: Path) -> Result:
    sizes = [
        "--kernel",
        launch.kernel,
        "--grid",
        launch.grid,
        "--block",
        launch.block,
        "--limit",
        "0" if "--interpret" in flags else STEP_LIMIT,
    ]
    return run([HONE, "run", "--gpu", *flags, *sizes, "--save", prefix, *launch.arguments], timeout=300)


def require_success(result: Result) -> Result:
    if result.code != 0:
        raise Failed(" ".join(result.err.split("error: ")[-1].split())[:300] or f"exit status {result.code}")
    return result


def interpret(module: Path, launch: Launch, scratch: Path) -> Expected:
    require_success(run_kernel(["--interpret", module], launch, scratch / "expected"))
    indices = [i for i, argument in enumerate(launch.arguments) if argument.startswith("buffer:")]
    paths = {i: (scratch / f"expected{i}", scratch / f"expected{i}.undefined") for i in indices}
    buffers = {i: (values.read_bytes(), undefined.read_bytes()) for i, (values, undefined) in paths.items()}
    return Expected(buffers, bool(re.search(r"!fpmath| afn |@llvm\.(exp|log)2?\.", module.read_text())))


def link(obj: Path) -> Path:
    must([LLVM / "ld.lld", "-shared", "--threads=1", obj, "-o", obj.with_suffix(".so")])
    return obj.with_suffix(".so")


def compile_kernel(compiler: str, module: Path, cpu: str, output: Path, level: str = "2") -> Path:
    tool: Command = [LLVM / "llc"] if compiler == "llc" else [HONE, compiler.removeprefix("hone-")]
    require_success(run([*tool, f"-O{level}", f"-mcpu={cpu}", "-filetype=obj", module, "-o", output], timeout=900))
    return link(output)


def are_close(wanted: bytes, got: bytes) -> bool:
    (a,), (b,) = struct.unpack("f", wanted), struct.unpack("f", got)
    return (math.isnan(a) and math.isnan(b)) or math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def compare(expected: Expected, launch: Launch, prefix: Path) -> None:
    for index, (wanted, undefined) in expected.buffers.items():
        got = Path(f"{prefix}{index}").read_bytes()
        if got == wanted:
            continue
        has_slack = expected.is_approximate and launch.arguments[index].startswith("buffer:f32:")
        for at in range(0, len(wanted), 4):
            a, b, free = (int.from_bytes(data[at : at + 4], "little") for data in (wanted, got, undefined))
            if (a ^ b) & ~free and not (has_slack and are_close(wanted[at : at + 4], got[at : at + 4])):
                raise Failed(f"word {at // 4} of buffer {index} is {b:#x}, not {a:#x}")


def emulate(code: Path, launch: Launch, expected: Expected) -> int:
    """Returns how many instructions ran."""
    prefix = code.with_suffix(".buffer")
    result = require_success(run_kernel(["--count", code], launch, prefix))
    compare(expected, launch, prefix)
    return int(result.out.split()[0])
