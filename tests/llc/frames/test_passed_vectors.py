"""Calls between hone's code and llc's, in both directions, with the types that C cannot pass directly.

A type is a vector, as (length, element); a scalar, as its name; or a struct, as a list. Each callee takes enough of one
type to fill the registers, with numbers between them, checks them all, and returns one.
"""

import random
import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, OBJECT, must, run

LENGTHS = {
    "i1": [1, 3, 4, 16, 17, 32, 64],
    "i4": [2, 3, 32],
    "i8": [2, 3, 4, 7, 9, 17],
    "i16": [3, 5, 9],
    "i24": [4, 8],
    "i32": [1, 2, 3, 5, 9, 16],
    "i48": [2, 4],
    "i64": [3, 5],
    "i128": [1, 2],
    "half": [1, 3, 9],
    "float": [2, 3, 5],
    "double": [3, 5],
}
TYPES = [(length, element) for element, lengths in LENGTHS.items() for length in lengths] + [
    ["double", "float", "double", "float"],
    ["double"] * 5,
    ["fp128"] * 3,
    ["half"] * 3,
    [(4, "i32"), (4, "i32"), "float"],
    [(3, "i8"), (4, "i1")],
    ["i8", (2, "i8"), "i8", (5, "i1"), (3, "i16"), [(3, "float")]],
]
FLOAT_WIDTHS = {"half": 16, "float": 32, "double": 64, "fp128": 128}


def spelled(kind):
    if isinstance(kind, list):
        return "{" + ", ".join(map(spelled, kind)) + "}"
    return kind if isinstance(kind, str) else f"<{kind[0]} x {kind[1]}>"


def width(kind):
    return FLOAT_WIDTHS.get(kind) or int(kind[1:]) if isinstance(kind, str) else kind[0] * width(kind[1])


def constant(kind, numbers):
    if isinstance(kind, list):
        return "{" + ", ".join(f"{spelled(member)} {constant(member, numbers)}" for member in kind) + "}"
    if isinstance(kind, tuple):
        return "<" + ", ".join(f"{kind[1]} {constant(kind[1], numbers)}" for _ in range(kind[0])) + ">"
    if kind == "fp128":
        return f"0xL{numbers.getrandbits(64):016X}4000000000000000"
    return f"{numbers.randrange(1000)}.0" if kind in FLOAT_WIDTHS else str(numbers.getrandbits(width(kind)))


def check(kind, value, expected, name):
    """Code that reports `name` if the two differ."""
    if isinstance(kind, list):
        return "".join(
            f"{value}.{i} = extractvalue {spelled(kind)} {value}, {i}\n"
            f"{value}.{i}.wanted = extractvalue {spelled(kind)} {expected}, {i}\n"
            + check(member, f"{value}.{i}", f"{value}.{i}.wanted", name)
            for i, member in enumerate(kind)
        )
    bits = f"i{width(kind)}"
    return f"""{value}.bits = bitcast {spelled(kind)} {value} to {bits}
{value}.right = bitcast {spelled(kind)} {expected} to {bits}
{value}.same = icmp eq {bits} {value}.bits, {value}.right
call void @expect(i1 zeroext {value}.same, ptr {name})
"""


def functions(index, kind, side, other):
    numbers = random.Random(index)
    written, name = spelled(kind), f"@name{index}"
    is_short = not isinstance(kind, list) and width(kind) <= 64 and kind[0] <= 4
    kinds = [kind, "i64", kind, "double"] + [kind, "double"] * 3 * is_short + [kind]
    values = [constant(each, numbers) for each in kinds]
    parameters = ", ".join(f"{spelled(each)} %a{i}" for i, each in enumerate(kinds))
    arguments = ", ".join(f"{spelled(each)} {value}" for each, value in zip(kinds, values, strict=True))
    return f"""
{name} = private constant [{len(written) + 1} x i8] c"{written}\\00"
declare {written} @callee{index}.{other}({parameters})
define {written} @callee{index}.{side}({parameters}) {{
{"".join(check(each, f"%a{i}", values[i], name) for i, each in enumerate(kinds))}ret {written} %a2
}}
define internal {written} @forward{index}({parameters}) {{
%result = {"musttail" if side == "hone" else ""} call {written} @callee{index}.{other}({parameters})
ret {written} %result
}}
define internal void @caller{index}() personality ptr @expect {{
%result = invoke {written} @forward{index}({arguments}) to label %next unwind label %pad
next:
{check(kind, "%result", values[2], name)}ret void
pad:
landingpad {{ptr, i32}} cleanup
unreachable
}}
"""


def module(side, other):
    calls = "".join(f"call void @caller{index}()\n" for index in range(len(TYPES)))
    bodies = "".join(functions(index, kind, side, other) for index, kind in enumerate(TYPES))
    return f"declare void @expect(i1 zeroext, ptr)\n{bodies}define void @run_{side}() {{\n{calls}ret void\n}}"


MAIN = """
int puts(const char *);
void run_hone(void), run_llc(void);
void expect(_Bool holds, const char *name) { if (!holds) puts(name); }
int main(void) { run_hone(); run_llc(); }
"""


class PassedVectors(unittest.TestCase):
    def check(self, *flags):
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs, executable = (Path(folder) / name for name in ("hone.o", "llc.o", "program"))
            flags = (*flags, "-mtriple=x86_64-linux-gnu", *OBJECT)
            must([HONE, "llc", "-verify-machineinstrs", *flags, "-o", ours], stdin=module("hone", "llc"))
            must([LLVM / "llc", "-O1", *flags, "-o", theirs], stdin=module("llc", "hone"))
            must(["gcc", ours, theirs, "-xc", "-", "-o", executable], stdin=MAIN)
            result = run([executable])
            self.assertEqual((result.code, sorted(set(result.out.splitlines()))), (0, []))

    def test_sse2(self):
        self.check()

    @unittest.skipUnless("avx2" in Path("/proc/cpuinfo").read_text(), "needs AVX2")
    def test_avx2(self):
        self.check("-mattr=+avx2")


if __name__ == "__main__":
    unittest.main()
