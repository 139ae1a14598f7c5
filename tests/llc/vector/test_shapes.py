"""Runs random vector operations at random shapes on each level of x86, and compares them with the interpreter.

For a longer campaign: test_shapes.py FIRST_SEED COUNT [RULE...]
"""

import random
import struct
import sys
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

from common import HONE, OBJECT, must, run

CASES, ROUNDS, INPUT_BYTES = 250, 3, 2048
LEVELS = {"sse2": "", "ssse3": "+ssse3", "sse4_2": "+sse4.2", "avx": "+avx", "avx2": "+avx2,+fma,+f16c,+popcnt"}
INTEGERS = ["i8", "i16", "i32", "i64"] * 6 + ["i1", "i1", "i7", "i24", "i128"]
REALS = ["float", "double"] * 5 + ["half"]
PACKING = {"half": "<e", "float": "<f", "double": "<d"}
NUMBERS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 100.0, 255.0, 500.25, -40000.0, float("inf"), float("nan")]
LARGE_NUMBERS = [2.0**31, 2.0**32 - 256, -(2.0**31), 3e9, 2.0**40]
INTEGER_PREDICATES = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"]
REAL_PREDICATES = [order + test for order in "ou" for test in ("eq", "ne", "gt", "ge", "lt", "le")]
REAL_PREDICATES += ["ord", "uno", "true", "false"]

MAIN = """
declare i32 @printf(ptr, ...)
@format = constant [9 x i8] c"%d %llx\\0A\\00"
define void @check(i32 %number, ptr %case, i64 %words) {
entry:
  br label %round
round:
  %turn = phi i64 [0, %entry], [%next_turn, %finish]
  %start = phi i64 [0, %entry], [%mixed, %finish]
  %bytes = shl i64 %words, 3
  call void @llvm.memset.p0.i64(ptr @out, i8 90, i64 %bytes, i1 false)
  %offset = shl i64 %turn, 7
  call void %case(i64 %offset)
  br label %word
word:
  %index = phi i64 [0, %round], [%next, %word]
  %hash = phi i64 [%start, %round], [%mixed, %word]
  %address = getelementptr i64, ptr @out, i64 %index
  %loaded = load i64, ptr %address
  %turned = call i64 @llvm.fshl.i64(i64 %hash, i64 %hash, i64 23)
  %scaled = mul i64 %turned, 1000003
  %mixed = add i64 %scaled, %loaded
  %next = add i64 %index, 1
  %is_hashed = icmp eq i64 %next, %words
  br i1 %is_hashed, label %finish, label %word
finish:
  %next_turn = add i64 %turn, 1
  %is_done = icmp eq i64 %next_turn, ROUNDS
  br i1 %is_done, label %exit, label %round
exit:
  call i32 (ptr, ...) @printf(ptr @format, i32 %number, i64 %mixed)
  ret void
}
""".replace("ROUNDS", str(ROUNDS))


def width_of(element):
    return {"half": 16, "float": 32, "double": 64, "ptr": 64}.get(element) or int(element[1:])


class Vector(NamedTuple):
    length: int
    element: str

    def __str__(self):
        return f"<{self.length} x {self.element}>"

    @property
    def width(self):
        return width_of(self.element)

    @property
    def is_real(self):
        return self.element in PACKING

    def of(self, element):
        return Vector(self.length, element)

    def splat(self, number):
        if self.is_real:
            return f"splat ({self.element} {real_text(number)})"
        return f"splat ({self.element} {number % 2**self.width})"


def real_text(number):
    return "0x" + struct.pack(">d", number).hex().upper()


class Case:
    """One function. Each rule returns a value of the type that it is given, with no poison in it."""

    def __init__(self, chance, helpers):
        self.chance, self.helpers, self.lines, self.depth, self.block = chance, helpers, [], 0, "entry"

    def emit(self, text):
        self.lines.append(f"  %v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def call(self, result, name, *arguments, flags=""):
        return self.emit(f"call {flags} {result} @llvm.{name}({', '.join(arguments)})")

    def shape(self, elements):
        lengths = [2, 4, 8, 16] * 4 + [32, 32, 64, 1, 3, 5, 6, 7, 12, 13]
        while (type := Vector(self.chance.choice(lengths), self.chance.choice(elements))).length * type.width > 1024:
            pass
        return type

    def other(self, type, elements):
        return type.of(self.chance.choice([each for each in elements if type.length * width_of(each) <= 4096]))

    # ---- Operands ----

    def number(self, element):
        if element in PACKING:
            return real_text(self.chance.choice(NUMBERS))
        return str(edge_integer(self.chance, width_of(element)))

    def constant(self, type, lane=None):
        lane = lane or (lambda: self.number(type.element))
        if self.chance.random() < 0.5:
            return f"splat ({type.element} {lane()})"
        return "<" + ", ".join(f"{type.element} {lane()}" for _ in range(type.length)) + ">"

    def address(self, element, alignment):
        source = element if element in PACKING else f"i{width_of(element)}" if element in INTEGERS[:4] else "i8"
        start = self.emit(f"getelementptr i8, ptr @in.{source}, i64 %offset")
        return self.emit(f"getelementptr i8, ptr {start}, i64 {alignment * self.chance.randrange(8)}")

    def load(self, type):
        if type.width % 8:
            wide = type.of("i8")
            return self.emit(f"trunc {wide} {self.load(wide)} to {type}")
        alignment = self.chance.choice([32, min(type.width // 8, 8) & -(type.width // 8) or 1])
        alignment = 1 << alignment.bit_length() - 1
        return self.emit(f"load {type}, ptr {self.address(type.element, alignment)}, align {alignment}")

    def scalar(self, element):
        if self.chance.random() < 0.15:
            return self.number(element)
        if width_of(element) % 8:
            return self.emit(f"trunc i8 {self.scalar('i8')} to {element}")
        return self.emit(f"load {element}, ptr {self.address(element, 8)}, align 1")

    def broadcast(self, type, scalar):
        first = self.emit(f"insertelement {type} poison, {type.element} {scalar}, i64 0")
        return self.emit(f"shufflevector {type} {first}, {type} poison, {type.of('i32')} zeroinitializer")

    def value(self, type):
        self.depth += 1
        roll = self.chance.random()
        if type.element == "i1" and roll < 0.6 and self.depth < 4:
            value = self.compare(type)
        elif roll < 0.25 and self.depth < 3:
            value = self.chance.choice(rules_for(type))(self, type)
        elif roll > 0.85:
            value = self.chance.choice([self.constant(type), self.constant(type), "zeroinitializer"])
        elif roll > 0.78:
            value = self.broadcast(type, self.scalar(type.element))
        elif roll > 0.63 and not type.is_real and type.width >= 16:
            value = self.narrow_value(type)
        else:
            value = self.load(type)
        self.depth -= 1
        return value

    def narrow_value(self, type):
        bits, kind = self.chance.choice([type.width // 2, 8, 15]), self.chance.choice(["and", "ashr", "zext", "sext"])
        if kind == "and" and type.element == "i64" and self.chance.random() < 0.5:
            halves = Vector(2 * type.length, "i32")
            kept = ", ".join(f"i32 {-(i % 2 != (self.chance.random() < 0.1))}" for i in range(halves.length))
            masked = self.emit(f"and {halves} {self.load(halves)}, <{kept}>")
            order = ", ".join(f"i32 {i ^ 1}" for i in range(halves.length))
            swapped = self.emit(f"shufflevector {halves} {masked}, {halves} poison, {halves} <{order}>")
            return self.emit(f"bitcast {halves} {swapped} to {type}")
        if kind == "and":
            return self.emit(f"and {type} {self.load(type)}, {type.splat(2**bits - 1)}")
        if kind == "ashr":
            return self.emit(f"ashr {type} {self.load(type)}, {type.splat(type.width - bits)}")
        narrow = type.of(f"i{bits}" if bits in (8, 16, 32, 64) else "i8")
        return self.emit(f"{kind} {narrow} {self.load(narrow)} to {type}")

    def typed(self, type):
        return f"{type} {self.value(type)}"

    def settled(self, type, value):
        """Which NaN and which zero an operation gives is not fixed."""
        is_nan = self.emit(f"fcmp uno {type} {value}, zeroinitializer")
        number = self.emit(f"select {type.of('i1')} {is_nan}, {type} {type.splat(7.0)}, {type} {value}")
        return self.emit(f"fadd {type} {number}, zeroinitializer")

    def exact(self, type):
        """Small whole numbers, whose sums and products do not depend on order or fusion."""
        small = self.emit(f"ashr {type.of('i8')} {self.load(type.of('i8'))}, {type.of('i8').splat(5)}")
        return self.emit(f"sitofp {type.of('i8')} {small} to {type}")

    # ---- Integers ----

    def arithmetic(self, type):
        opcode = self.chance.choice(["add", "sub", "mul", "mul", "and", "or", "xor"])
        right = self.chance.choice(
            [self.value(type)] * 4 + [type.splat(self.chance.choice([-1, 1, 2, 7, 9, 16, 77 << 32]))]
        )
        return self.emit(f"{opcode} {self.typed(type)}, {right}")

    def amounts(self, type):
        kind = self.chance.randrange(3)
        if kind == 0:
            return self.constant(type, lambda: self.chance.choice([type.width - 1, self.chance.randrange(type.width)]))
        limit = (1 << type.width.bit_length() - 1) - 1
        if kind == 1:
            amounts = self.broadcast(type, self.emit(f"and {type.element} {self.scalar(type.element)}, {limit}"))
            if self.chance.random() < 0.5:
                self.phi(type)
            return amounts
        return self.emit(f"and {type} {self.load(type)}, {type.splat(limit)}")

    def shift(self, type):
        return self.emit(f"{self.chance.choice(['shl', 'lshr', 'ashr'])} {self.typed(type)}, {self.amounts(type)}")

    def division(self, type):
        if type.width < 7:
            return self.arithmetic(type)
        if self.chance.random() < 0.7:
            divisor = self.constant(type, lambda: self.chance.choice([1, 2, 3, 5, 7, 8, 10, 14, 63, -3, -7, -8]))
        else:
            divisor = self.emit(f"lshr {self.typed(type)}, {type.splat(1)}")
            divisor = self.emit(f"or {type} {divisor}, {type.splat(1)}")
        return self.emit(f"{self.chance.choice(['udiv', 'sdiv', 'urem', 'srem'])} {self.typed(type)}, {divisor}")

    def integer_intrinsic(self, type):
        names = "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat abs ctlz cttz ctpop bitreverse fshl fshr"
        name = self.chance.choice(names.split() + ["bswap"] * (type.width % 16 == 0))
        arguments = [self.typed(type)]
        if name in ("abs", "ctlz", "cttz"):
            arguments.append("i1 false")
        elif name.startswith("fsh"):
            arguments.append(self.chance.choice([arguments[0], self.typed(type)]))
            arguments.append(
                self.chance.choice([self.typed(type), f"{type} {type.splat(8 * self.chance.randrange(8))}"])
            )
        elif name not in ("ctpop", "bitreverse", "bswap"):
            arguments.append(self.typed(type))
        return self.call(type, name, *arguments)

    def overflow(self, type):
        name = self.chance.choice("su") + self.chance.choice(["add", "sub", "mul"]) + ".with.overflow"
        pair = f"{{{type}, {type.of('i1')}}}"
        both = self.call(pair, name, self.typed(type), self.typed(type))
        result, overflows = (self.emit(f"extractvalue {pair} {both}, {index}") for index in range(2))
        return self.emit(f"select {type.of('i1')} {overflows}, {type} {type.splat(1)}, {type} {result}")

    def resize(self, type):
        source = self.other(type, [each for each in INTEGERS if each != type.element])
        opcode = "trunc" if source.width > type.width else self.chance.choice(["zext", "sext"])
        return self.emit(f"{opcode} {self.typed(source)} to {type}")

    def to_integer(self, type):
        source, kind = self.other(type, REALS), self.chance.choice("su")
        value = self.value(source)
        if self.chance.random() < 0.2:
            return self.call(type, f"fpto{kind}i.sat", f"{source} {value}")
        limit = min(2.0 ** (type.width - (kind == "s")), 2.0**15 if source.element == "half" else 2.0**100)
        above = self.emit(f"fcmp oge {source} {value}, {source.splat(-limit if kind == 's' else 0.0)}")
        below = self.emit(f"fcmp olt {source} {value}, {source.splat(limit)}")
        fits = self.emit(f"and {type.of('i1')} {above}, {below}")
        value = self.emit(f"select {type.of('i1')} {fits}, {source} {value}, {source} zeroinitializer")
        return self.emit(f"fpto{kind}i {source} {value} to {type}")

    def compare(self, type):
        source = self.other(type, INTEGERS + REALS)
        if source.is_real and self.chance.random() < 0.15:
            mask = self.call(type.of("i1"), "is.fpclass", self.typed(source), f"i32 {4 * self.chance.randrange(256)}")
            return mask if type.element == "i1" else self.emit(f"zext {type.of('i1')} {mask} to {type}")
        predicate = self.chance.choice(REAL_PREDICATES if source.is_real else INTEGER_PREDICATES)
        right = source.splat(self.chance.choice([0, -1])) if self.chance.random() < 0.2 else self.value(source)
        mask = self.emit(f"{'f' if source.is_real else 'i'}cmp {predicate} {self.typed(source)}, {right}")
        if type.element == "i1":
            return mask
        return self.emit(f"{self.chance.choice(['zext', 'sext'])} {type.of('i1')} {mask} to {type}")

    def pointers(self, type):
        words, indices = type.of("i64"), self.other(type, INTEGERS[:4])
        base = self.emit(f"inttoptr {self.typed(words)} to {type.of('ptr')}")
        moved = self.emit(f"getelementptr {{i8, i32, i16}}, {type.of('ptr')} {base}, {self.typed(indices)}, i32 2")
        return self.emit(f"ptrtoint {type.of('ptr')} {moved} to {type}")

    def idiom(self, type):
        """Averages, high products and saturation, and now and then something that only looks like them."""
        if type.width not in (8, 16):
            return self.resize(type)
        wide, top = type.of(f"i{self.chance.choice([2 * type.width, 32])}"), 1 << type.width - 1
        extension, miss = self.chance.choice(["zext", "sext"]), int(self.chance.random() < 0.15)
        a, b = (self.emit(f"{extension} {self.typed(type)} to {wide}") for _ in range(2))
        b = wide.splat(self.chance.choice([3, -3, top, 2 * top])) if self.chance.random() < 0.3 else b
        kind = self.chance.choice(["average", "product", "distance", "clamp"])
        if kind == "average":
            b, c = self.chance.sample([b, wide.splat(1 + miss)], 2)
            result = self.emit(f"add {wide} {self.emit(f'add {wide} {a}, {b}')}, {c}")
            result = self.emit(f"lshr {wide} {result}, {wide.splat(1)}")
        elif kind == "distance":
            result = self.call(wide, "abs", f"{wide} {self.emit(f'sub {wide} {a}, {b}')}", "i1 false")
        elif kind == "product":
            result = self.emit(f"lshr {wide} {self.emit(f'mul {wide} {a}, {b}')}, {wide.splat(type.width - miss)}")
        else:
            least, result = self.chance.choice([0, -top]), self.value(wide)
            limit = self.chance.choice(["smin", "smin", "umin"])
            for name, bound in self.chance.sample([("smax", least), (limit, least + 2 * top - 1 + miss)], 2):
                result = self.call(wide, name, f"{wide} {result}", f"{wide} {wide.splat(bound)}")
        return self.emit(f"trunc {wide} {result} to {type}")

    def sum_of_terms(self, type):
        if type.element != "i32":
            return self.reduction(type)
        narrow, extension = type.of(self.chance.choice(["i8", "i16"])), self.chance.choice(["zext", "sext"])
        a, b = (self.emit(f"{extension} {self.typed(narrow)} to {type}") for _ in range(2))
        term, kind = self.emit(f"sub {type} {a}, {b}"), self.chance.randrange(3)
        if kind == 0:
            term = self.call(type, "abs", f"{type} {term}", "i1 false")
        elif kind == 1:
            term = self.emit(f"mul {type} {', '.join(self.chance.choices([a, b, term, type.splat(-77)], k=2))}")
        else:
            term = self.emit(f"{extension} {self.typed(narrow)} to {type}")
        lanes = self.emit(f"add {self.typed(type)}, {term}")
        total = self.broadcast(type, self.call("i32", "vector.reduce.add", f"{type} {lanes}"))
        return self.emit(f"xor {type} {total}, {lanes}") if self.chance.random() < 0.2 else total

    # ---- Floating point ----

    def real_arithmetic(self, type):
        opcode = self.chance.choice(["fadd", "fsub", "fmul", "fdiv"])
        return self.settled(type, self.emit(f"{opcode} {self.typed(type)}, {self.value(type)}"))

    def real_intrinsic(self, type):
        counts = dict.fromkeys(["fabs", "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"], 1)
        counts |= dict.fromkeys(["copysign", "minnum", "maxnum", "minimum", "maximum"], 2)
        name = self.chance.choice(list(counts))
        return self.settled(type, self.call(type, name, *(self.typed(type) for _ in range(counts[name]))))

    def fused(self, type):
        terms = [self.exact(type) for _ in range(3)]
        a, b, c = (self.emit(f"fneg {type} {term}") if self.chance.random() < 0.3 else term for term in terms)
        if self.chance.random() < 0.6:
            name = self.chance.choice(["fma", "fmuladd"])
            return self.settled(type, self.call(type, name, f"{type} {a}", f"{type} {b}", f"{type} {c}"))
        left, right = self.chance.sample([self.emit(f"fmul contract {type} {a}, {b}"), c], 2)
        return self.settled(type, self.emit(f"{self.chance.choice(['fadd', 'fsub'])} contract {type} {left}, {right}"))

    def to_real(self, type):
        source = self.other(type, [each for each in INTEGERS + REALS if each != type.element])
        if not source.is_real:
            return self.emit(f"{self.chance.choice('su')}itofp {self.typed(source)} to {type}")
        opcode = "fptrunc" if source.width > type.width else "fpext"
        return self.settled(type, self.emit(f"{opcode} {self.typed(source)} to {type}"))

    def extreme(self, type):
        a, b = self.value(type), self.value(type)
        mask = self.emit(f"fcmp {self.chance.choice(REAL_PREDICATES)} {type} {a}, {b}")
        a, b = self.chance.sample([a, b], 2)
        return self.emit(f"select {type.of('i1')} {mask}, {type} {a}, {type} {b}")

    # ---- Any element ----

    def select(self, type):
        condition = self.typed(type.of("i1")) if self.chance.random() < 0.85 else f"i1 {self.scalar('i1')}"
        return self.emit(f"select {condition}, {self.typed(type)}, {self.typed(type)}")

    def shuffle_mask(self, count, length):
        """Random lanes find few of the patterns that have instructions, so these are built from such patterns."""
        chance, unit = self.chance, self.chance.choice([1, 1, 1, 2, 4, 8])
        first, group = chance.randrange(2 * length), chance.choice([2, 4, 8, 16])
        units, each = (
            max(length // unit, 1),
            [chance.randrange(group) + length * chance.randrange(2) for _ in range(16)],
        )
        pattern = chance.choice(
            [
                lambda i: chance.randrange(2 * units),
                lambda i: chance.randrange(units),
                lambda i: i + units * chance.randrange(2),
                lambda i: i if chance.random() < 0.75 else chance.randrange(2 * units),
                lambda i: first + i,
                lambda i: (first + i) % units,
                lambda i: first,
                lambda i: 0,
                lambda i: first % 2 + 2 * i,
                lambda i: first % 3 + 3 * i,
                lambda i: units - 1 - i,
                lambda i: i ^ first % group,
                lambda i: first % 2 * units // 2 + i // 2,
                lambda i: first % 2 * units // 2 + i // 2 + i % 2 * units,
                lambda i: i // group * group + first % 2 * group // 2 + i % group // 2 + i % 2 * units,
                lambda i: i // group * group + each[i % group],
                lambda i: i + first % 3 if i % group + first % 3 < group else units,
                lambda i: i - first % 3 if i % group >= first % 3 else units,
            ]
        )
        starts = [pattern(i) for i in range(count)]
        return [(starts[i // unit] * unit + i % unit) % (2 * length) for i in range(count)]

    def shuffle(self, type):
        length = self.chance.choice([type.length] * 6 + [type.length * 2, max(type.length // 2, 1), 4, 3])
        source = Vector(length, type.element)
        lanes = self.shuffle_mask(type.length, length)
        holes = [self.chance.random() < 0.3 for _ in lanes] if self.chance.random() < 0.3 else [False] * len(lanes)
        mask = ", ".join("i32 poison" if hole else f"i32 {lane}" for lane, hole in zip(lanes, holes, strict=True))
        sources = [
            self.typed(source),
            f"{source} zeroinitializer" if self.chance.random() < 0.2 else self.typed(source),
        ]
        self.chance.shuffle(sources)
        result = self.emit(f"shufflevector {', '.join(sources)}, {type.of('i32')} <{mask}>")
        if not any(holes):
            return result
        condition = ", ".join(f"i1 {int(hole)}" for hole in holes)
        return self.emit(f"select {type.of('i1')} <{condition}>, {type} zeroinitializer, {type} {result}")

    def interleaving(self, type):
        """Takes members out of a wide load, puts them together in another order, and returns a part of that."""
        stride = self.chance.choice([2, 3, 4])
        wide = Vector(stride * type.length, type.element)

        def pick(source, value, lanes):
            mask = ", ".join(f"i32 {lane}" for lane in lanes)
            return self.emit(f"shufflevector {source} {value}, {source} poison, <{len(lanes)} x i32> <{mask}>")

        loaded = self.load(wide)
        first, second = (
            pick(wide, loaded, range(self.chance.randrange(stride), wide.length, stride)) for _ in range(2)
        )
        mixed = pick(wide, loaded, [i // stride + i % stride * type.length for i in range(wide.length)])
        start = type.length * self.chance.randrange(stride)
        for other in (second, pick(wide, mixed, range(start, start + type.length))):
            first = self.emit(f"select {self.typed(type.of('i1'))}, {type} {first}, {type} {other}")
        return first

    def index(self, type):
        if self.chance.random() < 0.8:
            return f"i32 {self.chance.randrange(type.length)}"
        return "i8 " + self.emit(f"urem i8 {self.scalar('i8')}, {type.length}")

    def insertion(self, type):
        if self.chance.random() < 0.5:
            vector, indices = "poison", [f"i64 {i}" for i in self.chance.sample(range(type.length), type.length)]
        else:
            vector, indices = self.value(type), [self.index(type) for _ in range(self.chance.randrange(1, 4))]
        for index in indices:
            vector = self.emit(f"insertelement {type} {vector}, {type.element} {self.scalar(type.element)}, {index}")
        return vector

    def extraction(self, type):
        source = self.shape([type.element])
        vector, result = self.typed(source), self.load(type)
        for lane in range(min(type.length, self.chance.choice([1, 3]))):
            scalar = self.emit(f"extractelement {vector}, {self.index(source)}")
            result = self.emit(f"insertelement {type} {result}, {type.element} {scalar}, i32 {lane}")
        return result

    def reduction(self, type):
        source = self.shape([type.element])
        if not type.is_real:
            name = self.chance.choice(["add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"])
            return self.broadcast(type, self.call(type.element, f"vector.reduce.{name}", self.typed(source)))
        name = self.chance.choice(["fadd", "fadd", "fmul", "fmax", "fmin", "fmaximum", "fminimum"])
        start = [f"{type.element} 1.0"] * (name in ("fadd", "fmul"))
        is_fast = name == "fadd" and self.chance.random() < 0.5
        vector = f"{source} {self.exact(source)}" if is_fast else self.typed(source)
        scalar = self.call(type.element, f"vector.reduce.{name}", *start, vector, flags="reassoc" * is_fast)
        return self.settled(type, self.broadcast(type, scalar))

    def bitcast(self, type):
        bits = type.length * type.width
        elements = [each for each in INTEGERS + REALS if bits % width_of(each) == 0 and bits // width_of(each) <= 64]
        element = self.chance.choice(elements)
        source = Vector(bits // width_of(element), element)
        value = self.typed(source)
        if self.chance.random() < 0.5:
            whole = self.emit(f"bitcast {value} to i{bits}")
            value = f"i{bits} " + self.emit(f"xor i{bits} {whole}, 1")
        result = self.emit(f"bitcast {value} to {type}")
        return self.settled(type, result) if type.is_real else result

    def masked_load(self, type):
        if type.element not in INTEGERS[:4] + REALS:
            return self.select(type)
        address, kind = self.address(type.element, 8), self.chance.choice(["load", "load", "expandload", "gather"])
        pointer = f"ptr {address}"
        if kind == "gather":
            indices = self.emit(f"and {self.typed(type.of('i32'))}, {type.of('i32').splat(31)}")
            pointers = self.emit(f"getelementptr {type.element}, {pointer}, {type.of('i32')} {indices}")
            pointer = f"{type.of('ptr')} {pointers}"
        return self.call(type, f"masked.{kind}", pointer, self.typed(type.of("i1")), self.typed(type))

    def call_through(self, type):
        name, pair = f"@second.{type.length}.{type.element}", f"{{i8, {type}}}"
        self.helpers[name] = f"""define {pair} {name}({type} %a, {type} %b) {{
  %pair = insertvalue {pair} zeroinitializer, {type} %b, 1
  ret {pair} %pair
}}"""
        return self.emit(
            f"extractvalue {pair} {self.emit(f'call {pair} {name}({self.typed(type)}, {self.typed(type)})')}, 1"
        )

    def phi(self, type):
        first, condition = self.value(type), self.scalar("i1")
        before, taken = self.block, f"block{len(self.lines)}"
        self.lines.append(f"  br i1 {condition}, label %{taken}, label %{taken}.end\n{taken}:")
        self.block = taken
        second = self.emit(f"freeze {self.typed(type)}")
        self.lines.append(f"  br label %{taken}.end\n{taken}.end:")
        last, self.block = self.block, f"{taken}.end"
        return self.emit(f"phi {type} [{first}, %{before}], [{second}, %{last}]")

    # ---- The whole ----

    def store(self, type, value):
        if type.width % 8:
            value, type = self.emit(f"zext {type} {value} to {type.of('i8')}"), type.of("i8")
        if type.element in INTEGERS[:4] and self.chance.random() < 0.1:
            name, mask = self.chance.choice(["store", "compressstore"]), self.typed(type.of("i1"))
            self.lines.append(f"  call void @llvm.masked.{name}({type} {value}, ptr @out, {mask})")
        elif self.chance.random() < 0.1:
            lane = self.emit(f"extractelement {type} {value}, {self.index(type)}")
            self.lines.append(f"  store {type.element} {lane}, ptr @out, align 1")
        else:
            self.lines.append(f"  store {type} {value}, ptr @out, align 1")
        return type.length * type.width // 64 + 2

    def generate(self, number, only):
        rules = []
        while not rules:
            type = self.shape(INTEGERS + REALS)
            rules = [rule for rule in rules_for(type) if rule.__name__ in only or not only]
        words = self.store(type, self.chance.choice(rules)(self, type))
        body = "\n".join(self.lines)
        return f"define void @case{number}(i64 %offset) {{\nentry:\n{body}\n  ret void\n}}", words


def rules_for(type):
    rules = [Case.select, Case.insertion, Case.extraction, Case.reduction, Case.bitcast, Case.masked_load]
    rules += [Case.call_through, Case.phi, Case.interleaving, *[Case.shuffle] * 6]
    if type.is_real:
        return [*rules, Case.real_arithmetic, Case.real_intrinsic, Case.fused, Case.to_real, Case.to_real, Case.extreme]
    rules += [Case.arithmetic, Case.shift, Case.integer_intrinsic, Case.resize, Case.compare] * 2
    return [*rules, Case.division, Case.overflow, Case.to_integer, Case.pointers, Case.idiom, Case.sum_of_terms]


def edge_integer(chance, width):
    top = 1 << width - 1
    return chance.choice(
        [
            0,
            1,
            -1,
            top,
            top - 1,
            chance.getrandbits(width),
            chance.getrandbits(width),
            chance.getrandbits(width // 2 + 1),
        ]
    ) % (2 * top)


def input_table(chance, element):
    size = width_of(element) // 8
    if element in PACKING:
        numbers = NUMBERS + LARGE_NUMBERS * (element != "half")
        lanes = [chance.choice([chance.choice(numbers), chance.uniform(-300, 300)]) for _ in range(INPUT_BYTES // size)]
        data = b"".join(struct.pack(PACKING[element], lane) for lane in lanes)
    else:
        data = b"".join(edge_integer(chance, 8 * size).to_bytes(size, "little") for _ in range(INPUT_BYTES // size))
    text = "".join(f"\\{byte:02X}" for byte in data)
    return f'@in.{element} = global [{INPUT_BYTES} x i8] c"{text}", align 32'


def generate(seed, only=()):
    chance, helpers = random.Random(seed), {}
    cases = [Case(chance, helpers).generate(number, only) for number in range(CASES)]
    calls = [
        f"  call void @check(i32 {number}, ptr @case{number}, i64 {words})" for number, (_, words) in enumerate(cases)
    ]
    header = ['target triple = "x86_64-unknown-linux-gnu"', "@out = global [256 x i64] zeroinitializer", MAIN]
    header += [input_table(chance, element) for element in [*INTEGERS[:4], *PACKING]]
    main = ["define i32 @main() {", *calls, "  ret i32 0", "}"]
    return "\n".join([*header, *helpers.values(), *main]), [text for text, _ in cases]


def runnable_levels():
    flags = Path("/proc/cpuinfo").read_text().split()
    return {name: features for name, features in LEVELS.items() if name in flags}


def failures(seed, only=()):
    frame, cases = generate(seed, only)
    with tempfile.TemporaryDirectory() as folder:
        module, obj, program = (Path(folder, name) for name in ["shapes.ll", "shapes.o", "shapes"])
        module.write_text("\n".join([frame, *cases]))
        expected = must([HONE, "run", "--interpret", module]).out.splitlines()
        assert len(expected) == CASES
        for level, features in runnable_levels().items():
            compiled = run([HONE, "llc", "-verify-machineinstrs", f"-mattr={features}", *OBJECT, module, "-o", obj])
            if compiled.code != 0:
                yield f"seed {seed} at {level}: {compiled.err}"
                continue
            must(["cc", obj, "-o", program, "-lm"])
            actual = run(["stdbuf", "-oL", program]).out.splitlines()
            wrong = [
                number
                for number, line in enumerate(expected[: len(actual) + 1])
                if actual[number : number + 1] != [line]
            ]
            if wrong:
                shortest = min((cases[number] for number in wrong), key=len)
                yield f"seed {seed} at {level}: cases {wrong} differ, such as\n{shortest}"


class Shapes(unittest.TestCase):
    def test_operations_match_the_interpreter(self):
        for seed in range(2):
            self.assertEqual(list(failures(seed)), [])


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    for seed in range(first, first + count):
        if found := list(failures(seed, sys.argv[3:])):
            sys.exit(found[0])
