"""Random expressions on narrow integers, which the validator can try exhaustively.

They test what is not proved: the analyses, and the rewrites that are written in C.
"""

import random
import subprocess
import unittest

from common import HONE

WIDTHS = (1, 4, 4, 4, 6)
WRAP = ("", "", "nuw", "nsw", "nuw nsw")
EXACT = ("", "", "exact")
BINARY = {"add": WRAP, "sub": WRAP, "mul": WRAP, "shl": WRAP, "lshr": EXACT, "ashr": EXACT, "or": ("", "", "disjoint")}
BINARY |= {"and": ("",), "xor": ("",), "udiv": EXACT, "sdiv": EXACT, "urem": ("",), "srem": ("",)}
COMMON = ("add", "sub", "and", "or", "xor")
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
INTRINSICS = {"ctpop": 1, "bitreverse": 1, "abs": 1, "ctlz": 1, "cttz": 1, "fshl": 3, "fshr": 3}
INTRINSICS |= dict.fromkeys(("smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"), 2)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.values = {1: ["%c"], 4: ["%x", "%y"], 6: []}

    def emit(self, width, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        self.values[width].append(name)
        return name

    def constant(self, width):
        return str(self.random.choice((0, 1, -1, 1 << width - 1, *self.random.choices(range(1 << width), k=4))))

    def operand(self, width, depth, constant_odds=0.1):
        if self.random.random() < constant_odds:
            return self.constant(width)
        if self.values[width] and (depth <= 0 or self.random.random() < 0.25):
            return self.random.choice(self.values[width])
        return self.expression(width, depth - 1)

    def cast(self, width, depth):
        source = self.random.choice([other for other in (1, 4, 6) if other != width]) if depth >= 0 else 4
        spellings = ("zext", "zext nneg", "sext") if source < width else [f"trunc {flags}" for flags in WRAP]
        return self.emit(width, f"{self.random.choice(spellings)} i{source} {self.operand(source, depth)} to i{width}")

    def intrinsic(self, width, depth):
        name = self.random.choice(list(INTRINSICS))
        arguments = [f"i{width} {self.operand(width, depth, 0.5 * bool(i))}" for i in range(INTRINSICS[name])]
        arguments += [f"i1 {self.constant(1)}"] * (name in ("abs", "ctlz", "cttz"))
        return self.emit(width, f"call i{width} @llvm.{name}.i{width}({', '.join(arguments)})")

    def expression(self, width, depth):
        pick, choose = self.random.random(), self.random.choice
        if depth < 0 or pick < 0.14:
            return self.cast(width, depth)
        if pick < 0.28:
            arms = ", ".join(f"i{width} {self.operand(width, depth, 0.4)}" for _ in range(2))
            return self.emit(width, f"select i1 {self.operand(1, depth, 0)}, {arms}")
        if width == 1 and pick < 0.75:
            compared = choose(WIDTHS)
            sides = f"{self.operand(compared, depth, 0)}, {self.operand(compared, depth, 0.6)}"
            return self.emit(1, f"icmp {choose(('', '', '', 'samesign'))} {choose(PREDICATES)} i{compared} {sides}")
        if width > 1 and pick < 0.38:
            return self.intrinsic(width, depth)
        name = choose((*BINARY, *COMMON, *COMMON))
        sides = f"{self.operand(width, depth)}, {self.operand(width, depth, 0.45)}"
        return self.emit(width, f"{name} {choose(BINARY[name])} i{width} {sides}")

    def function(self, name):
        width = self.random.choice((1, *WIDTHS))
        if self.random.random() < 0.3:
            self.lines.append(f"br i1 {self.expression(1, 1)}, label %yes, label %no\nno:\n  ret i{width} 0\nyes:")
        self.lines.append(f"ret i{width} {self.expression(width, self.random.choice((1, 2, 3)))}")
        body = "".join(f"  {line}\n" for line in self.lines)
        return f"define i{width} @{name}(i4 %x, i4 %y, i1 %c) {{\n{body}}}\n"


def module_for(seeds):
    return "".join(Writer(seed).function(f"f{seed}") for seed in seeds)


class RandomExpressions(unittest.TestCase):
    def test_behaviour_is_kept(self):
        module = module_for(range(1000))
        for passes in ("instsimplify", "instcombine", "default<O1>"):
            command = [HONE, "opt", "--validate", "-verify-each", f"-passes={passes}", "-disable-output", "-"]
            result = subprocess.run(command, input=module, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 0, result.stderr)
