#!/usr/bin/env python3
"""Run every operation on every pair of awkward values on the emulator: does it agree with the interpreter?

Arithmetic runs once on divergent operands and once on uniform ones, which take the scalar unit. Memory operations run
in each address space.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from kernel_generator import LAYOUT, SUFFIXES, WIDTHS, element, is_float, length, splat, suffix

from common import Failed, finish, require_hone
from gpu_common import COMPILERS, CPUS, compile_kernel, emulate, interpret
from gpu_launches import Launch

COUNT = 16  # values of each type, and so 256 pairs
ROW = 16 * COUNT * COUNT  # bytes of output for each operation
INTEGERS = ("i8", "i16", "i32", "i64")
FLOATS = {
    "half": "0,-0,1,-1.5,0.1,3,-7.5,1000.5,65504,6.2e-5,6e-8,-3e-6,inf,-inf,nan,0.5",
    "float": "0,-0,1,-1.5,0.1,3,-7.5,3e9,3.4e38,1.2e-38,1e-45,-3e-41,inf,1e-30,nan,2e38",
    "double": "0,-0,1,-1.5,0.1,3,-7.5,1e19,1.7e308,2.3e-308,5e-324,-3e-315,inf,1e-300,nan,1e308",
}

# An operation is its result's type, and lines that compute %r from %a, %b and %c.
Operation = tuple[str, str]


def call(result: str, name: str, kind: str, count: int, more: str = "") -> str:
    return f"call {result} @llvm.{name}({', '.join(f'{kind} %{x}' for x in 'abc'[:count])}{more})"


def like(kind: str, scalar: str) -> str:
    return f"<{length(kind)} x {scalar}>" if length(kind) > 1 else scalar


def integer_operations(kind: str) -> Iterator[Operation]:
    width, truth = WIDTHS[element(kind)], like(kind, "i1")
    for name in ("add", "sub", "mul", "and", "or", "xor"):
        yield kind, f"%r = {name} {kind} %a, %b"
        yield kind, f"%r = {name} {kind} %a, {splat(kind, 100)}"
    for name in ("shl", "lshr", "ashr"):
        yield kind, f"%x = and {kind} %b, {splat(kind, width - 1)}; %r = {name} {kind} %a, %x"
        yield kind, f"%r = {name} {kind} %a, {splat(kind, width - 3)}"
    for name in ("udiv", "sdiv", "urem", "srem"):
        safe = f"%x = and {kind} %b, {splat(kind, -3)}; %y = or {kind} %x, {splat(kind, 1)}"
        yield kind, f"{safe}; %r = {name} {kind} %a, %y"
        yield kind, f"%r = {name} {kind} %a, {splat(kind, 7)}"
    for predicate in ("eq", "ult", "sle", "sgt"):
        yield kind, f"%x = icmp {predicate} {kind} %a, %b; %r = select {truth} %x, {kind} %c, {kind} %b"
    arities = dict.fromkeys(["smin", "smax", "umin", "umax", "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat"], 2)
    for name, count in (arities | {"fshl": 3, "fshr": 3, "ctpop": 1, "bitreverse": 1, "bswap": 1}).items():
        if name != "bswap" or width > 8:
            yield kind, "%r = " + call(kind, name, kind, count)
    for name in ("ctlz", "cttz", "abs"):
        yield kind, "%r = " + call(kind, name, kind, 1, ", i1 false")
    for name in ("uadd", "sadd", "usub", "ssub", "umul", "smul"):
        pair = f"{{{kind}, {truth}}}"
        overflow = call(pair, f"{name}.with.overflow", kind, 2)
        yield kind, f"%x = {overflow}; %y = extractvalue {pair} %x, 1; %r = sext {truth} %y to {kind}"
    for other in (like(kind, scalar) for scalar in (*INTEGERS, *FLOATS) if scalar != element(kind)):
        names = (
            ["sitofp", "uitofp"]
            if is_float(other)
            else ["sext", "zext"]
            if WIDTHS[element(other)] > width
            else ["trunc"]
        )
        for name in names if length(other) * WIDTHS[element(other)] <= 128 else []:
            yield other, f"%r = {name} {kind} %a to {other}"


def float_operations(kind: str) -> Iterator[Operation]:
    truth = like(kind, "i1")
    for name in ("fadd", "fsub", "fmul", "fdiv", "frem"):
        yield kind, f"%r = {name} {kind} %a, %b"
        yield kind, f"%x = fneg {kind} %a; %r = {name} {kind} {splat(kind, 2.0)}, %x"
    arities = dict.fromkeys(["sqrt", "fabs", "floor", "ceil", "trunc", "rint", "round", "canonicalize"], 1)
    arities |= dict.fromkeys(["minimumnum", "maximumnum", "minimum", "maximum", "copysign"], 2)
    for name, count in (arities | {"fma": 3}).items():
        yield kind, "%r = " + call(kind, name, kind, count)
    yield kind, "%r = " + call(kind, "ldexp", kind, 1, f", {like(kind, 'i32')} {splat(like(kind, 'i32'), -9)}")
    for predicate in ("oeq", "olt", "ule", "one", "uno", "ugt"):
        yield kind, f"%x = fcmp {predicate} {kind} %a, %b; %r = select {truth} %x, {kind} %c, {kind} %b"
    yield (
        like(kind, "i8"),
        f"%x = {call(truth, 'is.fpclass', kind, 1, ', i32 657')}; %r = zext {truth} %x to {like(kind, 'i8')}",
    )
    for other in (like(kind, scalar) for scalar in ("i16", "i32", "i64")):
        for name in ("fptosi", "fptoui"):
            yield other, "%r = " + call(other, f"{name}.sat", kind, 1)
    for other in (like(kind, scalar) for scalar in FLOATS if scalar != element(kind)):
        yield (
            other,
            f"%r = {'fpext' if WIDTHS[element(other)] > WIDTHS[element(kind)] else 'fptrunc'} {kind} %a to {other}",
        )


def memory_operations(kind: str, space: int) -> Iterator[Operation]:
    """%place holds 32 bytes that are the work-item's own."""
    pointer, is_integer = f"ptr addrspace({space})", kind in INTEGERS
    start = f"store volatile {kind} %a, {pointer} %place"
    yield kind, f"{start}; %r = load volatile {kind}, {pointer} %place"
    unaligned = f"%x = getelementptr i8, {pointer} %place, i32 5; store volatile {kind} %b, {pointer} %x, align 1"
    yield kind, f"{unaligned}; %r = load volatile {kind}, {pointer} %x, align 1"
    for name in ("sext", "zext") if is_integer and kind != "i64" else ():
        yield "i64", f"{start}; %x = load volatile {kind}, {pointer} %place; %r = {name} {kind} %x to i64"
    names = ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "uinc_wrap", "udec_wrap"]
    ordering = 'syncscope("agent") acq_rel'
    for name in [] if length(kind) > 1 else names if is_integer else ["xchg", "fadd", "fsub"]:
        update = f"atomicrmw {name} {pointer} %place, {kind} %b {ordering}"
        yield kind, f"{start}; %x = {update}; %r = {update}, !amdgpu.no.fine.grained.memory !{{}}"
    if is_integer:
        swap = f"cmpxchg {pointer} %place, {kind} %b, {kind} %c {ordering} monotonic"
        yield kind, f"{start}; %x = {swap}; %r = load volatile {kind}, {pointer} %place"


def kernel_text(kind: str, operations: list[Operation], is_uniform: bool, space: int) -> str:
    lines = [
        "entry:",
        "%private = alloca [32 x i8], align 16, addrspace(5)",
        f"%i = call i32 @llvm.amdgcn.{'workgroup' if is_uniform else 'workitem'}.id.x()",
        f"%j = call i32 @llvm.amdgcn.{'workgroup' if is_uniform else 'workitem'}.id.y()",
        f"%row = mul i32 %j, {COUNT}",
        "%id = add i32 %row, %i",
        "%sum = add i32 %i, %j",
        f"%k = and i32 %sum, {COUNT - 1}",
        "%own = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %id",
        "%global = getelementptr [32 x i8], ptr addrspace(1) %spare, i32 %id",
        "%local = getelementptr [32 x i8], ptr addrspace(3) @shared, i32 %id",
        "%global.flat = addrspacecast ptr addrspace(1) %global to ptr",
        "%local.flat = addrspacecast ptr addrspace(3) %local to ptr",
        "%is_odd = trunc i32 %id to i1",
        "%flat = select i1 %is_odd, ptr %global.flat, ptr %local.flat",
    ]
    for name, index in zip("abc", "ijk", strict=True):
        lines.append(f"%{name}.at = getelementptr {element(kind)}, ptr addrspace(1) %in, i32 %{index}")
        lines.append(f"%{name} = load {kind}, ptr addrspace(1) %{name}.at, align {WIDTHS[element(kind)] // 8}")
    place = {0: "%flat", 1: "%global", 3: "%local", 5: "%private"}[space]
    for number, (result, code) in enumerate(operations):
        if is_float(result):  # The payload of a NaN is open.
            code += f"; %n = fcmp uno {result} %r, %r"
            code += f"; %s = select {like(result, 'i1')} %n, {result} {splat(result, 9.0)}, {result} %r"
        code += f"; %t = getelementptr i8, ptr addrspace(1) %own, i32 {number * ROW}"
        code += f"; store {result} %{'s' if is_float(result) else 'r'}, ptr addrspace(1) %t, align 16"
        lines += re.sub(r"%([n-z])\b", rf"%\g<1>{number}", code.replace("%place", place)).split("; ")
    parameters = ", ".join(f"ptr addrspace(1) noalias %{name}" for name in ("in", "out", "spare"))
    return "\n".join(
        [
            f'target datalayout = "{LAYOUT}"\ntarget triple = "amdgcn-amd-amdhsa"',
            f"@shared = internal addrspace(3) global [{32 * COUNT * COUNT} x i8] poison, align 16",
            f"define amdgpu_kernel void @kernel({parameters}) {{",
            *lines,
            "ret void\n}\n",
        ]
    )


def launch_for(kind: str, rows: int, is_uniform: bool) -> Launch:
    scalar = element(kind)
    top = 1 << (WIDTHS[scalar] - 1)
    values = FLOATS.get(
        scalar,
        f"0,1,2,3,7,-1,-2,-100,{top},{top - 1},{top // 2 + 5},{(1 << WIDTHS[scalar] // 2) - 1},0..{2 * top - 1}/4",
    )
    buffers = [f"{SUFFIXES.get(scalar, scalar)}:{values},1/4", f"u8:0/{rows * ROW}", f"u8:0/{32 * COUNT * COUNT}"]
    sizes = (f"{COUNT},{COUNT}", "1") if is_uniform else ("1", f"{COUNT},{COUNT}")
    return Launch(*sizes, [f"buffer:{buffer}" for buffer in buffers])


def suites() -> Iterator[tuple[str, str, list[Operation], bool, int]]:
    for kind in (*INTEGERS, *FLOATS, "<2 x i16>", "<4 x i8>", "<2 x half>", "<2 x float>"):
        operations = list((float_operations if is_float(kind) else integer_operations)(kind))
        yield f"{suffix(kind)}-divergent", kind, operations, False, 1
        yield f"{suffix(kind)}-uniform", kind, operations, True, 1
    for kind in (*INTEGERS, "float", "double", "<3 x i32>", "<4 x i32>", "<3 x i16>"):
        for name, space in (("flat", 0), ("global", 1), ("local", 3), ("private", 5)):
            yield f"{suffix(kind)}-{name}", kind, list(memory_operations(kind, space)), False, space


def explain(error: Failed, operations: list[Operation]) -> str:
    if not (found := re.match(r"word (\d+) of buffer 1", str(error))):
        return str(error)
    row, pair = divmod(4 * int(found[1]), ROW)
    return f"{operations[row][1]}, on values {pair // 16 % COUNT} and {pair // 16 // COUNT}: {error}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the names of suites, such as f32-uniform or local")
    parser.add_argument("--cpus", type=lambda text: text.split(","), default=CPUS, help=",".join(CPUS))
    parser.add_argument(
        "--compilers", type=lambda text: text.split(","), default=["hone-llc"], help=",".join(COMPILERS)
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the kernels here")
    args = parser.parse_args()
    require_hone()
    runs = failures = 0
    with tempfile.TemporaryDirectory() as temporary:
        scratch = args.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        for name, kind, operations, is_uniform, space in suites():
            if args.names and not any(part in name for part in args.names):
                continue
            module, launch = scratch / f"{name}.ll", launch_for(kind, len(operations), is_uniform)
            module.write_text(kernel_text(kind, operations, is_uniform, space))
            expected = interpret(module, launch, scratch)
            del expected.buffers[2]  # what is left there may be a NaN
            for cpu, compiler in ((cpu, compiler) for cpu in args.cpus for compiler in args.compilers):
                runs += 1
                try:
                    emulate(compile_kernel(compiler, module, cpu, scratch / "kernel.o"), launch, expected)
                except Failed as error:
                    failures += 1
                    print(f"{name}, {compiler} -mcpu={cpu}: {explain(error, operations)}", flush=True)
    finish(runs > 0 and failures == 0, f"{runs - failures} of {runs} suites agree")


if __name__ == "__main__":
    main()
