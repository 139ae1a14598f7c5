"""Random functions that do little but move bytes about must behave the same after each memory pass.

They mix access types, overlap, copy, fill, choose addresses by select and phi, call out, and loop irreducibly.
"""

import random
import unittest

from common import HONE, run

TYPES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "<2 x i32>": 8, "<4 x i16>": 8}
TYPES |= {"<4 x i32>": 16, "{ i32, i32 }": 8}
SIZE = 16
DECLARATIONS = """
@global = global [16 x i8] zeroinitializer
declare void @reads(ptr readonly captures(none)) memory(argmem: read, inaccessiblemem: readwrite) nounwind
declare void @writes(ptr captures(none)) memory(argmem: readwrite) nounwind willreturn
declare void @anything(ptr)
"""


class Function:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.count = 0
        self.slots = [f"%slot{i}" for i in range(self.random.randint(1, 4))]
        self.objects = self.slots * 2 + self.random.sample(["%p", "%q", "%own", "@global"], self.random.randint(1, 3))
        self.types = self.random.sample(sorted(TYPES), self.random.randint(1, 4))
        self.actions = [self.load, self.store] * 3
        self.actions += self.random.sample([self.copy, self.copy_whole, self.fill, self.move, self.call] * 2, 4)
        self.is_aligned = self.random.random() < 0.7
        self.chooses = self.random.random() < 0.4
        self.merged = None

    def emit(self, text):
        self.lines.append(f"  {text}")

    def value(self, text):
        self.count += 1
        self.emit(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def condition(self):
        shifted = self.value(f"lshr i64 {self.value('load i64, ptr %sum')}, {self.random.randrange(8)}")
        return self.value(f"trunc i64 {shifted} to i1")

    def address(self, size):
        base = self.random.choice(self.objects)
        if self.chooses and self.random.random() < 0.2:
            other = self.random.choice(self.objects)
            base = self.merged or self.value(f"select i1 {self.condition()}, ptr {base}, ptr {other}")
        if self.chooses and size <= SIZE // 2 and self.random.random() < 0.1:
            index = self.value(f"zext i1 {self.condition()} to i64")
            return self.value(f"getelementptr inbounds [{size} x i8], ptr {base}, i64 {index}")
        offset = self.random.randrange(0, SIZE - size + 1, size if self.is_aligned else 1)
        return self.value(f"getelementptr inbounds i8, ptr {base}, i64 {offset}") if offset else base

    def resize(self, value, old, new):
        return value if old == new else self.value(f"{'zext' if old < new else 'trunc'} i{old} {value} to i{new}")

    def load(self):
        kind = self.random.choice(self.types)
        value, bits = self.value(f"load {kind}, ptr {self.address(TYPES[kind])}, align 1"), 8 * TYPES[kind]
        if kind.startswith("{"):
            value, bits = self.value(f"extractvalue {kind} {value}, {self.random.randrange(2)}"), 32
        else:
            value = self.value(f"bitcast {kind} {value} to i{bits}")
        scaled = self.value(f"mul i64 {self.value('load i64, ptr %sum')}, 31")
        self.emit(f"store i64 {self.value(f'add i64 {scaled}, {self.resize(value, bits, 64)}')}, ptr %sum")

    def store(self):
        kind = self.random.choice(self.types)
        bits = 8 * TYPES[kind]
        if kind.startswith("{") or self.random.random() < 0.3:
            value = str(self.random.randrange(100)) if kind.startswith("i") else "zeroinitializer"
        else:
            value = self.resize(self.value("load i64, ptr %sum"), 64, bits)
            value = self.value(f"bitcast i{bits} {value} to {kind}")
        self.emit(f"store {kind} {value}, ptr {self.address(TYPES[kind])}, align 1")

    def move(self):
        kind = self.random.choice(self.types)
        value = self.value(f"load {kind}, ptr {self.address(TYPES[kind])}, align 1")
        self.emit(f"store {kind} {value}, ptr {self.address(TYPES[kind])}, align 1")

    def length(self):
        return self.random.choice([4, 8, SIZE] if self.is_aligned else range(1, SIZE + 1))

    def copy(self):
        size = self.length()
        self.emit(f"call void @llvm.memmove(ptr {self.address(size)}, ptr {self.address(size)}, i64 {size}, i1 0)")

    def copy_whole(self):
        target, source = self.random.choice(self.slots), self.random.choice(self.objects)
        if self.random.random() < 0.3:
            target, source = source, target
        self.emit(f"call void @llvm.memcpy(ptr {target}, ptr {source}, i64 {SIZE}, i1 0)")

    def fill(self):
        size = self.length()
        self.emit(f"call void @llvm.memset(ptr {self.address(size)}, i8 {self.random.randrange(2)}, i64 {size}, i1 0)")

    def call(self):
        callee = self.random.choice(["reads", "reads", "writes", "anything"])
        self.emit(f"call void @{callee}(ptr {self.random.choice(self.objects)})")

    def block(self, index, successors, predecessors):
        self.lines.append(f"b{index}:")
        self.merged = None
        if self.chooses and len(predecessors) > 1:
            entries = ", ".join(f"[ {self.random.choice(self.objects)}, %{name} ]" for name in predecessors)
            self.merged = self.value(f"phi ptr {entries}")
        for _ in range(self.random.randint(0, 5)):
            self.random.choice(self.actions)()
        if len(successors) < 2:
            self.emit(f"br label %b{index + 1}" if successors else f"ret i64 {self.value('load i64, ptr %sum')}")
            return
        fuel = self.value(f"sub i32 {self.value('load i32, ptr %fuel')}, 1")
        self.emit(f"store i32 {fuel}, ptr %fuel")
        jumps = self.value(f"and i1 {self.condition()}, {self.value(f'icmp sgt i32 {fuel}, 0')}")
        self.emit(f"br i1 {jumps}, label %b{successors[1]}, label %b{successors[0]}")

    def text(self, name):
        for slot in self.slots:
            self.emit(f"{slot} = alloca [{SIZE} x i8], align 8")
        self.lines += ["  %sum = alloca i64", "  %fuel = alloca i32"]
        self.lines += ["  store i64 %seed, ptr %sum", "  store i32 8, ptr %fuel"]
        for index, slot in enumerate(self.slots):
            self.emit(f"call void @llvm.memset(ptr {slot}, i8 {index}, i64 {SIZE}, i1 0)")
        self.emit("br label %b0")
        count = self.random.randint(1, 7)
        edges = [list(dict.fromkeys([i + 1, self.random.randrange(count)])) for i in range(count - 1)] + [[]]
        for index in range(count):
            sources = [f"b{i}" for i in range(count) if index in edges[i]]
            self.block(index, edges[index], sources if index else [*sources, "entry"])
        pointer = f"ptr noundef dereferenceable({SIZE})"
        parameters = f"{pointer} %p, {pointer} %q, {pointer} noalias %own, i64 noundef %seed"
        return "\n".join([f"define i64 @{name}({parameters}) {{", "entry:", *self.lines, "}\n"])


def module(seeds, layout):
    functions = "".join(Function(seed).text(f"seed{seed}") for seed in seeds)
    return f'target datalayout = "{layout}-n8:16:32:64"\n{DECLARATIONS}{functions}'


class RandomMemory(unittest.TestCase):
    def check(self, passes, *flags):
        for first, layout in ((0, "e"), (1000, "E")):
            with self.subTest(layout=layout):
                source = module(range(first, first + 20), layout)
                result = run(
                    [HONE, "opt", "-S", "-validate", "-verify-each", f"-passes={passes}", *flags], stdin=source
                )
                self.assertEqual(result.code, 0, result.err)
                self.assertLess(result.out.count(" = load "), source.count(" = load "))

    def test_sroa(self):
        self.check("sroa")

    def test_gvn(self):
        self.check("mem2reg,gvn")

    def test_copies_and_dead_stores(self):
        self.check("mem2reg,memcpyopt,dse,sroa<preserve-cfg>")

    def test_giving_up_early(self):
        for limit in range(3):
            self.check("mem2reg,gvn,memcpyopt,dse,sroa", f"-work-limit={limit}")


if __name__ == "__main__":
    unittest.main()
