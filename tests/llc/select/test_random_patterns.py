"""Random functions, made of the shapes that selection folds, run natively and in the interpreter.

Tests of single operations cannot see a pattern that leaves garbage in upper bits, reads stale flags or moves a load
past a store: that takes combinations. For a longer campaign, run this file with a first seed and a count.
"""

import random
import sys
import tempfile
import unittest
from pathlib import Path

from common import HONE, OBJECT, must

WIDTHS = (8, 16, 32, 32, 64, 64)
PREDICATES = ("eq", "ne", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
BIT_INSTRUCTIONS = "-mattr=+bmi,+bmi2,+lzcnt,+popcnt,+movbe"
FUNCTIONS_PER_MODULE = 100
MAIN = """
@memory = internal global [64 x i64] zeroinitializer
@format = private constant [9 x i8] c"%d %llx\\0A\\00"
declare i32 @printf(ptr, ...)

define internal void @check(i32 %name, ptr %function) {
entry:
  br label %round
round:
  %count = phi i64 [0, %entry], [%next, %round]
  %hash = phi i64 [88172645463325252, %entry], [%mixed, %round]
  %slot = getelementptr i64, ptr @memory, i64 %count
  %old = load i64, ptr %slot
  %new = add i64 %old, %hash
  store i64 %new, ptr %slot
  %amount = and i64 %hash, 63
  %small = ashr i64 %hash, %amount
  %result = call i64 %function(ptr @memory, i64 %hash, i64 %small)
  %sum = add i64 %hash, %result
  %product = mul i64 %sum, -7046029254386353131
  %high = lshr i64 %product, 29
  %mixed = xor i64 %product, %high
  %next = add i64 %count, 1
  %again = icmp ult i64 %next, 12
  br i1 %again, label %round, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %name, i64 %mixed)
  ret void
}
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.block = "entry"
        self.values = [(64, "%x"), (64, "%y")]
        self.pointers = []

    def emit(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def start(self, label):
        self.lines.append(f"{label}:")
        self.block = label

    def constant(self, width):
        bit = 1 << self.random.randrange(width)
        special = (0, 0, 1, -1, 2, 3, 5, 9, 24, 127, 128, 255, 0xFF00, 0xFFFF, 0xFFFFFFFF, bit, ~bit, bit - 1, -bit)
        number = self.random.choice((*special, self.random.randrange(50), self.random.getrandbits(width)))
        return str(number % (1 << width))

    def value(self, width, depth, constant_odds=0.0):
        if self.random.random() < constant_odds:
            return self.constant(width)
        known = [name for size, name in self.values if size == width]
        if known and (depth <= 0 or self.random.random() < 0.25):
            return self.random.choice(known[-4:])
        if width == 1:
            kinds = (self.compare, self.compare, self.compare, self.logic, self.choice, self.cast)
            kinds += (self.overflow, self.question, self.logic)
        else:
            kinds = (self.arithmetic, self.logic, self.shift, self.cast, self.load) * 2
            kinds += (self.choice, self.intrinsic, self.division, self.bit, self.bytes_loaded)
        name = self.random.choice(kinds)(width, depth - 1) if depth > 0 else self.emit(f"trunc i64 %y to i{width}")
        self.values.append((width, name))
        return name

    def binary(self, names, width, depth):
        left, right = self.value(width, depth, 0.1), self.value(width, depth, 0.4)
        return self.emit(f"{self.random.choice(names)} i{width} {left}, {right}")

    def arithmetic(self, width, depth):
        return self.binary(("add", "add", "sub", "mul"), width, depth)

    def logic(self, width, depth):
        return self.binary(("and", "and", "or", "xor"), width, depth)

    def count(self, width, depth):
        if self.random.random() < 0.6:
            return str(self.random.choice((1, 2, 3, width // 2, width - 8, self.random.randrange(width))))
        return self.emit(f"and i{width} {self.value(width, depth)}, {width - 1}")

    def shift(self, width, depth):
        source, count = self.value(width, depth), self.count(width, depth)
        if self.random.random() < 0.2:
            source = self.emit(f"shl i{width} {source}, {count}")
        return self.emit(f"{self.random.choice(('shl', 'lshr', 'ashr'))} i{width} {source}, {count}")

    def bit(self, width, depth):
        subject = self.value(width, depth)
        mask = self.random.choice((f"shl i{width} {self.random.choice((1, -1))}, {self.count(width, depth)}", "", ""))
        mask = self.emit(mask or self.random.choice((f"add i{width} {subject}, -1", f"sub i{width} 0, {subject}")))
        if self.random.random() < 0.4:
            mask = self.emit(f"xor i{width} {mask}, -1")
        return self.emit(f"{self.random.choice(('and', 'and', 'or', 'xor'))} i{width} {subject}, {mask}")

    def division(self, width, depth):
        dividend = self.value(width, depth)
        divisor = self.emit(f"or i{width} {self.emit(f'and i{width} {self.value(width, depth, 0.3)}, -3')}, 1")
        sign = self.random.choice("su")
        names = self.random.choices(("div", "rem"), k=self.random.randint(1, 3))
        self.values += [(width, self.emit(f"{sign}{name} i{width} {dividend}, {divisor}")) for name in names]
        return self.values[-1][1]

    def cast(self, width, depth):
        source = self.random.choice([size for size in (1, *WIDTHS) if size != width])
        name = "trunc" if source > width else self.random.choice(("zext", "zext", "sext"))
        return self.emit(f"{name} i{source} {self.value(source, depth + 1)} to i{width}")

    def question(self, _, depth):
        """A comparison that can do without what it compares."""
        width = self.random.choice(WIDTHS)
        subject = self.value(width, depth)
        if self.random.random() < 0.4:
            count = self.call(f"i{width}", "ctpop", width, [f"i{width} {self.emit(f'and i{width} {subject}, 67')}"])
            return self.emit(f"icmp {self.random.choice(PREDICATES)} i{width} {count}, {self.random.choice((1, 2))}")
        divisor = self.random.choice((3, 5, 6, 12, -3, -6, 8, 7))
        remainder = self.emit(f"{self.random.choice('su')}rem i{width} {subject}, {divisor}")
        return self.emit(f"icmp {self.random.choice(('eq', 'ne'))} i{width} {remainder}, 0")

    def compare(self, _, depth):
        width = self.random.choice(WIDTHS)
        left = self.value(width, depth)
        right = self.random.choice(("0", "0", self.constant(width), "", "")) or self.value(width, depth - 1)
        return self.emit(f"icmp {self.random.choice(PREDICATES)} i{width} {left}, {right}")

    def choice(self, width, depth):
        arms = [f"i{width} {self.value(width, depth, 0.45)}" for _ in range(2)]
        return self.emit(f"select i1 {self.value(1, depth + 1)}, {', '.join(arms)}")

    def call(self, result, name, width, arguments):
        return self.emit(f"call {result} @llvm.{name}.i{width}({', '.join(arguments)})")

    def overflow(self, _, depth):
        width = self.random.choice(WIDTHS)
        name = self.random.choice("su") + self.random.choice(("add", "sub", "mul")) + ".with.overflow"
        pair = f"{{i{width}, i1}}"
        both = self.call(pair, name, width, [f"i{width} {self.value(width, depth, odds)}" for odds in (0, 0.3)])
        self.values.append((width, self.emit(f"extractvalue {pair} {both}, 0")))
        return self.emit(f"extractvalue {pair} {both}, 1")

    def intrinsic(self, width, depth):
        name = self.random.choice(("smin", "smax", "umin", "umax", "abs", "ctlz", "cttz", "ctpop", "fshl", "fshr"))
        if width > 8 and self.random.random() < 0.1:
            return self.call(f"i{width}", "bswap", width, [f"i{width} {self.value(width, depth)}"])
        arguments = [f"i{width} {self.value(width, depth)}"]
        if name in ("abs", "ctlz", "cttz"):
            arguments.append("i1 false")
        elif name in ("fshl", "fshr"):
            arguments.append(self.random.choice((arguments[0], f"i{width} {self.value(width, depth)}")))
        if name in ("smin", "smax", "umin", "umax", "fshl", "fshr"):
            arguments.append(f"i{width} {self.value(width, depth, 0.4)}")
        return self.call(f"i{width}", name, width, arguments)

    def pointer(self, depth):
        if self.pointers and self.random.random() < 0.5:
            return self.random.choice(self.pointers[-3:])
        pointer = self.random.choice(("%memory", "@memory", "%local"))
        for _ in range(self.random.randrange(3)):
            width = self.random.choice((8, 32, 64, 64))
            index = self.emit(f"and i{width} {self.value(width, depth)}, 3") if self.random.random() < 0.5 else "2"
            if index != "2" and self.random.random() < 0.4:
                index = self.emit(f"{self.random.choice(('add nsw', 'shl'))} i{width} {index}, 1")
            element = self.random.choice(("i8", "i8", "i16", "i32", "i64", "[3 x i32]", "[2 x i64]", "[7 x i8]"))
            pointer = self.emit(f"getelementptr {element}, ptr {pointer}, i{width} {index}")
        self.pointers.append(pointer)
        return pointer

    def load(self, width, depth):
        return self.emit(f"load i{width}, ptr {self.pointer(depth)}, align 1")

    def byte_places(self, width, depth):
        """Pairs of a pointer and a shift, nearly always those of one wider access."""
        pointer, count = self.pointer(depth), self.random.choice((2, max(width // 8, 2)))
        shifts = [8 * i % width for i in range(count)][:: self.random.choice((1, -1))]
        offsets = [i + (self.random.random() < 0.05) for i in range(count)]
        places = [
            (self.emit(f"getelementptr i8, ptr {pointer}, i64 {i}"), n) for i, n in zip(offsets, shifts, strict=True)
        ]
        return self.random.sample(places, count)

    def bytes_loaded(self, width, depth):
        if width == 8:
            return self.load(width, depth)
        result = None
        for pointer, shift in self.byte_places(width, depth):
            byte = self.emit(f"zext i8 {self.emit(f'load i8, ptr {pointer}')} to i{width}")
            byte = self.emit(f"shl i{width} {byte}, {shift}") if shift else byte
            result = self.emit(f"or i{width} {result}, {byte}") if result else byte
        return result

    def store_bytes(self):
        width = self.random.choice((16, 32, 64))
        whole = self.value(width, 1, 0.4)
        for pointer, shift in self.byte_places(width, 1):
            byte = self.emit(f"lshr i{width} {whole}, {shift}") if shift else whole
            byte = self.emit(f"trunc i{width} {byte} to i8") if whole[0] == "%" else self.constant(8)
            self.lines.append(f"  store i8 {byte}, ptr {pointer}")

    def store(self):
        width, pointer = self.random.choice(WIDTHS), self.pointer(1)
        if self.random.random() < 0.5:
            old = self.emit(f"load i{width}, ptr {pointer}, align 1")
            if self.random.random() < 0.2:
                self.store()
            name = self.random.choice(("add", "sub", "and", "or", "xor"))
            stored = self.emit(f"{name} i{width} {old}, {self.value(width, 1, 0.5)}")
        else:
            stored = self.value(width, 3, 0.2)
        self.lines.append(f"  store i{width} {stored}, ptr {pointer}, align 1")

    def arm(self, label, widths, depth, following):
        outside = list(self.values), list(self.pointers)
        self.start(label)
        self.statements(depth)
        results = [f"[{self.value(width, 2, 0.3)}, %{self.block}]" for width in widths]
        self.lines.append(f"  br label %{following}")
        self.values, self.pointers = outside
        return results

    def branch(self, depth):
        label, widths = f"b{len(self.lines)}", self.random.choices((1, *WIDTHS), k=2)
        self.lines.append(f"  br i1 {self.value(1, 3)}, label %{label}.yes, label %{label}.no")
        yes, no = (self.arm(f"{label}.{side}", widths, depth, label) for side in ("yes", "no"))
        self.start(label)
        self.values += [(w, self.emit(f"phi i{w} {a}, {b}")) for w, a, b in zip(widths, yes, no, strict=True)]

    def loop(self, depth):
        label, width = f"l{len(self.lines)}", self.random.choice((1, *WIDTHS))
        first, before = self.value(width, 2, 0.3), self.block
        self.lines.append(f"  br label %{label}")
        self.start(label)
        place = len(self.lines)
        self.lines += ["", ""]
        self.values += [(32, f"%{label}.count"), (width, f"%{label}.carried")]
        self.statements(depth)
        carried, count = self.value(width, 2), self.emit(f"add i32 %{label}.count, -1")
        self.lines[place] = f"  %{label}.count = phi i32 [3, %{before}], [{count}, %{self.block}]"
        self.lines[place + 1] = f"  %{label}.carried = phi i{width} [{first}, %{before}], [{carried}, %{self.block}]"
        again = self.emit(f"icmp ne i32 {self.random.choice((f'{count}, 0', f'%{label}.count, 1'))}")
        self.lines.append(f"  br i1 {again}, label %{label}, label %{label}.done")
        self.start(f"{label}.done")

    def search(self, _):
        """A loop whose test reads memory at its counter, which is used again afterwards."""
        label, before = f"s{len(self.lines)}", self.block
        end = self.emit("getelementptr i32, ptr %local, i64 9")
        self.lines += [f"  store i32 7, ptr {end}", f"  br label %{label}"]
        self.start(label)
        index = self.emit(f"phi i64 [{self.random.randrange(9)}, %{before}], [%{label}.next, %{label}]")
        found = self.emit(f"load i32, ptr {self.emit(f'getelementptr i32, ptr %local, i64 {index}')}")
        self.lines.append(f"  %{label}.next = add nuw i64 {index}, 1")
        self.lines.append(f"  br i1 {self.emit(f'icmp ugt i32 {found}, 99')}, label %{label}, label %{label}.done")
        self.start(f"{label}.done")
        self.values.append((64, index))

    def statements(self, depth):
        for _ in range(self.random.randrange(depth, 2 + depth)):
            kind = (
                self.random.choice((self.branch, self.branch, self.loop, self.search, None, None, None))
                if depth
                else None
            )
            kind(depth - 1) if kind else self.random.choice((self.store, self.store, self.store_bytes))()

    def function(self, seed):
        self.lines.append("  %local = alloca [32 x i64]")
        self.lines.append("  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr %memory, i64 256, i1 false)")
        self.statements(2)
        result = "0"
        for width in self.random.choices((1, *WIDTHS), k=self.random.choice((2, 4, 12))):
            term = self.value(width, 2)
            term = term if width == 64 else self.emit(f"zext i{width} {term} to i64")
            result = self.emit(f"add i64 {self.emit(f'mul i64 {result}, 1000003')}, {term}")
        body = "\n".join(self.lines)
        return f"define i64 @f{seed}(ptr %memory, i64 %x, i64 %y) {{\nentry:\n{body}\n  ret i64 {result}\n}}\n"


def module_for(seeds):
    calls = "".join(f"  call void @check(i32 {seed}, ptr @f{seed})\n" for seed in seeds)
    functions = "".join(Writer(seed).function(seed) for seed in seeds)
    return f"{MAIN}{functions}define i32 @main() {{\n{calls}  ret i32 0\n}}\n"


def first_difference(first_seed):
    """Returns the options and the seed of the first function that goes wrong, or None."""
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "patterns.ll"), Path(folder, "patterns")
        source.write_text(module_for(range(first_seed, first_seed + FUNCTIONS_PER_MODULE)))
        expected = must([HONE, "run", "--interpret", source]).out.splitlines()
        assert len(expected) == FUNCTIONS_PER_MODULE
        # The optimizer adds the flags that some patterns rely on, such as `disjoint` and `nneg`.
        canonical = Path(folder, "canonical.bc")
        must([HONE, "opt", "-passes=instcombine,simplifycfg", source, "-o", canonical])
        for options in (["-O2", source], ["-O0", source], [BIT_INSTRUCTIONS, source], ["-O2", canonical]):
            must([HONE, "llc", *options, "-verify-machineinstrs", *OBJECT, "-o", f"{program}.o"])
            must(["cc", f"{program}.o", "-o", program])
            for wanted, line in zip(expected, must([program]).out.splitlines(), strict=True):
                if line != wanted:
                    return options, wanted.split()[0]
    return None


class RandomPatterns(unittest.TestCase):
    def test_behaviour_is_kept(self):
        for first_seed in (0, FUNCTIONS_PER_MODULE):
            self.assertIsNone(first_difference(first_seed))


if __name__ == "__main__":
    start, total = map(int, sys.argv[1:])
    for seed in range(start, start + total, FUNCTIONS_PER_MODULE):
        if difference := first_difference(seed):
            sys.exit(f"wrong with {difference[0]}: seed {difference[1]}")
