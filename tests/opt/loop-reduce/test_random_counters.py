"""Reduces seeded loops whose values, addresses and tests grow at different rates, under the validator."""

import os
import random
import unittest

from common import HONE, run

FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
LOOP_COUNT = int(os.environ.get("LOOP_COUNT", "40"))
PRELUDE = "@table = global [4096 x i8] zeroinitializer\ndeclare void @use(i64)\n"


def steady_value(chooser, name):
    """Lines that define a multiple of the counter plus an invariant."""
    source = chooser.choice(["%i", "%i", "%i.next"])
    factor = chooser.choice(["1", "1", "2", "3", "-1", "-4", "%stride"])
    offset = chooser.choice(["0", "1", "-2", "%shift", "%start"])
    return f"{name}.scaled = mul i64 {source}, {factor}\n{name} = add i64 {name}.scaled, {offset}\n"


def steady_use(chooser, name):
    element = chooser.choice(["i8", "i16", "i32", "[3 x i8]"])
    address = f"{name}.at = getelementptr {element}, ptr %middle, i64 {name}\n"
    return steady_value(chooser, name) + chooser.choice(
        [
            f"{address}store i8 {chooser.randint(1, 99)}, ptr {name}.at\n",
            f"{address}{name}.old = load i8, ptr {name}.at\nstore volatile i8 {name}.old, ptr @table\n",
            f"call void @use(i64 {name})\n",
            f"{name}.low = trunc i64 {name} to i8\nstore volatile i8 {name}.low, ptr @table\n",
            f"{name}.hit = icmp eq i64 {name}, %shift\nstore volatile i1 {name}.hit, ptr @table\n",
        ]
    )


def function(seed):
    chooser = random.Random(seed)
    step = chooser.choice([1, 1, -1, 2])
    uses = "".join(steady_use(chooser, f"%v{k}") for k in range(chooser.randint(1, 4)))
    early = chooser.choice(["br i1 %leave, label %early, label %latch", "br label %latch", "br label %latch"])
    test = chooser.choice(["ne", "ne", "slt" if step > 0 else "sgt"])
    return f"""
define i64 @f{seed}(i4 %a, i4 %b, i4 %c, i3 %trips, i1 noundef %leave) {{
entry:
  %start = {chooser.choice(["sext i4 %a to i64", "add i64 0, 0"])}
  %stride = sext i4 %b to i64
  %shift = sext i4 %c to i64
  %count = zext i3 %trips to i64
  %span = mul i64 %count, {step}
  %last = add i64 %start, %span
  %end = add i64 %last, {step}
  %middle = getelementptr i8, ptr @table, i64 2048
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %latch ]
  %i.next = add nsw i64 %i, {step}
{uses}{steady_value(chooser, "%result")}{early}
latch:
  %more = icmp {test} i64 %i.next, %end
  br i1 %more, label %loop, label %done
early:
  ret i64 {chooser.choice(["0", "%result"])}
done:
  ret i64 {chooser.choice(["0", "%result", "%i.next"])}
}}
"""


class RandomCounters(unittest.TestCase):
    def test_behaviour_is_kept(self):
        loops = "".join(function(seed) for seed in range(FIRST_SEED, FIRST_SEED + LOOP_COUNT))
        for triple in ("x86_64-unknown-linux-gnu", "riscv64-unknown-linux-gnu"):
            with self.subTest(triple=triple):
                module = f'target triple = "{triple}"\n{PRELUDE}{loops}'
                result = run([HONE, "opt", "-S", "-verify-each", "--validate", "-passes=loop-reduce"], stdin=module)
                self.assertEqual(result.code, 0, result.err)
                self.assertGreater(result.out.count("%lsr.iv = phi"), LOOP_COUNT // 2)


if __name__ == "__main__":
    unittest.main()
