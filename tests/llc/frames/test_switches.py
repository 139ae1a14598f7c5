"""Random switches of every density and width, run on every case and its neighbours."""

import os
import random
import tempfile
import unittest
from pathlib import Path

from common import HONE, OBJECT, must, run

FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
FUNCTION_COUNT = int(os.environ.get("FUNCTION_COUNT", "150"))


def random_cases(chance, width):
    """By value, the number of its target. They come in clumps, some at the ends of the type."""
    cases = {}
    for _ in range(chance.choice([1, 1, 2, 5])):
        value = chance.choice([0, 1, 2, 30, -3, 2 ** (width - 1) - 5, chance.getrandbits(width)])
        targets, step = chance.choice([1, 2, 3, 9]), chance.choice([1, 2, 5, 40])
        for _ in range(chance.choice([1, 3, 5, 12, 40])):
            cases[value % 2**width] = chance.randrange(targets) + 1
            value += chance.randint(1, step)
    return cases


def function_and_checks(seed):
    chance = random.Random(seed)
    width = chance.choice([1, 3, 8, 8, 16, 32, 32, 33, 64, 64, 100])
    cases = random_cases(chance, width)
    kind, mask = f"i{width}", chance.choice([-1, -1, -1, 7, 63]) % 2**width
    is_exhaustive = chance.random() < 0.2
    weights = ", ".join(f"i32 {chance.choice([0, 1, 50, 100000])}" for _ in range(len(cases) + 1))
    profile = chance.choice(["", f', !prof !{{!"branch_weights", {weights}}}'])
    targets = sorted(set(cases.values()))
    # Target 1 is the join itself, so that its phi has an entry for each edge.
    arms = " ".join(f"{kind} {value}, label %t{target}" for value, target in cases.items())
    entries = ["[1, %entry]" for target in cases.values() if target == 1]
    entries += [f"[{target}, %t{target}]" for target in targets + [0] * (not is_exhaustive) if target != 1]
    text = f"""
define i32 @f{seed}({kind} %x) {chance.choice(["", "", "optsize", '"no-jump-tables"="true"'])} {{
entry:
  %subject = and {kind} %x, {mask}
  switch {kind} %subject, label %t0 [{arms}]{profile}
t0:
  {"unreachable" if is_exhaustive else "br label %t1"}
{"".join(f"t{target}: br label %t1 " for target in targets if target != 1)}
t1:
  %result = phi i32 {", ".join(entries)}
  ret i32 %result
}}
"""
    probes = {(value + step) % 2**width for value in [*cases, 0, 2 ** (width - 1)] for step in (-1, 0, 1)}
    checks = "".join(
        f"  %r{probe} = call i32 @f{seed}({kind} {probe})\n"
        f"  call void @expect(i32 {seed}, i32 %r{probe}, i32 {cases.get(probe & mask, 0)})\n"
        for probe in sorted(probes)
        if probe & mask in cases or not is_exhaustive
    )
    return text + f"define void @check{seed}() {{\n{checks}  ret void\n}}\n"


PRELUDE = """
@format = constant [9 x i8] c"seed %d\\0A\\00"
declare i32 @printf(ptr, ...)
define void @expect(i32 %seed, i32 %found, i32 %expected) {
  %same = icmp eq i32 %found, %expected
  br i1 %same, label %done, label %wrong
wrong:
  call i32 (ptr, ...) @printf(ptr @format, i32 %seed)
  br label %done
done:
  ret void
}
"""


class Switches(unittest.TestCase):
    def test_each_value_reaches_its_target(self):
        seeds = range(FIRST_SEED, FIRST_SEED + FUNCTION_COUNT)
        calls = "".join(f"  call void @check{seed}()\n" for seed in seeds)
        module = PRELUDE + "".join(map(function_and_checks, seeds)) + f"define i32 @main() {{\n{calls}  ret i32 0\n}}\n"
        for level in ("-O0", "-O2"):
            with self.subTest(level=level), tempfile.TemporaryDirectory() as folder:
                code, program = Path(folder) / "switches.o", Path(folder) / "switches"
                must([HONE, "llc", level, "-verify-machineinstrs", *OBJECT, "-o", code], stdin=module)
                must(["cc", code, "-o", program])
                result = run([program])
                self.assertEqual((result.code, result.out), (0, ""))


if __name__ == "__main__":
    unittest.main()
