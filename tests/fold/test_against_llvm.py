"""Folds seeded operations on constants with both hone and LLVM.

The interpreter must accept LLVM's results, which tests the arithmetic that it shares with the folder; and it must
accept hone's, which tests what the folder does with undef, poison, lanes and bytes.
"""

import random
import re
import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, must, run

CASES = 1500
WIDTHS = [1, 3, 8, 16, 32, 33, 64, 80, 128, 200]
REALS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "fp128": 128}
FLAGS = {"add": "nuw nsw", "sub": "nuw nsw", "mul": "nuw nsw", "shl": "nuw nsw", "or": "disjoint", "and": "", "xor": ""}
FLAGS |= {"udiv": "exact", "sdiv": "exact", "lshr": "exact", "ashr": "exact", "urem": "", "srem": ""}
INTEGER_INTRINSICS = {"smax": 2, "umin": 2, "sadd.sat": 2, "uadd.sat": 2, "ssub.sat": 2, "usub.sat": 2, "fshl": 3}
INTEGER_INTRINSICS |= {"fshr": 3, "ctpop": 1, "bitreverse": 1}
REAL_INTRINSICS = {"fma": 3, "floor": 1, "round": 1, "roundeven": 1, "minnum": 2, "maximum": 2, "copysign": 2}


class Cases:
    """Each public method gives the type of a result, and the instruction that computes it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.globals = []

    def integer(self, width):
        edge = self.random.choice([0, 1 << width - 1, 1 << self.random.randrange(width), width])
        return self.random.choice([edge + self.random.randint(-2, 2), self.random.getrandbits(width)]) % (1 << width)

    def constant(self, kind):
        if lanes := re.fullmatch(r"[<\[](\d+) x (.*)[>\]]", kind):
            return kind[0] + ", ".join(self.typed(lanes[2]) for _ in range(int(lanes[1]))) + kind[-1]
        if self.random.random() < 0.04:
            return self.random.choice(["undef", "poison"])
        if kind not in REALS:
            return str(self.integer(int(kind[1:])))
        if self.random.random() < 0.5:
            return f"bitcast (i{REALS[kind]} {self.integer(REALS[kind])} to {kind})"
        number = self.random.choice(["0.0", "-0.0", "1.0", "2.5", "-3.5", "0.5", "100.0"])
        return "zeroinitializer" if kind == "fp128" else number

    def typed(self, kind):
        return f"{kind} {self.constant(kind)}"

    def shaped(self, *scalars):
        return [f"<2 x {scalar}>" for scalar in scalars] if self.random.random() < 0.2 else scalars

    def any_integer(self):
        return f"i{self.random.choice(WIDTHS)}"

    def any_real(self):
        return self.random.choice(list(REALS))

    def binary(self):
        (kind,), name = self.shaped(self.any_integer()), self.random.choice(list(FLAGS))
        flags = [flag for flag in FLAGS[name].split() if self.random.random() < 0.3]
        return kind, f"{name} {' '.join(flags)} {self.typed(kind)}, {self.constant(kind)}"

    def real_binary(self):
        (kind,), name = self.shaped(self.any_real()), self.random.choice(["fadd", "fsub", "fmul", "fdiv", "frem"])
        return kind, f"{name} {self.typed(kind)}, {self.constant(kind)}"

    def compare(self):
        is_real = self.random.random() < 0.4
        kind, result = self.shaped(self.any_real() if is_real else self.any_integer(), "i1")
        predicates = "oeq ogt ole one ord uno ueq ult uge une" if is_real else "eq ne ugt ule slt sge"
        predicate = self.random.choice(predicates.split())
        return result, f"{'fcmp' if is_real else 'icmp'} {predicate} {self.typed(kind)}, {self.constant(kind)}"

    def cast(self):
        narrow, wide = (f"i{width}" for width in sorted(self.random.sample(WIDTHS, 2)))
        real = self.any_real()
        casts = [("trunc", wide, narrow), ("zext", narrow, wide), ("sext", narrow, wide), ("sitofp", wide, real)]
        casts += [("uitofp", narrow, real), ("fptosi", real, wide), ("fptoui", real, narrow)]
        name, *kinds = self.random.choice([*casts, ("fptrunc", "double", "half"), ("fpext", "bfloat", "fp128")])
        source, result = self.shaped(*kinds)
        return result, f"{name} {self.typed(source)} to {result}"

    def bitcast(self):
        source, result = self.random.sample(["i64", "double", "<2 x i32>", "<4 x half>", "<8 x i8>", "<16 x i4>"], 2)
        return result, f"bitcast {self.typed(source)} to {result}"

    def intrinsic(self):
        is_real = self.random.random() < 0.4
        name, count = self.random.choice(list((REAL_INTRINSICS if is_real else INTEGER_INTRINSICS).items()))
        (kind,) = self.shaped(self.any_real() if is_real else self.any_integer())
        return kind, f"call {kind} @llvm.{name}({', '.join(self.typed(kind) for _ in range(count))})"

    def overflow(self):
        kind, name = self.any_integer(), self.random.choice(["sadd", "uadd", "ssub", "usub", "smul", "umul"])
        result = f"{{ {kind}, i1 }}"
        return result, f"call {result} @llvm.{name}.with.overflow({self.typed(kind)}, {self.typed(kind)})"

    def load(self):
        name, members = f"@g{len(self.globals)}", ["i8", "[3 x i16]", "<2 x float>", "i64", "[2 x double]"]
        self.globals.append(f"{name} = constant {{ {', '.join(members)} }} {{ {', '.join(map(self.typed, members))} }}")
        kind = self.random.choice(["i8", "i16", "i32", "i64", "float", "<2 x i16>", "i128"])
        return kind, f"load {kind}, ptr getelementptr (i8, ptr {name}, i64 {self.random.randrange(24)}), align 1"

    def module(self, layout):
        kinds = [self.binary, self.real_binary, self.compare, self.cast, self.bitcast, self.intrinsic, self.overflow]
        cases = [self.random.choice([*kinds, self.binary, self.load])() for _ in range(CASES)]
        functions = [
            f"define {kind} @f{index}() {{\n  %r = {instruction}\n  ret {kind} %r\n}}"
            for index, (kind, instruction) in enumerate(cases)
        ]
        return "\n".join([f'target datalayout = "{layout}"', *self.globals, *functions])


class AgainstLlvm(unittest.TestCase):
    def check(self, layout):
        with tempfile.TemporaryDirectory() as scratch:
            original = Path(scratch, "original.ll")
            original.write_text(must([LLVM / "opt", "-S"], stdin=Cases(layout).module(layout)).out)
            ours = must([HONE, "opt", "-S", "-passes=instsimplify", original]).out
            theirs = must([LLVM / "opt", "-S", "-passes=instsimplify", original]).out
            for folded in (ours, theirs):
                verdicts = run([HONE, "validate", original, "-"], stdin=folded).out.splitlines()
                self.assertEqual([line for line in verdicts if "refuted:" in line], [])
                self.assertGreater(int(verdicts[-1].split()[1]), CASES * 0.8)
            self.assertLessEqual(ours.count("%r = "), theirs.count("%r = "))

    def test_little_endian(self):
        self.check("e-i64:64")

    def test_big_endian(self):
        self.check("E-i64:64")
