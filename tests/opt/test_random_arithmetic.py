"""Random trees of integer operations, and random floating-point loops, keep their behaviour under the validator."""

import random
import unittest

from common import HONE, must

SEEDS = range(150)


def integer_tree(seed):
    """Few leaves and few operations, so that terms repeat, cancel and share factors."""
    rng = random.Random(seed)
    opcodes = rng.choice(
        [["add", "sub", "mul", "shl"], ["and", "or", "xor"], ["add", "sub", "xor", "or", "mul", "and"]]
    )
    flags = {"add": ["nsw", "nuw"], "sub": ["nsw"], "mul": ["nuw"], "shl": ["nuw"], "or": ["disjoint"]}
    values, unused, lines = ["%a", "%b", "%c"], [], []

    def pick():
        if unused and rng.random() < 0.6:
            return unused.pop(rng.randrange(len(unused)))
        return rng.choice([*values[:3] * 2, rng.choice(values), str(rng.choice([-1, 0, 2, 3, -3, -128]))])

    while len(lines) < 10 or len(unused) > 1:
        opcode = rng.choice(opcodes)
        flag = rng.choice(["", "", "", *flags.get(opcode, [])])
        left = pick()
        right = rng.randrange(8) if opcode == "shl" else unused.pop() if len(lines) >= 10 and unused else pick()
        name = f"%v{len(lines)}"
        lines.append(f"{name} = {opcode} {flag} i8 {left}, {right}")
        values.append(name)
        unused.append(name)
    lines += [f"%low = trunc i8 {values[-1]} to i{rng.randrange(1, 8)}"]
    result = "i8 " + values[-1] if seed % 2 else lines[-1].split()[-1] + " %low"
    return "\n".join([f"define {result.split()[0]} @f{seed}(i8 %a, i8 %b, i8 %c) {{", *lines, f"ret {result}", "}"])


def float_loop(seed):
    """Constants lie near the limits of i32, of u32 and of exact doubles."""
    rng = random.Random(seed)
    values, lines = ["%x", "%i", "%start"], []
    for index in range(rng.randrange(1, 5)):
        constant = f"{rng.choice([0, 1, -1, 3, -7, 255, 2**24 + 1, 2**31 - 1, -(2**31), 2**32 - 1, 2**45])}.0"
        left, right = values[-1], rng.choice([*values, constant, constant])
        lines.append(f"%t{index} = fcmp {rng.choice(['olt', 'uge', 'oeq', 'une', 'ogt'])} double {left}, {right}")
        operation = rng.choice(
            [
                *(f"{opcode} double {left}, {right}" for opcode in ("fadd", "fsub", "fmul")),
                f"fneg double {left}",
                f"call double @llvm.fabs.f64(double {left})",
                f"select i1 %t{index}, double {left}, double {right}",
            ]
        )
        lines.append(f"%v{index} = {operation}")
        values.append(f"%v{index}")
    result = rng.choice(["double", "i64"])
    return f"""
define {result} @f{seed}(i8 noundef %a) {{
entry:
  %start = {rng.choice(["sitofp", "uitofp"])} i8 %a to double
  br label %loop
loop:
  %i = phi double [ 0.0, %entry ], [ %next, %loop ]
  %x = phi double [ %start, %entry ], [ %rest, %loop ]
  {" ".join(lines)}
  %rest = frem double {values[-1]}, {rng.choice([5, 251, 2**31, 2**32])}.0
  %next = fadd double %i, 1.0
  %more = fcmp olt double %next, 6.0
  br i1 %more, label %loop, label %done
done:
  %result = {"bitcast" if result == "double" else "fptosi"} double {rng.choice([*values[3:], "%rest"])} to {result}
  ret {result} %result
}}"""


def wide_loop(seed):
    rng = random.Random(seed)
    values, lines = ["%x", "%start", "%small"], []
    for index in range(rng.randrange(1, 5)):
        right = rng.choice([*values, 255, -3, 2**31, 2**40 + 5, "%wide"])
        lines.append(
            f"%v{index} = {rng.choice(['add nsw', 'sub', 'mul', 'and', 'and', 'xor'])} i64 {values[-1]}, {right}"
        )
        values.append(f"%v{index}")
    return f"""
define i64 @f{seed}(i32 %a, i8 %b, i64 %wide, ptr %p) {{
entry:
  %start = {rng.choice(["sext", "zext"])} i32 %a to i64
  %small = {rng.choice(["sext", "zext"])} i8 %b to i64
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i64 [ %start, %entry ], [ {values[-1]}, %loop ]
  {" ".join(lines)}
  %low = trunc i64 {rng.choice(values)} to i32
  store volatile i32 %low, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i64 {rng.choice([*values, 0])}
}}"""


class RandomArithmetic(unittest.TestCase):
    def optimized(self, make, passes):
        module = "\n".join(['target datalayout = "n8:16:32:64"', *(make(seed) for seed in SEEDS)])
        return must([HONE, "opt", "-S", "--validate", "-verify-each", f"-passes={passes}"], stdin=module).out

    def test_trees_shrink_and_keep_their_values(self):
        before = len(self.optimized(integer_tree, "dce").splitlines())
        for passes in ("reassociate", "bdce"):
            self.assertLess(len(self.optimized(integer_tree, passes).splitlines()), before)

    def test_loops_turn_to_integers_and_keep_their_values(self):
        output = self.optimized(float_loop, "infer-repr")
        for remainder in ("urem i32", "srem i32", "urem i64", "srem i64", "frem double"):
            self.assertIn(remainder, output)

    def test_wide_loops_narrow_and_keep_their_values(self):
        output = self.optimized(wide_loop, "infer-repr")
        self.assertIn("%x = phi i32", output)
        self.assertIn("%x = phi i64", output)


if __name__ == "__main__":
    unittest.main()
