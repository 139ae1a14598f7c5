"""Runs the loop passes on seeded nests of loops with narrow counters, and has the validator compare behaviour.

Narrow counters wrap within a few iterations, so the borders that trip counts and widening must respect are all met.
HONE_LOOP_SEEDS=FIRST:COUNT runs other seeds.
"""

import os
import random
import unittest

from common import HONE, run

PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
PIPELINES = [
    "indvars,loop-deletion",
    "loop-rotate,licm,indvars,loop-idiom,loop-deletion",
    "licm,simple-loop-unswitch<nontrivial>,loop-rotate,loop-idiom,indvars,loop-simplifycfg,loop-instsimplify",
    "default<O2>",
]
FUNCTIONS_PER_SEED = 12
FIRST_SEED, SEED_COUNT = map(int, os.environ.get("HONE_LOOP_SEEDS", "0:8").split(":"))
SEEDS = range(FIRST_SEED, FIRST_SEED + SEED_COUNT)
PRELUDE = """target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"
@bytes = global [1024 x i8] zeroinitializer
@other = global [1024 x i8] zeroinitializer
@cell = global i64 0
declare void @see(i64)
declare void @note(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
"""


class Function:
    """Keeps variables in allocas, so that any control flow is easy to write. mem2reg makes the phis."""

    def __init__(self, chance):
        self.chance = chance
        self.type = chance.choice(["i3", "i4", "i4", "i5", "i8"])
        self.has_effects = chance.random() < 0.7
        self.lines, self.slots, self.counters, self.serial = [], [], [], 0

    def fresh(self, stem):
        self.serial += 1
        return f"{stem}{self.serial}"

    def value(self, text):
        name = "%" + self.fresh("v")
        self.lines.append(f"  {name} = {text}")
        return name

    def branch(self, condition, if_true, if_false):
        if self.chance.random() < 0.1:
            condition, if_true, if_false = self.value(f"xor i1 {condition}, true"), if_false, if_true
        self.lines.append(f"  br i1 {condition}, label %{if_true}, label %{if_false}")

    def leave_if(self, condition, target):
        rest = self.fresh("rest")
        self.branch(condition, target, rest)
        self.lines.append(f"{rest}:")

    def flags(self):
        return self.chance.choice(["", "", "nsw ", "nsw ", "nuw ", "nuw nsw "])

    def constant(self):
        return str(self.chance.choice([0, 0, 1, 1, 2, 3, -1, -2, -4]))

    def invariant(self):
        return self.chance.choice(["%a", "%b", "%n", "%n", self.constant()])

    def counter(self):
        slot = self.counters[-1] if self.chance.random() < 0.5 else self.chance.choice(self.counters)
        return self.value(f"load {self.type}, ptr {slot}")

    def derived(self):
        counter, other = self.counter(), self.invariant() if self.chance.random() < 0.7 else self.counter()
        kind = self.chance.choice(["", "", "", "add", "add", "sub", "mul", "shl", "rare"])
        if kind == "rare":
            operation = self.chance.choice(["and", "or", "or disjoint", "lshr", "ashr", "udiv", "urem", "srem", "sdiv"])
            return self.value(f"{operation} {self.type} {counter}, {self.chance.choice([1, 2, 2, other])}")
        other = "1" if kind == "shl" else other
        return self.value(f"{kind} {self.flags()}{self.type} {counter}, {other}") if kind else counter

    def extended(self, value):
        return self.value(f"{self.chance.choice(['sext', 'zext', 'zext nneg'])} {self.type} {value} to i64")

    def test(self, left=None, right=None, predicate=None):
        left, right, type = left or self.derived(), right or self.invariant(), self.type
        if self.chance.random() < 0.1:
            left, right, type = self.extended(left), self.extended(right), "i64"
        return self.value(f"icmp {predicate or self.chance.choice(PREDICATES)} {type} {left}, {right}")

    def joined(self, condition):
        if self.chance.random() < 0.8:
            return condition
        other = self.test() if self.chance.random() < 0.6 else "%c"
        forms = ["and i1 {}, {}", "or i1 {}, {}", "select i1 {}, i1 {}, i1 false", "select i1 {}, i1 true, i1 {}"]
        return self.value(self.chance.choice(forms).format(*self.chance.sample([condition, other], 2)))

    def address(self, array):
        return self.value(f"getelementptr inbounds i8, ptr {array}, i64 {self.offset()}")

    def offset(self):
        return self.value(f"add nsw i64 {self.extended(self.derived())}, 512")

    def accumulate(self, slot, amount):
        self.lines.append(f"  store i64 {self.value(f'add i64 {self.load(slot)}, {amount}')}, ptr {slot}")

    def load(self, slot):
        return self.value(f"load i64, ptr {slot}")

    def effect(self):
        kind = self.chance.choice(["see", "note", "fill", "copy", "cell"])
        if kind in ("see", "note"):
            self.lines.append(f"  call void @{kind}(i64 {self.extended(self.derived())})")
        elif kind == "cell":
            self.accumulate(self.chance.choice(["@cell", "%p"]), self.extended(self.derived()))
        else:
            source = self.chance.choice(["@bytes", "@other"])
            byte = "7" if kind == "fill" else self.value(f"load i8, ptr {self.address(source)}")
            self.lines.append(f"  store i8 {byte}, ptr {self.address('@bytes')}")

    def statement(self, depth, after):
        kind = self.chance.choice(["sum", "count", "effect", "effect", "if", "exit", "loop"])
        if kind == "loop" and depth < 2:
            self.loop(depth + 1)
        elif kind == "exit":
            condition = self.chance.choice([self.test, self.test, lambda: "%c"])()
            self.leave_if(self.joined(condition), self.chance.choice([after, "end", "fail"]))
        elif kind == "if":
            join = self.fresh("join")
            self.leave_if(self.joined(self.chance.choice([self.test, lambda: "%c"])()), join)
            self.statement(2, after)
            self.lines += [f"  br label %{join}", f"{join}:"]
        elif kind == "effect" and self.has_effects:
            self.effect()
        else:
            self.accumulate("%sum", self.extended(self.derived()) if kind == "sum" else "1")

    def advance(self, slot, step, operation):
        next = self.value(f"{operation}{self.type} {self.value(f'load {self.type}, ptr {slot}')}, {step}")
        self.lines.append(f"  store {self.type} {next}, ptr {slot}")
        return next

    def new_counter(self):
        slot, start = "%" + self.fresh("i"), self.counter() if self.counters and self.chance.random() < 0.2 else None
        start = start or self.invariant()
        self.slots.append(slot)
        self.counters.append(slot)
        self.lines.append(f"  store {self.type} {start}, ptr {slot}")
        if self.chance.random() < 0.1:
            return slot, "1", self.chance.choice(["lshr ", "shl ", "ashr "])
        step = self.chance.choice(["1", "1", "1", "-1", "-1", "2", "-2", "3", "%b"])
        return slot, step, self.chance.choice(["add ", "add ", "add ", "sub "]) + self.flags()

    def loop(self, depth):
        head, after, outer_count = self.fresh("head"), self.fresh("after"), len(self.counters)
        limit = self.counter() if self.counters and self.chance.random() < 0.3 else self.invariant()
        counters = [self.new_counter() for _ in range(self.chance.choice([1, 1, 2]))]
        slot, step, operation = counters[-1]
        falls = step.startswith("-") != operation.startswith("sub")
        likely = ["ne", "sgt", "ugt", "sge", "uge"] if falls else ["ne", "slt", "ult", "sle", "ule"]
        predicate = self.chance.choice(likely if self.chance.random() < 0.9 else PREDICATES)
        shape = self.chance.choice(["while", "guarded", "guarded", "do"])

        def enter():
            body = self.fresh("body")
            goes_on = self.test(self.value(f"load {self.type}, ptr {slot}"), limit, predicate)
            self.branch(self.joined(goes_on), body, after)
            self.lines.append(f"{body}:")

        if shape == "guarded":
            enter()
        self.lines += [f"  br label %{head}", f"{head}:"]
        if shape == "while":
            enter()
        for _ in range(self.chance.choice([0, 1, 1, 2, 3])):
            self.statement(depth, after)
        tested = self.derived() if self.chance.random() < 0.2 else None
        nexts = [self.advance(*counter) for counter in counters]
        if shape == "while":
            self.lines.append(f"  br label %{head}")
        else:
            self.branch(self.joined(self.test(tested or nexts[-1], limit, predicate)), head, after)
        self.lines.append(f"{after}:")
        if self.chance.random() < 0.5:
            self.accumulate("%sum", self.extended(self.counter()))
        del self.counters[outer_count:]

    def text(self, name):
        self.loop(1)
        result = self.load("%sum")
        argument = f"{self.type} noundef" if self.chance.random() < 0.5 else self.type
        progress = " mustprogress" if self.chance.random() < 0.4 else ""
        return "\n".join(
            [f"define i64 @{name}({argument} %a, {argument} %b, {argument} %n, i1 %c, ptr %p){progress} {{", "entry:"]
            + [f"  {slot} = alloca {self.type}" for slot in self.slots]
            + ["  %sum = alloca i64", "  store i64 0, ptr %sum", *self.lines, f"  ret i64 {result}"]
            + ["end:", "  %early = load i64, ptr %sum", "  ret i64 %early", "fail:", "  ret i64 -1", "}", ""]
        )


def generate(seed):
    chance = random.Random(seed)
    return PRELUDE + "".join(Function(chance).text(f"f{i}") for i in range(FUNCTIONS_PER_SEED))


def near_block_copy(chance):
    """A loop that fills or copies, or nearly does: its accesses may overlap or leave gaps."""
    type, size = chance.choice([("i8", 1), ("i16", 2), ("i32", 4)])
    pieces = chance.choice([1, 1, 2])
    stride = chance.choice([1, -1]) * size * chance.choice([pieces, pieces, pieces, 1, 2])
    source, shift = chance.choice(["@pattern", "@pattern", "@other"]), chance.randrange(-5, 6)
    value, body = chance.choice(["0", "-1", "1", None, None, None]), [f"%at = mul nsw i64 %i, {stride}"]
    for piece in chance.sample(range(pieces), pieces):
        for name, array, offset in (("to", "@pattern", 0), ("from", source, shift)):
            body.append(
                f"%{name}.base{piece} = getelementptr inbounds i8, ptr {array}, i64 {96 + offset + piece * size}"
            )
            body.append(f"%{name}{piece} = getelementptr inbounds i8, ptr %{name}.base{piece}, i64 %at")
        body += [] if value else [f"%loaded{piece} = load {type}, ptr %from{piece}, align 1"]
        body.append(f"store {type} {value or f'%loaded{piece}'}, ptr %to{piece}, align 1")
    if chance.random() < 0.2:
        body.append("store i8 5, ptr %from0")
    return [*body, f"%again = icmp ult i64 %i, {chance.choice(['%limit', '3'])}"]


def near_bit_search(chance):
    """A loop that shifts a number until some of its bits are set or clear."""
    shift = chance.choice(["lshr", "ashr", "shl"])
    steps = [[f"%x.next = {shift} i8 %x, 1"]] * 4 + [["%less = add i8 %x, -1", "%x.next = and i8 %x, %less"]]
    steps.append(["%amount = trunc i64 %i to i8", f"%x.next = {shift} i8 %a, %amount"])
    tested = chance.choice(["%x", "%x.next"])
    tests = [f"icmp {test} i8 {tested}, {bound}" for test, bound in (("ne", 0), ("ugt", 3), ("uge", 8), ("sgt", -1))]
    masked = f"%masked = and i8 {tested}, {chance.choice([1, 4, 6, -128])}"
    return [*chance.choice(steps), masked, "%again = " + chance.choice([*tests, "icmp eq i8 %masked, 0"])]


def generate_idioms(seed):
    chance = random.Random(seed)
    text = PRELUDE + "@pattern = global [192 x i8] zeroinitializer\n"
    for number in range(FUNCTIONS_PER_SEED):
        body = near_bit_search(chance) if number % 2 else ["%x.next = add i8 %x, 1", *near_block_copy(chance)]
        text += f"""define i8 @f{number}(i8 %a, i3 %n) {chance.choice(["", "mustprogress"])} {{
entry:
  %limit = zext i3 %n to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i8 [ %a, %entry ], [ %x.next, %loop ]
  %next = add i64 %i, 1
  {(chr(10) + "  ").join(body)}
  br i1 %again, label %loop, label %exit
exit:
  %count = trunc i64 %i to i8
  ret i8 {chance.choice(["%count", "%count", "%x", "%x.next"])}
}}
"""
    return text


class GeneratedLoops(unittest.TestCase):
    def test_idioms_keep_behaviour(self):
        outputs = ""
        for seed in SEEDS:
            result = run([HONE, "opt", "-S", "-passes=loop-idiom", "--validate"], stdin=generate_idioms(seed))
            self.assertEqual(result.code, 0, f"seed {seed}: {result.err}")
            outputs += result.out
        for intrinsic in ("memset", "memcpy", "memmove", "ctlz", "cttz"):
            self.assertIn(f"@llvm.{intrinsic}", outputs)

    def test_passes_keep_behaviour(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                passes = "mem2reg," + PIPELINES[seed % len(PIPELINES)]
                checks = ["--validate", "-verify-each", "-verify-dom-info", "-verify-loop-lcssa"]
                result = run([HONE, "opt", "-S", f"-passes={passes}", *checks], stdin=generate(seed))
                self.assertEqual(result.code, 0, result.err)
