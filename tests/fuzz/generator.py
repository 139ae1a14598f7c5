#!/usr/bin/env python3
"""Print a seeded module of small functions for an optimizer to get wrong.

They are rich in loops with several exits, phis, memory, flags and odd widths. Control flow is structured, and a few
variables are carried through it in SSA form, so most functions end and most runs are defined.
"""

import argparse
import random

WIDTHS = [8, 8, 16, 32, 32, 32, 32, 64, 64, 3, 7, 17, 33, 65, 128]
MEMORY_WIDTHS = [8, 16, 32, 32, 32, 64]
PREDICATES = ["eq", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
WRAP = ["", "", "", " nsw", " nuw", " nuw nsw"]
EXACT = ["", "", "", "", " exact"]
OPERATIONS = {"add": WRAP, "sub": WRAP, "mul": WRAP, "and": [""], "or": ["", "", "", " disjoint"], "xor": [""]}
BY_CONSTANT = {"shl": WRAP, "lshr": EXACT, "ashr": EXACT, "udiv": EXACT, "sdiv": EXACT, "urem": [""], "srem": [""]}
INTRINSICS = {"smax": 2, "smin": 2, "umax": 2, "umin": 2, "uadd.sat": 2, "ssub.sat": 2, "ctpop": 1, "fshl": 3}
OBJECT_SIZE = 64
PRELUDE = f"""\
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@shared = global [{OBJECT_SIZE} x i8] zeroinitializer, align 16
@table = internal constant [16 x i32] [{", ".join(f"i32 {n * n * 37 % 101 - 20}" for n in range(16))}], align 16

declare void @observe(i64)
declare void @note(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @escape(ptr)
declare i32 @pure(i32) nounwind willreturn memory(none)
"""


class Function:
    """One function as it is written. `variables` and `values` hold (width, operand) pairs that are available here."""

    def __init__(self, chooser, name, helpers):
        self.random, self.name, self.helpers = chooser, name, helpers
        self.lines, self.count, self.block = [], 0, "entry"
        self.widths = [chooser.choice(WIDTHS), chooser.choice(WIDTHS[:9])]
        self.parameters = [(chooser.choice(self.widths), f"%a{index}") for index in range(3)]
        self.variables, self.values, self.counters = list(self.parameters), list(self.parameters), []
        self.objects = ["%p", "%q", "%local", "%local", "@shared"]
        self.addresses = []
        self.loops = []  # For each open loop: the (block, variables) that leave it, and those that go round again.
        self.memory_weight = chooser.choice([0, 1, 3, 6])

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def emit(self, text):
        self.lines.append(f"  {text}")

    def define(self, text, width=None):
        name = self.fresh("%v")
        self.emit(f"{name} = {text}")
        if width:
            self.values.append((width, name))
        return name

    def start(self, block):
        self.lines.append(f"{block}:")
        self.block = block

    # ---- Values ----

    def constant(self, width):
        bit = 1 << self.random.randrange(width)
        small = self.random.randrange(-2, 10)
        number = self.random.choice([0, 1, -1, small, small, small, bit, bit - 1, -bit, 1 << width - 1, 255])
        return str((number + (1 << width - 1)) % (1 << width) - (1 << width - 1))

    def resize(self, value, width):
        own, name = value
        if own == width:
            return name
        casts = ["trunc"] * 6 + ["trunc nuw", "trunc nsw"] if own > width else ["zext", "sext"] * 3 + ["zext nneg"]
        return self.define(f"{self.random.choice(casts)} i{own} {name} to i{width}", width)

    def known(self, width):
        pool = self.random.choice([self.variables, self.values[-3:], self.values, self.counters or self.variables])
        fitting = [value for value in pool if value[0] == width]
        return self.resize(self.random.choice(fitting if fitting and self.chance(0.8) else pool), width)

    def operand(self, width, depth=0):
        if self.chance(0.35):
            return self.constant(width)
        return self.expression(width, depth - 1) if depth > 0 else self.known(width)

    def condition(self, depth=1):
        tests = [name for width, name in self.values if width == 1]
        if tests and self.chance(0.2):
            return self.random.choice(tests)
        if depth and self.chance(0.25):
            left, right = self.condition(depth - 1), self.condition(depth - 1)
            form = ["and i1 {}, {}", "or i1 {}, {}", "xor i1 {}, {}", "select i1 {}, i1 {}, i1 false"]
            return self.define(self.random.choice([*form, "select i1 {}, i1 true, i1 {}"]).format(left, right), 1)
        width = self.random.choice(self.widths)
        left, right = self.expression(width, depth - 1), self.operand(width)
        return self.define(f"icmp {self.random.choice(PREDICATES)} i{width} {left}, {right}", 1)

    def expression(self, width, depth):
        if depth < 0 or self.chance(0.1):
            return self.known(width)
        kinds = [self.arithmetic, self.by_constant, self.select, self.intrinsic, self.load, self.cast, self.unusual]
        return self.random.choices(kinds, [8, 4, 2, 1, self.memory_weight, 1.5, 0.7])[0](width, depth)

    def arithmetic(self, width, depth):
        operation, flags = self.random.choice(list(OPERATIONS.items()))
        operands = [self.expression(width, depth - 1), self.operand(width, depth)]
        self.random.shuffle(operands)
        return self.define(f"{operation}{self.random.choice(flags)} i{width} {', '.join(operands)}", width)

    def by_constant(self, width, depth):
        operation, flags = self.random.choice(list(BY_CONSTANT.items()))
        left, right = self.expression(width, depth - 1), str(self.random.randrange(1, min(width, 9)))
        if self.chance(0.2):
            right = self.known(width)
        elif self.chance(0.2):
            right = str(width - 1)
        return self.define(f"{operation}{self.random.choice(flags)} i{width} {left}, {right}", width)

    def select(self, width, depth):
        parts = self.condition(depth - 1 if depth else 0), self.operand(width, depth), self.operand(width)
        return self.define(f"select i1 {parts[0]}, i{width} {parts[1]}, i{width} {parts[2]}", width)

    def intrinsic(self, width, depth):
        name, count = self.random.choice([*INTRINSICS.items(), ("abs", 1), ("ctlz", 1), ("cttz", 1)])
        operands = [self.expression(width, depth - 1), *(self.operand(width) for _ in range(count - 1))]
        flag = [] if name in INTRINSICS else [f"i1 {self.random.choice(['true', 'false'])}"]
        arguments = ", ".join([f"i{width} {operand}" for operand in operands] + flag)
        return self.define(f"call i{width} @llvm.{name}.i{width}({arguments})", width)

    def cast(self, width, depth):
        if self.chance(0.3):
            return self.resize((1, self.condition(0)), width)
        other = self.random.choice([*self.widths, 8, 64])
        return self.resize((other, self.expression(other, depth - 1)), width)

    def unusual(self, width, depth):
        if self.helpers and self.chance(0.6):
            helper = self.random.choice(self.helpers)
            arguments = [f"i{own} {self.operand(own)}" for own, _ in helper.parameters]
            arguments += [f"ptr {self.random.choice(self.objects)}" for _ in range(2)]
            call = self.define(f"call i{helper.widths[0]} @{helper.name}({', '.join(arguments)})")
            return self.resize((helper.widths[0], call), width)
        if self.chance(0.5):
            return self.resize((32, self.define(f"call i32 @pure(i32 {self.known(32)})")), width)
        return self.define(f"freeze i{width} {self.expression(width, depth - 1)}", width)

    # ---- Memory ----

    def address(self, size, may_be_constant=False):
        reusable = [name for own, name in self.addresses if own >= size]
        if reusable and self.chance(0.35):
            return self.random.choice(reusable)
        is_table = may_be_constant and self.chance(0.1)
        base = "@table" if is_table else self.random.choice(self.objects)
        if self.chance(0.07):
            base = self.define(f"select i1 {self.condition(0)}, ptr {base}, ptr {self.random.choice(self.objects)}")
        index = str(self.random.randrange(4))
        if self.counters and self.chance(0.6):
            index = self.resize(self.random.choice(self.counters), 64)
            if self.chance(0.3):
                index = self.define(f"add i64 {index}, {self.random.choice([-1, 1, 2])}", 64)
        elif self.chance(0.2):
            index = self.define(f"and i64 {self.known(64)}, 3", 64)
        flags = self.random.choice(["", " inbounds", " inbounds", " inbounds nuw"])
        name = self.define(f"getelementptr{flags} i{8 * min(size, 8)}, ptr {base}, i64 {index}")
        if not is_table:
            self.addresses.append((size, name))
        return name

    def load(self, width, _depth):
        own = width if width in MEMORY_WIDTHS and self.chance(0.8) else self.random.choice(MEMORY_WIDTHS)
        volatile = " volatile" if self.chance(0.02) else ""
        address = self.address(own // 8, may_be_constant=True)
        return self.resize((own, self.define(f"load{volatile} i{own}, ptr {address}, align 1", own)), width)

    def store(self, _depth):
        width = self.random.choice([*MEMORY_WIDTHS, *[width for width in self.widths if width in MEMORY_WIDTHS] * 4])
        self.emit(f"store i{width} {self.operand(width, 2)}, ptr {self.address(width // 8)}, align 1")

    def block_operation(self, _depth):
        size = self.random.choice([3, 4, 8, 12, 16, 32])
        to, name = self.address(8), self.random.choice(["memcpy", "memmove", "memset"])
        source, suffix = (f"i8 {self.operand(8)}", "") if name == "memset" else (f"ptr {self.address(8)}", ".p0")
        self.emit(f"call void @llvm.{name}.p0{suffix}.i64(ptr {to}, {source}, i64 {size}, i1 false)")

    # ---- Statements ----

    def statements(self, depth):
        kinds = [self.assign, self.call, self.store, self.block_operation, self.branch, self.loop, self.leave]
        nested, memory = min(depth, 1), self.memory_weight
        weights = [6, 1, memory, memory / 6, 3 * nested, 3 * nested, 2 if self.loops else 0]
        for _ in range(self.random.randint(1, 3)):
            self.random.choices(kinds, weights)[0](depth - 1)

    def assign(self, _depth):
        index = self.random.randrange(len(self.variables))
        width = self.variables[index][0]
        value = self.constant(width) if self.chance(0.15) else self.expression(width, self.random.randrange(3))
        self.variables[index] = (width, value)

    def call(self, _depth):
        if self.memory_weight and self.chance(0.25):
            self.emit(f"call void @escape(ptr {self.random.choice(self.objects)})")
        elif self.chance(0.1):
            self.emit(f"call void @llvm.assume(i1 {self.condition(0)})")
        else:
            self.emit(f"call void @{self.random.choice(['observe', 'note'])}(i64 {self.known(64)})")

    def scope(self):
        return list(self.variables), list(self.values), list(self.addresses)

    def restore(self, scope):
        self.variables, self.values, self.addresses = (list(part) for part in scope)

    def edge(self):
        return self.block, list(self.variables)

    def join(self, block, edges):
        self.start(block)
        for index, (width, _) in enumerate(self.variables):
            incoming = [(variables[index][1], source) for source, variables in edges]
            value = incoming[0][0]
            if any(other != value for other, _ in incoming):
                value = self.define(f"phi i{width} {', '.join(f'[ {v}, %{b} ]' for v, b in incoming)}", width)
            self.variables[index] = (width, value)

    def branch(self, depth):
        after, arms = self.fresh("join"), [self.fresh("arm") for _ in range(self.random.choice([1, 1, 2, 2, 4]))]
        if len(arms) > 2:
            width = self.random.choice(self.widths)
            numbers = self.random.sample(range(-2, 4), len(arms))
            pairs = zip(numbers, [*arms[1:], arms[1]], strict=True)
            cases = " ".join(f"i{width} {number}, label %{arm}" for number, arm in pairs)
            self.emit(f"switch i{width} {self.expression(width, 0)}, label %{arms[0]} [ {cases} ]")
        else:
            self.emit(f"br i1 {self.condition()}, label %{arms[0]}, label %{[*arms, after][1]}")
        scope, edges = self.scope(), [self.edge()] if len(arms) == 1 else []
        for arm in arms:
            self.start(arm)
            self.statements(depth)
            self.emit(f"br label %{after}")
            edges.append(self.edge())
            self.restore(scope)
        self.join(after, edges)

    def leave_if(self, condition, target):
        label, edges = target
        rest = self.fresh("rest")
        self.emit(f"br i1 {condition}, label %{label}, label %{rest}")
        edges.append(self.edge())
        self.start(rest)

    def leave(self, _depth):
        self.leave_if(self.condition(), self.random.choice(self.random.choice(self.loops)))

    def loop_bounds(self, width):
        """The first value, the step, the limit and the predicate that ends the loop."""
        bound = str(self.random.randrange(1, 4 if width < 7 else 14)) if self.chance(0.4) else self.known(width)
        step = self.random.choice([1, 1, 1, 1, 2, 3, -1, -1, -2])
        start = self.random.choice(["0", "0", "0", "1", self.known(width)])
        if step < 0:
            return bound, step, start, self.random.choice(["sle", "slt", "ule", "eq"])
        return start, step, bound, self.random.choice(["sge", "sgt", "uge", "ugt", "eq"])

    def loop(self, depth):
        width = self.random.choice([*self.widths, 32, 64])
        start, step, limit, predicate = self.loop_bounds(width)
        header, counter = self.fresh("loop"), self.fresh("%i")
        exits, latch = (self.fresh("exit"), []), (self.fresh("latch"), [])
        self.emit(f"br label %{header}")
        entry, first_values = self.edge()
        self.start(header)
        phi_line = len(self.lines)
        phis = self.variables = [(own, self.fresh("%x")) for own, _ in first_values]
        scope = self.scope()
        self.restore(scope)
        self.counters.append((width, counter))
        self.loops.append((exits, latch))
        tests_first = self.chance(0.5)
        if tests_first:
            self.leave_if(self.define(f"icmp {predicate} i{width} {counter}, {limit}"), exits)
        self.statements(depth)
        self.emit(f"br label %{latch[0]}")
        latch[1].append(self.edge())
        self.restore(scope)
        self.join(*latch)
        flags = self.random.choice(WRAP if step > 0 else ["", " nsw"])
        following = self.define(f"add{flags} i{width} {counter}, {step}")
        if tests_first:
            self.emit(f"br label %{header}")
        else:
            done = self.define(f"icmp {predicate} i{width} {self.random.choice([following] * 3 + [counter])}, {limit}")
            self.emit(f"br i1 {done}, label %{exits[0]}, label %{header}")
            exits[1].append(self.edge())
        rows = zip(
            [*phis, (width, counter)],
            [*first_values, (width, start)],
            [*self.variables, (width, following)],
            strict=True,
        )
        self.lines[phi_line:phi_line] = [
            f"  {name} = phi i{own} [ {first}, %{entry} ], [ {last}, %{self.block} ]"
            for (own, name), (_, first), (_, last) in rows
        ]
        self.counters.pop()
        self.loops.pop()
        self.restore(scope)
        self.join(*exits)
        self.values.append((width, counter))

    def text(self, linkage=""):
        if self.memory_weight or self.helpers:
            self.emit(f"%local = alloca [{OBJECT_SIZE} x i8], align 16")
            self.emit(f"call void @llvm.memset.p0.i64(ptr %local, i8 {self.constant(8)}, i64 {OBJECT_SIZE}, i1 false)")
        self.statements(self.random.choice([0, 1, 2, 2, 3]))
        width = self.widths[0]
        result = self.expression(width, 1)
        for variable in self.random.sample(self.variables, 2):
            result = self.define(f"xor i{width} {result}, {self.resize(variable, width)}")
        self.emit(f"ret i{width} {result}")
        parameters = [f"i{own}{' noundef' * self.chance(0.3)} {name}" for own, name in self.parameters]
        for name in ("%p", "%q"):
            noalias = " noalias" * (not linkage and self.chance(0.25))
            parameters.append(f"ptr{noalias}{f' dereferenceable({OBJECT_SIZE})' * self.chance(0.2)} {name}")
        head = f"define {linkage}i{width} @{self.name}({', '.join(parameters)}){' mustprogress' * self.chance(0.3)} {{"
        return "\n".join([head, "entry:", *self.lines, "}\n"])


def generate(seed, function_count=24):
    chooser = random.Random(seed)
    helpers = [Function(chooser, f"helper{index}", []) for index in range(3)]
    texts = [helper.text("internal ") for helper in helpers]
    texts += [Function(chooser, f"f{index}", helpers).text() for index in range(function_count)]
    return "\n".join([PRELUDE, *texts])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    print(generate(parser.parse_args().seed))
