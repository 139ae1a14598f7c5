"""Runs the control-flow and range passes on seeded random functions, under the verifier and the validator."""

import os
import random
import unittest

from common import HONE, run

PIPELINES = [
    "simplifycfg",
    "simplifycfg<hoist-common-insts;sink-common-insts;switch-range-to-icmp;switch-to-lookup;forward-switch-cond;"
    "no-keep-loops>",
    "jump-threading",
    "correlated-propagation",
    "constraint-elimination",
    "sccp",
    "adce",
    "default<O2>",
]
FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
FUNCTION_COUNT = int(os.environ.get("FUNCTION_COUNT", "60"))
PREDICATES = ["eq", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge", "samesign ult"]
OPERATIONS = ["add", "add nsw", "add nuw", "sub", "sub nuw", "and", "or", "xor", "mul", "lshr", "ashr", "urem", "sdiv"]
PRELUDE = 'target triple = "x86_64-unknown-linux-gnu"\ndeclare void @effect(i8)\n'


class Generator:
    """Few values, small constants and short blocks, so that conditions are often related."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.seed = seed
        self.count = 0

    def chance(self, probability):
        return self.random.random() < probability

    def number(self):
        return str(self.random.choice([0, 0, 1, 1, 2, 3, 4, 5, 7, -1, -2, 127, -128]))

    def value(self, scope, kind, constants=0.1):
        if self.chance(constants):
            if self.chance(0.03):
                return self.random.choice(["undef", "poison"])
            return self.number() if kind == "i8" else self.random.choice(["true", "false"])
        fitting = [name for name, its_kind in scope if its_kind == kind]
        return fitting[-1] if self.chance(0.35) else self.random.choice(fitting)

    def define(self, lines, scope, kind, text):
        self.count += 1
        lines.append(f"%v{self.count} = {text}")
        scope.append((f"%v{self.count}", kind))
        return scope[-1][0]

    def comparison(self, lines, scope):
        left, right = self.value(scope, "i8", 0), self.value(scope, "i8", 0.7)
        return self.define(lines, scope, "i1", f"icmp {self.random.choice(PREDICATES)} i8 {left}, {right}")

    def instruction(self, lines, scope):
        x, y = self.value(scope, "i8"), self.value(scope, "i8", 0.7)
        a, b = self.value(scope, "i1", 0), self.value(scope, "i1")
        operation = self.random.choice(OPERATIONS)
        right = self.random.choice("1237") if operation in ("lshr", "ashr", "urem", "sdiv") else y
        extreme = self.random.choice(["umin", "umax", "smin", "smax", "usub.sat"])
        kind, text = self.random.choice(
            [
                *[("i8", f"{operation} i8 {x}, {right}")] * 3,
                ("i8", f"select i1 {a}, i8 {x}, i8 {y}"),
                ("i8", f"select i1 {a}, i8 {self.number()}, i8 {self.number()}"),
                ("i8", f"call i8 @llvm.{extreme}.i8(i8 {x}, i8 {y})"),
                ("i8", self.random.choice([f"zext i1 {a} to i8", f"freeze i8 {x}"])),
                ("i8", "load i8, ptr %p"),
                ("i1", f"{self.random.choice(['and', 'or', 'xor'])} i1 {a}, {b}"),
                ("i1", self.random.choice([f"select i1 {a}, i1 true, i1 {b}", f"select i1 {a}, i1 {b}, i1 false"])),
                ("i1", self.random.choice([f"trunc i8 {x} to i1", f"freeze i1 {a}"])),
                ("void", f"store i8 {y}, ptr %p"),
                ("void", f"call void @effect(i8 {y})"),
            ]
        )
        if kind == "void":
            lines.append(text)
        else:
            self.define(lines, scope, kind, text)

    def terminator(self, lines, scope, targets):
        labels = [f"label %b{target}" for target in targets]
        if not labels:
            return "unreachable" if self.chance(0.08) else f"ret i8 {self.value(scope, 'i8')}"
        if len(labels) == 1:
            return f"br {labels[0]}"
        if len(labels) == 2:
            condition = self.comparison(lines, scope) if self.chance(0.7) else self.value(scope, "i1", 0)
            return f"br i1 {condition}, {labels[0]}, {labels[1]}"
        step = self.random.choice([1, 1, 1, 4])
        numbers = self.random.sample(range(-step, 7 * step, step), len(labels) - 1)
        cases = " ".join(f"i8 {number}, {label}" for number, label in zip(numbers, labels[1:]))
        return f"switch i8 {self.value(scope, 'i8', 0)}, {labels[0]} [ {cases} ]"

    def successors(self, block, size):
        if block == size - 1 or (block > 1 and self.chance(0.08)):
            return []
        count = self.random.choice([1, 1, 1, 2, 2, 2, 2, 2, 4, 6])
        targets = [self.random.randint(block + 1, min(size - 1, block + count + 1)) for _ in range(count)]
        if self.chance(0.8):
            targets[self.random.randrange(count)] = block + 1
        if count > 1 and block > 0 and self.chance(0.12):
            targets[0] = self.random.randint(1, block)
        return targets

    def function(self):
        size = self.random.randint(3, 11)
        edges = [self.successors(block, size) for block in range(size)]
        sources = [[source for source in range(size) for to in edges[source] if to == block] for block in range(size)]
        dominators = find_dominators(sources)
        arguments = [("%x", "i8"), ("%y", "i8"), ("%c", "i1")]
        own, scopes, phis, bodies = {}, {}, {}, {}
        for block in range(size):
            above = sorted(dominators[block] & set(range(block)))
            scope = arguments + [value for dominator in above for value in own[dominator]]
            inherited = len(scope)
            phi_count = self.random.choice([0, 1, 1, 2]) if len(set(sources[block])) > 1 else 0
            phis[block] = [(f"%p{block}.{i}", self.random.choice(["i8", "i8", "i1"])) for i in range(phi_count)]
            scope += phis[block]
            lines = []
            for _ in range(self.random.choice([0, 0, 0, 1, 1, 2, 3])):
                (self.comparison if self.chance(0.25) else self.instruction)(lines, scope)
            lines.append(self.terminator(lines, scope, edges[block]))
            own[block], scopes[block], bodies[block] = scope[inherited:], scope, lines
        text = [f"define i8 @f{self.seed}(i8 %x, i8 noundef %y, i1 %c, ptr dereferenceable(1) %p) {{"]
        for block in range(size):
            text.append(f"b{block}:")
            for name, kind in phis[block]:
                constants = self.random.choice([0.3, 0.6, 1])
                values = {source: self.value(scopes[source], kind, constants) for source in sources[block]}
                text.append(f"{name} = phi {kind} " + ", ".join(f"[ {values[s]}, %b{s} ]" for s in sources[block]))
            text += bodies[block]
        return "\n".join([*text, "}\n"])


def find_dominators(sources):
    """An unreachable block is left with all blocks, which is right: it may use any value."""
    dominators = [{0}] + [set(range(len(sources))) for _ in sources[1:]]
    for _ in sources:
        for block in range(1, len(sources)):
            dominators[block] = dominators[block].intersection(*(dominators[s] | {block} for s in sources[block]))
    return dominators


class RandomControlFlow(unittest.TestCase):
    def test_passes_keep_behaviour(self):
        seeds = range(FIRST_SEED, FIRST_SEED + FUNCTION_COUNT)
        module = PRELUDE + "".join(Generator(seed).function() for seed in seeds)
        unchanged = run([HONE, "opt", "-S"], stdin=module).out
        for pipeline in PIPELINES:
            for limit in ([], ["-work-limit=1"]):
                with self.subTest(pipeline=pipeline, limit=limit):
                    flags = ["-S", "-verify-each", "--validate", *limit, f"-passes={pipeline}"]
                    result = run([HONE, "opt", *flags], stdin=module)
                    self.assertEqual(result.code, 0, result.err)
                    self.assertNotEqual(result.out, unchanged)


if __name__ == "__main__":
    unittest.main()
