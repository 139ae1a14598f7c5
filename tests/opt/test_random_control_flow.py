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
    "fix-irreducible",
    "unify-loop-exits",
    "structurizecfg",
    "default<O2>",
]
FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
FUNCTION_COUNT = int(os.environ.get("FUNCTION_COUNT", "60"))
PREDICATES = ["eq", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge", "samesign ult"]
OPERATIONS = ["add", "add", "add nsw", "add nuw", "sub", "sub nuw", "and", "or", "or disjoint", "xor", "mul"]
PARTIAL_OPERATIONS = ["shl", "lshr", "ashr", "udiv", "urem", "sdiv", "srem"]
INTRINSICS = ["umin", "umax", "smin", "smax", "usub.sat", "sadd.sat", "scmp.i8", "ucmp.i8"]
CHECKED = ["uadd", "sadd", "usub", "ssub", "umul", "smul"]
ARGUMENTS = [("%x", "i8"), ("%y", "i8"), ("%c", "i1")]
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
        if self.chance(0.06):
            name = f"llvm.{self.random.choice(CHECKED)}.with.overflow.i8"
            pair = self.define(lines, scope, "pair", f"call {{ i8, i1 }} @{name}(i8 {x}, i8 {y})")
            self.define(lines, scope, "i8", f"extractvalue {{ i8, i1 }} {pair}, 0")
            self.define(lines, scope, "i1", f"extractvalue {{ i8, i1 }} {pair}, 1")
            return
        operation = self.random.choice(OPERATIONS + PARTIAL_OPERATIONS)
        right = self.random.choice("1237") if operation in PARTIAL_OPERATIONS and self.chance(0.8) else y
        extreme = self.random.choice(INTRINSICS)
        unary = f"{self.random.choice(['abs', 'ctlz', 'cttz'])}.i8(i8 {x}, i1 {self.random.choice(['true', 'false'])})"
        kind, text = self.random.choice(
            [
                *[("i8", f"{operation} i8 {x}, {right}")] * 3,
                ("i8", f"select i1 {a}, i8 {x}, i8 {y}"),
                ("i8", f"select i1 {a}, i8 {self.number()}, i8 {self.number()}"),
                ("i8", f"call i8 @llvm.{extreme}.i8(i8 {x}, i8 {y})"),
                ("i8", self.random.choice([f"zext i1 {a} to i8", f"freeze i8 {x}"])),
                ("i8", "call i8 @llvm." + self.random.choice([unary, f"ctpop.i8(i8 {x})"])),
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
            weights = ', !prof !{!"branch_weights", i32 7, i32 3}' if self.chance(0.2) else ""
            return f"br i1 {condition}, {labels[0]}, {labels[1]}{weights}"
        step = self.random.choice([1, 1, 1, 4])
        numbers = self.random.sample(range(-step, 7 * step, step), len(labels) - 1)
        cases = " ".join(f"i8 {number}, {label}" for number, label in zip(numbers, labels[1:], strict=True))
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

    def header(self):
        return f"define i8 @f{self.seed}(i8 %x, i8 noundef %y, i1 %c, ptr dereferenceable(1) %p) {{"

    def function(self):
        shape = self.random.choice([self.any_graph] * 4 + [self.counted_loop, self.choice_of_constants])
        return "\n".join([self.header(), *shape(), "}\n"])

    def counted_loop(self):
        """A guarded counter that is tested at the top or the bottom, with comparisons of it in between."""
        scope = list(ARGUMENTS)
        start, limit = (self.value(scope, "i8", 0.4) for _ in range(2))
        step = (
            self.random.choice(["add", "add nuw", "add nsw"]) + " i8 %i, " + self.random.choice(["1", "1", "-1", "2"])
        )
        stop = self.random.choice(["eq", "eq", "uge", "sge"])
        top, bottom = self.random.choice([("%at_top", "false"), ("false", "%at_bottom")])
        checks = []
        for _ in range(4):
            left, right = self.random.choice(["%i", "%next"]), self.random.choice([start, limit])
            check = self.define(checks, scope, "i1", f"icmp {self.random.choice(PREDICATES)} i8 {left}, {right}")
            checks.append(f"call void @effect(i8 {self.define(checks, scope, 'i8', f'zext i1 {check} to i8')})")
        return [
            f"entry:\n%enters = icmp {self.random.choice(PREDICATES)} i8 {start}, {limit}",
            "br i1 %enters, label %top, label %exit",
            f"top:\n%i = phi i8 [ {start}, %entry ], [ %next, %body ]\n%at_top = icmp {stop} i8 %i, {limit}",
            f"br i1 {top}, label %exit, label %body\nbody:\n%next = {step}",
            *checks,
            f"%at_bottom = icmp {stop} i8 %next, {limit}\nbr i1 {bottom}, label %exit, label %top\nexit:\nret i8 0",
        ]

    def choice_of_constants(self):
        step, first = self.random.choice([1, 1, 1, 2, 4]), self.random.choice([0, 0, 1, -3, 120])
        numbers = [first + step * i for i in self.random.sample(range(12), self.random.randint(2, 11))]
        palette = [self.number() for _ in range(self.random.choice([2, 9]))]
        results = [self.random.choice(palette) for _ in numbers] if self.chance(0.8) else [3 * n % 256 for n in numbers]
        cases = " ".join(f"i8 {number % 256}, label %case{i}" for i, number in enumerate(numbers))
        entries = [f"[ {result}, %case{i} ]" for i, result in enumerate(results)]
        default = self.random.choice(["unreachable", "br label %join", "call void @effect(i8 0)\nbr label %join"])
        if default != "unreachable":
            entries.append(f"[ {self.value(ARGUMENTS, 'i8', 0.8)}, %default ]")
        return [
            f"entry:\n%subject = and i8 %x, {self.random.choice([-1, -1, 7, 15])}",
            f"switch i8 %subject, label %default [ {cases} ]\ndefault:\n{default}",
            *(f"case{i}:\nbr label %join" for i in range(len(numbers))),
            f"join:\n%result = phi i8 {', '.join(entries)}\nret i8 %result",
        ]

    def any_graph(self):
        size = self.random.randint(3, 11)
        edges = [self.successors(block, size) for block in range(size)]
        sources = [[source for source in range(size) for to in edges[source] if to == block] for block in range(size)]
        dominators = find_dominators(sources)
        own, scopes, phis, bodies = {}, {}, {}, {}
        for block in range(size):
            above = sorted(dominators[block] & set(range(block)))
            scope = ARGUMENTS + [value for dominator in above for value in own[dominator]]
            inherited = len(scope)
            phi_count = self.random.choice([0, 1, 1, 2]) if len(set(sources[block])) > 1 else 0
            phis[block] = [(f"%p{block}.{i}", self.random.choice(["i8", "i8", "i1"])) for i in range(phi_count)]
            scope += phis[block]
            lines = []
            for _ in range(self.random.choice([0, 0, 0, 1, 1, 2, 3])):
                (self.comparison if self.chance(0.25) else self.instruction)(lines, scope)
            lines.append(self.terminator(lines, scope, edges[block]))
            own[block], scopes[block], bodies[block] = scope[inherited:], scope, lines
        text = []
        for block in range(size):
            text.append(f"b{block}:")
            for name, kind in phis[block]:
                constants = self.random.choice([0.3, 0.6, 1])
                values = {source: self.value(scopes[source], kind, constants) for source in sources[block]}
                text.append(f"{name} = phi {kind} " + ", ".join(f"[ {values[s]}, %b{s} ]" for s in sources[block]))
            text += bodies[block]
        return text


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
