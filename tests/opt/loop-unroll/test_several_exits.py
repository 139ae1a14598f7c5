"""Unrolls seeded loops with several exits in every form, and runs them for each trip count and each way out."""

import os
import random
import re
import tempfile
import unittest
from pathlib import Path

from common import HONE, run

FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
LOOP_COUNT = int(os.environ.get("LOOP_COUNT", "6"))
MOST_TRIPS = 20
STAGES = 3
RUNTIME = ["-unroll-runtime", "-unroll-runtime-multi-exit"]
FORMS = {
    "epilog": ([*RUNTIME, "-unroll-runtime-epilog=true"], ".epil:"),
    "prolog": ([*RUNTIME, "-unroll-runtime-epilog=false"], ".prol:"),
}
CHECKS = ["-verify-each", "-verify-loop-lcssa", "-verify-dom-info", "-verify-loop-info"]

# Calls a loop with each trip count, and has it leave at each stage of each iteration, or not early at all.
DRIVER = f"""
@trace = global i32 0
@format = constant [10 x i8] c"%d %u %u\\0A\\00"
declare i32 @printf(ptr, ...)

define void @try_all(ptr %loop) noinline optnone {{
entry:
  br label %count
count:
  %n = phi i32 [ 0, %entry ], [ %n.next, %print ]
  %places = mul i32 %n, {STAGES}
  br label %call
call:
  %stop = phi i32 [ 0, %count ], [ %stop.next, %call ]
  %hash = phi i32 [ 0, %count ], [ %hash.next, %call ]
  %result = call i32 %loop(i32 %n, i32 %stop)
  %scaled = mul i32 %hash, 31
  %hash.next = add i32 %scaled, %result
  %stop.next = add i32 %stop, 1
  %more = icmp ult i32 %stop, %places
  br i1 %more, label %call, label %print
print:
  %trace = load i32, ptr @trace
  call i32 (ptr, ...) @printf(ptr @format, i32 %n, i32 %hash.next, i32 %trace)
  %n.next = add i32 %n, 1
  %again = icmp ult i32 %n, {MOST_TRIPS}
  br i1 %again, label %count, label %done
done:
  ret void
}}
"""


class Generator:
    """A loop is a row of stages. Each changes the sum in its own way, and leaves if `stop` names it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.seed = seed
        self.exits = {"finish": [], "early0": [], "early1": []}

    def work(self, k, value):
        """Defines %sum{k}, and ends in the block test{k}."""
        arms = f"%odd{k} = trunc i32 {value} to i1\n"
        other = f"%other{k} = xor i32 {value}, %place{k}\n"
        return self.random.choice(
            [
                f"br label %test{k}\ntest{k}:\n%sum{k} = add i32 {value}, %place{k}\n",
                f"{arms}br i1 %odd{k}, label %side{k}, label %test{k}\nside{k}:\n{other}br label %test{k}\n"
                f"test{k}:\n%sum{k} = phi i32 [ {value}, %stage{k} ], [ %other{k}, %side{k} ]\n",
                f"%old{k} = load i32, ptr @trace\n%new{k} = mul i32 %old{k}, 33\n%sum{k} = add i32 %new{k}, {value}\n"
                f"store i32 %sum{k}, ptr @trace\nbr label %test{k}\ntest{k}:\n",
                f"br label %inner{k}\ninner{k}:\n%rest{k} = phi i32 [ {value}, %stage{k} ], [ %sum{k}, %inner{k} ]\n"
                f"%sum{k} = lshr i32 %rest{k}, 9\n%big{k} = icmp ugt i32 %sum{k}, 70000\n"
                f"br i1 %big{k}, label %inner{k}, label %test{k}, !llvm.loop !0\ntest{k}:\n",
            ]
        )

    def stage(self, k, value):
        exit_block = self.random.choice(list(self.exits))
        entry = f"[ {self.random.choice([f'%sum{k}', f'%place{k}', '%sum', '7'])}, %test{k} ]"
        text = f"stage{k}:\n%place{k} = add i32 %base, {k}\n{self.work(k, value)}"
        if self.random.random() < 0.3:
            self.exits[exit_block] += [entry, entry]
            cases = f"i32 0, label %{exit_block} i32 1000, label %{exit_block}"
            return f"{text}%left{k} = sub i32 %stop, %place{k}\nswitch i32 %left{k}, label %stage{k + 1} [ {cases} ]\n"
        self.exits[exit_block].append(entry)
        return (
            f"{text}%hit{k} = icmp eq i32 %stop, %place{k}\nbr i1 %hit{k}, label %{exit_block}, label %stage{k + 1}\n"
        )

    def counter(self):
        """Its type, start and step, and the test that goes on. The narrow one wraps around."""
        return self.random.choice(
            [
                ("i32", "0", "1", "icmp ult i32 %i.next, %n"),
                ("i32", "%n", "-1", "icmp sgt i32 %i.next, 0"),
                ("i32", "0", "3", "icmp slt i32 %i.next, %triple"),
                ("i8", "-9", "1", "icmp ne i8 %i.next, %narrow"),
            ]
        )

    def function(self):
        kind, start, step, test = self.counter()
        latch, last = f"%stage{STAGES}", f"%sum{STAGES - 1}"
        stages = "".join(self.stage(k, f"%sum{k - 1}" if k else "%sum") for k in range(STAGES))
        self.exits["finish"].append(f"[ {last}, {latch} ]")
        exits = "".join(
            f"{name}:\n%{name}.value = phi i32 {', '.join(entries)}\n"
            f"%{name}.result = xor i32 %{name}.value, {mark}\nret i32 %{name}.result\n"
            for mark, (name, entries) in enumerate(self.exits.items())
            if entries
        )
        return f"""
define i32 @loop{self.seed}(i32 %n, i32 %stop) {{
entry:
  %triple = mul i32 %n, 3
  %low = trunc i32 %n to i8
  %narrow = add i8 %low, -9
  %none = icmp eq i32 %n, 0
  br i1 %none, label %skip, label %header
skip:
  ret i32 -1
header:
  %i = phi {kind} [ {start}, %entry ], [ %i.next, {latch} ]
  %base = phi i32 [ 0, %entry ], [ %base.next, {latch} ]
  %sum = phi i32 [ {self.seed}, %entry ], [ %mixed, {latch} ]
  br label %stage0
{stages}stage{STAGES}:
  %mixed = mul i32 {last}, 40503
  %base.next = add i32 %base, {STAGES}
  %i.next = add nsw {kind} %i, {step}
  %more = {test}
  br i1 %more, label %header, label %finish
{exits}}}
"""


def program(seeds):
    calls = "".join(f"call void @try_all(ptr @loop{seed})\n" for seed in seeds)
    main = f"define i32 @main() {{\n{calls}ret i32 0\n}}\n"
    hints = '!0 = distinct !{!0, !1}\n!1 = !{!"llvm.loop.unroll.disable"}\n'
    return DRIVER + "".join(Generator(seed).function() for seed in seeds) + main + hints


class SeveralExits(unittest.TestCase):
    def output_of(self, module):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "loops.ll")
            path.write_text(module)
            result = run([HONE, "run", "--interpret", path])
        self.assertEqual(result.code, 0, result.err)
        return result.out

    def check(self, flags, mark):
        result = run([HONE, "opt", "-S", "-passes=loop-unroll", *CHECKS, *flags], stdin=self.module)
        self.assertEqual(result.code, 0, result.err)
        loops = re.findall(r"^define i32 @loop.*?^}", result.out, re.M | re.S)
        self.assertEqual([mark in loop for loop in loops], [True] * LOOP_COUNT)
        self.assertEqual(self.output_of(result.out), self.expected)

    def setUp(self):
        self.module = program(range(FIRST_SEED, FIRST_SEED + LOOP_COUNT))
        self.expected = self.output_of(self.module)
        self.assertEqual(self.expected.count("\n"), LOOP_COUNT * (MOST_TRIPS + 1))

    def test_remainders(self):
        for form, (flags, mark) in FORMS.items():
            for factor in (2, 3, 4, 8):
                with self.subTest(form=form, factor=factor):
                    self.check([*flags, f"-unroll-count={factor}"], mark)

    def test_straight_remainder(self):
        self.check([*FORMS["epilog"][0], "-unroll-count=4", "-unroll-remainder"], ".epil.2:")

    def test_every_test_kept(self):
        self.check(["-unroll-count=3"], "%more.2 =")

    def test_peeling(self):
        self.check(["-unroll-force-peel-count=3"], ".peel.2:")


if __name__ == "__main__":
    unittest.main()
