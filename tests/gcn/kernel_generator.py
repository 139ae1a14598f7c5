"""Writes a random GPU kernel that has no undefined behaviour and no race, and always ends.

Its variables are allocas, so that control may go anywhere: nested branches, loops left from any depth, and jumps into
the middle of loops. Some variables start uniform and some divergent. Some kernels have more than fit in registers.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

INPUT_WORDS = 256
SLOTS = 4  # words of the shared buffer that belong to each work-item
ITEMS = 96  # in a workgroup: one wave and a half
GROUPS = 2
LAYOUT = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-i64:64-v16:16-v32:32-v96:128-n32:64-S32-A5-G1"
WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "half": 16, "float": 32, "double": 64}
VECTORS = ("<2 x i16>", "<2 x half>", "<2 x float>", "<4 x i32>")
SUFFIXES = {"half": "f16", "float": "f32", "double": "f64"}
GLOBAL, LOCAL, PRIVATE = (f"ptr addrspace({space})" for space in (1, 3, 5))


def element(kind: str) -> str:
    return kind.strip("<>").split()[-1]


def length(kind: str) -> int:
    return int(kind[1]) if kind[0] == "<" else 1


def is_float(kind: str) -> bool:
    return element(kind) in SUFFIXES


def suffix(kind: str) -> str:
    return (f"v{length(kind)}" if length(kind) > 1 else "") + SUFFIXES.get(element(kind), element(kind))


def splat(kind: str, value: object) -> str:
    return f"splat ({element(kind)} {value})" if length(kind) > 1 else str(value)


@dataclass
class Variable:
    name: str
    kind: str
    is_uniform: bool


@dataclass
class Place:
    """Where a statement stands."""

    depth: int = 0
    exits: list[str] = field(default_factory=list)  # the ends of the loops around it, and of their iterations


class Function:
    def __init__(self, rng: random.Random, declarations: set[str], callees: list[str], counts: tuple[int, int]) -> None:
        self.rng, self.declarations, self.callees = rng, declarations, callees
        self.allocas: list[str] = []
        self.lines: list[str] = []
        self.count = 0
        self.has_jumps = rng.random() < 0.45
        self.labels: list[str] = []  # that a jump may go to, placed or not
        self.unplaced: list[str] = []
        kinds = ["i32"] * 6 + rng.sample([*WIDTHS, *VECTORS], rng.randint(0, 5))
        self.variables = [
            Variable(self.alloca(kind), kind, is_uniform)
            for is_uniform, count in zip((False, True), counts, strict=True)
            for kind in ["i32", *rng.choices(kinds, k=count)]
        ]
        self.fuel, self.array = self.alloca("i32"), self.alloca("[8 x i32]")

    # ---- Instructions ----

    def fresh(self, prefix: str = "%t") -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def alloca(self, kind: str) -> str:
        name = self.fresh("%v")
        self.allocas.append(f"{name} = alloca {kind}, addrspace(5)")
        return name

    def emit(self, text: str) -> str:
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        return name

    def call(self, result: str, name: str, *arguments: tuple[str, str]) -> str:
        self.declarations.add(f"declare {result} @llvm.{name}({', '.join(kind for kind, _ in arguments)})")
        return self.emit(f"call {result} @llvm.{name}({', '.join(' '.join(pair) for pair in arguments)})")

    def word_at(self, space: str, base: str, index: str) -> str:
        return f"{space} " + self.emit(f"getelementptr inbounds i32, {space} {base}, i32 {index}")

    def start(self, label: str) -> None:
        self.lines += [f"br label %{label}", f"{label}:"]

    # ---- Expressions ----

    def convert(self, value: str, source: str, kind: str) -> str:
        if source == kind:
            return value
        if length(source) > 1:
            lane = self.emit(f"extractelement {source} {value}, i32 {self.rng.randrange(length(source))}")
            return self.convert(lane, element(source), kind)
        if length(kind) > 1:
            lane = self.convert(value, source, element(kind))
            return self.emit(
                f"insertelement {kind} {self.constant(kind)}, {element(kind)} {lane}, i32 {self.count % 2}"
            )
        if is_float(source) and not is_float(kind):
            return self.convert(self.call("i32", f"fptosi.sat.i32.{suffix(source)}", (source, value)), "i32", kind)
        if is_float(kind) and not is_float(source):
            narrow = self.convert(value, source, "i16" if kind == "half" else source)
            return self.emit(
                f"{self.rng.choice(['si', 'ui'])}tofp {'i16' if kind == 'half' else source} {narrow} to {kind}"
            )
        is_wider = WIDTHS[kind] > WIDTHS[source]
        how = (
            ("fpext" if is_wider else "fptrunc")
            if is_float(kind)
            else self.rng.choice(["sext", "zext"])
            if is_wider
            else "trunc"
        )
        return self.emit(f"{how} {source} {value} to {kind}")

    def constant(self, kind: str) -> str:
        if is_float(kind):
            return splat(kind, self.rng.choice([0.5, 1.0, -2.0, 3.0, 0.0, 0.375, -100.0]))
        width = WIDTHS[element(kind)]
        number = self.rng.choice(
            [self.rng.randint(-17, 65), self.rng.getrandbits(width), 1 << self.rng.randrange(width)]
        )
        return splat(kind, number % (1 << width))

    def read(self, kind: str, is_uniform: bool) -> str:
        pool = [variable for variable in self.variables if variable.is_uniform or not is_uniform]
        alike = [variable for variable in pool if variable.kind == kind]
        variable = self.rng.choice(alike if alike and self.rng.random() < 0.8 else pool)
        return self.convert(self.emit(f"load {variable.kind}, {PRIVATE} {variable.name}"), variable.kind, kind)

    def index(self, bound: int, is_uniform: bool) -> str:
        return self.emit(f"and i32 {self.read('i32', is_uniform)}, {bound - 1}")

    def condition(self, is_uniform: bool) -> str:
        kind = self.rng.choice(self.variables).kind
        if kind == "i1":
            return self.expression(kind, is_uniform, 1)
        if self.rng.random() < 0.4:
            return self.emit(f"icmp {self.rng.choice(['eq', 'ne', 'ugt'])} i32 {self.index(4, is_uniform)}, 1")
        a, b = (self.read(element(kind), is_uniform) for _ in range(2))
        how = (
            "fcmp " + self.rng.choice(["olt", "uge", "one", "ogt"])
            if is_float(kind)
            else "icmp " + self.rng.choice(["slt", "ult", "sge", "ugt"])
        )
        return self.emit(f"{how} {element(kind)} {a}, {b}")

    def integer_operation(self, kind: str, operand: Callable[[], str]) -> str:
        width, choice = WIDTHS[element(kind)], self.rng.random()
        if choice < 0.6 or width == 1:
            return self.emit(
                f"{self.rng.choice(['add', 'sub', 'xor', 'xor', 'and', 'or', 'mul'])} {kind} {operand()}, {operand()}"
            )
        if choice < 0.75:
            amount = self.emit(f"and {kind} {operand()}, {splat(kind, width - 1)}")
            return self.emit(f"{self.rng.choice(['shl', 'lshr', 'ashr'])} {kind} {operand()}, {amount}")
        if choice < 0.8 and length(kind) == 1:
            positive = self.emit(f"lshr {kind} {operand()}, {self.rng.randint(1, width - 1)}")
            divisor = self.rng.choice([self.emit(f"or {kind} {positive}, 1"), str(self.rng.randint(1, 100))])
            return self.emit(f"{self.rng.choice(['udiv', 'sdiv', 'urem', 'srem'])} {kind} {operand()}, {divisor}")
        arities = {
            "smin": 2,
            "umax": 2,
            "fshl": 3,
            "fshr": 3,
            "ctpop": 1,
            "bitreverse": 1,
            "uadd.sat": 2,
            "ssub.sat": 2,
            "ctlz": 1,
            "cttz": 1,
            "abs": 1,
        }
        name = self.rng.choice(list(arities))
        flag = [("i1", "false")] if name in ("ctlz", "cttz", "abs") else []
        return self.call(kind, f"{name}.{suffix(kind)}", *((kind, operand()) for _ in range(arities[name])), *flag)

    def float_operation(self, kind: str, operand: Callable[[], str]) -> str:
        if self.rng.random() < 0.6:
            return self.emit(
                f"{self.rng.choice(['fadd', 'fsub', 'fmul', 'fadd', 'fdiv'])} {kind} {operand()}, {operand()}"
            )
        arities = {"fma": 3, "fabs": 1, "floor": 1, "trunc": 1, "sqrt": 1, "minimumnum": 2, "maximumnum": 2}
        name = self.rng.choice(list(arities))
        return self.call(kind, f"{name}.{suffix(kind)}", *((kind, operand()) for _ in range(arities[name])))

    def expression(self, kind: str, is_uniform: bool, depth: int) -> str:
        def operand() -> str:
            if self.rng.random() < 0.2:
                return self.constant(kind)
            return self.expression(kind, is_uniform or self.rng.random() < 0.15, self.rng.randrange(depth))

        choice = self.rng.random()
        if depth == 0:
            return self.read(kind, is_uniform)
        if choice < 0.1:
            return self.emit(f"select i1 {self.condition(is_uniform)}, {kind} {operand()}, {kind} {operand()}")
        if choice < 0.2:
            return self.convert(
                self.emit("load i32, " + self.word_at(GLOBAL, "%in", self.index(INPUT_WORDS, is_uniform))), "i32", kind
            )
        if kind == "i1" and choice < 0.6:
            return self.condition(is_uniform)
        return (self.float_operation if is_float(kind) else self.integer_operation)(kind, operand)

    # ---- Statements ----

    def mix_in(self, word: str) -> None:
        name = self.variables[0].name
        product = self.emit(f"mul i32 {self.emit(f'load i32, {PRIVATE} {name}')}, 33")
        self.lines.append(f"store i32 {self.emit(f'add i32 {product}, {word}')}, {PRIVATE} {name}")

    def assignment(self) -> None:
        variable = self.rng.choice(self.variables)
        value = self.expression(variable.kind, variable.is_uniform, self.rng.randint(0, 2))
        self.lines.append(f"store {variable.kind} {value}, {PRIVATE} {variable.name}")

    def memory_access(self) -> None:
        own = self.word_at(GLOBAL, "%own", self.index(SLOTS, self.rng.random() < 0.3))
        private = self.word_at(PRIVATE, self.array, self.index(8, self.rng.random() < 0.3))
        address = self.rng.choice([own, own, private])
        if self.rng.random() < 0.15:
            a, b = (self.emit(f"addrspacecast {pointer} to ptr") for pointer in (own, private))
            address = "ptr " + self.emit(f"select i1 {self.condition(False)}, ptr {a}, ptr {b}")
        if self.rng.random() < 0.5:
            self.lines.append(f"store i32 {self.expression('i32', False, 1)}, {address}")
        else:
            self.mix_in(self.emit(f"load i32, {address}"))

    def atomic(self) -> None:
        total = self.word_at(GLOBAL, "%totals", self.index(4, self.rng.random() < 0.5))
        self.emit(f'atomicrmw add {total}, i32 {self.read("i32", False)} syncscope("agent") monotonic')

    def function_call(self) -> None:
        a, b = self.read("i32", False), self.read("i32", self.rng.random() < 0.5)
        pointers = f"{GLOBAL} %in, {GLOBAL} %own, {GLOBAL} %totals"
        self.mix_in(self.emit(f"call i32 {self.rng.choice(self.callees)}({pointers}, i32 {a}, i32 {b})"))

    def branch(self, condition: str, target: str) -> None:
        onward = self.fresh("on")
        self.lines += [f"br i1 {condition}, label %{target}, label %{onward}", f"{onward}:"]

    def choice(self, place: Place) -> None:
        is_uniform, end = self.rng.random() < 0.3, self.fresh("join")
        arms = [self.fresh("arm") for _ in range(self.rng.choice([1, 1, 2, 2, 2, 4]))]
        if len(arms) > 2:
            cases = " ".join(f"i32 {i}, label %{arm}" for i, arm in enumerate(arms))
            self.lines.append(f"switch i32 {self.index(8, is_uniform)}, label %{end} [{cases}]")
        else:
            self.lines.append(f"br i1 {self.condition(is_uniform)}, label %{arms[0]}, label %{[*arms, end][1]}")
        for arm, following in zip(arms, [*arms[1:], end], strict=True):
            self.lines.append(f"{arm}:")
            self.block(Place(place.depth + 1, place.exits))
            leaves = place.exits and self.rng.random() < 0.25
            self.lines.append(f"br label %{self.rng.choice(place.exits if leaves else [end] * 5 + [following])}")
        self.lines.append(f"{end}:")

    def count_down(self, counter: str) -> str:
        left = self.emit(f"add i32 {self.emit(f'load i32, {PRIVATE} {counter}')}, -1")
        self.lines.append(f"store i32 {left}, {PRIVATE} {counter}")
        return self.emit(f"icmp sge i32 {left}, 0")

    def loop(self, place: Place) -> None:
        counter, head, latch, end = self.alloca("i32"), self.fresh("loop"), self.fresh("latch"), self.fresh("exit")
        self.allocas.append(f"store i32 1, {PRIVATE} {counter}")  # for jumps into the loop
        self.lines.append(f"store i32 {self.index(4, self.rng.random() < 0.4)}, {PRIVATE} {counter}")
        self.start(head)
        self.block(Place(place.depth + 1, [*place.exits, latch, end]))
        self.start(latch)
        self.branch(self.count_down(counter), head)
        self.start(end)

    def jump(self) -> None:
        if not self.labels or self.rng.random() < 0.4:
            self.labels.append(self.fresh("label"))
            self.unplaced.append(self.labels[-1])
        wanted = self.condition(self.rng.random() < 0.25)
        self.branch(self.emit(f"and i1 {wanted}, {self.count_down(self.fuel)}"), self.rng.choice(self.labels))

    def label(self) -> None:
        if not self.unplaced:
            self.labels.append(self.fresh("label"))
        self.start(self.unplaced.pop() if self.unplaced else self.labels[-1])

    def block(self, place: Place) -> None:
        actions: list[tuple[float, Callable[[], None]]] = [
            (6, self.assignment),
            (2, lambda: self.mix_in(str(self.count))),
            (1.5, self.memory_access),
            (0.2, self.atomic),
            (0.6 * bool(self.callees), self.function_call),
            (max(0, 4 - place.depth), lambda: self.choice(place)),
            (max(0, 2.5 - place.depth), lambda: self.loop(place)),
            (
                1.5 * bool(place.exits),
                lambda: self.branch(self.condition(self.rng.random() < 0.3), self.rng.choice(place.exits)),
            ),
            (1.5 * self.has_jumps, self.jump),
            (1.5 * self.has_jumps, self.label),
        ]
        for _ in range(self.rng.randint(2, 4)):
            self.rng.choices([action for _, action in actions], [weight for weight, _ in actions])[0]()

    def region(self) -> None:
        """No jump leaves it, so every work-item comes out at its end."""
        self.labels = []
        self.lines.append(f"store i32 5, {PRIVATE} {self.fuel}")
        for _ in range(2):
            self.block(Place())
        while self.unplaced:
            self.label()

    def initialize(self, divergent: str, uniform: str) -> None:
        for number, variable in enumerate(self.variables):
            base = self.emit(f"add i32 {uniform if variable.is_uniform else divergent}, {7 * number}")
            word = self.emit(
                "load i32, " + self.word_at(GLOBAL, "%in", self.emit(f"and i32 {base}, {INPUT_WORDS - 1}"))
            )
            self.lines.append(
                f"store {variable.kind} {self.convert(word, 'i32', variable.kind)}, {PRIVATE} {variable.name}"
            )
        for i in range(8):
            self.lines.append(f"store i32 {divergent}, {self.word_at(PRIVATE, self.array, str(i))}")

    def digest(self) -> str:
        """One word that depends on every variable, but not on the payload of a NaN."""
        for variable in self.variables[1:]:
            whole, kind = self.emit(f"load {variable.kind}, {PRIVATE} {variable.name}"), element(variable.kind)
            for i in range(length(variable.kind)):
                value = (
                    self.emit(f"extractelement {variable.kind} {whole}, i32 {i}") if kind != variable.kind else whole
                )
                bits = f"i{WIDTHS[kind]}"
                if is_float(kind):
                    is_number = self.emit(f"fcmp ord {kind} {value}, 0.0")
                    value = self.emit(
                        f"select i1 {is_number}, {bits} {self.emit(f'bitcast {kind} {value} to {bits}')}, {bits} 1"
                    )
                if bits == "i64":
                    self.mix_in(self.convert(self.emit(f"lshr i64 {value}, 32"), bits, "i32"))
                self.mix_in(self.convert(value, bits, "i32"))
        return self.emit(f"load i32, {PRIVATE} {self.variables[0].name}")

    def text(self, heading: str) -> str:
        body = (line if line.endswith(":") else "  " + line for line in self.allocas + self.lines)
        return "\n".join([f"define {heading} {{", *body, "}\n"])


def exchange(kernel: Function) -> None:
    """Passes values between work-items, at a place that all of them reach."""
    value, choice = kernel.read("i32", False), kernel.rng.random()
    if choice < 0.5:
        fence = 'fence syncscope("workgroup")'
        barrier = [f"{fence} release", "call void @llvm.amdgcn.s.barrier()", f"{fence} acquire"]
        kernel.declarations.add("declare void @llvm.amdgcn.s.barrier()")
        kernel.lines.append(f"store i32 {value}, {kernel.word_at(LOCAL, '@shared', '%item')}")
        kernel.lines += barrier
        kernel.mix_in(kernel.emit("load i32, " + kernel.word_at(LOCAL, "@shared", kernel.index(64, False))))
        kernel.lines += barrier
    elif choice < 0.7:
        votes = kernel.call("i64", "amdgcn.ballot.i64", ("i1", kernel.condition(False)))
        kernel.mix_in(kernel.convert(kernel.emit(f"lshr i64 {votes}, 20"), "i64", "i32"))
    elif choice < 0.85:
        kernel.mix_in(kernel.call("i32", "amdgcn.readfirstlane.i32", ("i32", value)))
    else:
        address = kernel.emit(f"shl i32 {kernel.index(32, False)}, 2")
        kernel.mix_in(kernel.call("i32", "amdgcn.ds.bpermute", ("i32", address), ("i32", value)))


def generate(seed: int) -> str:
    rng, functions = random.Random(seed), []
    declarations: set[str] = set()
    callees: list[str] = []
    for number in range(rng.choice([0, 0, 0, 1, 2])):
        helper = Function(rng, declarations, list(callees), (rng.randint(1, 5), 1))
        helper.initialize("%a", "%b")
        helper.region()
        helper.lines.append(f"ret i32 {helper.digest()}")
        callees.append(f"@helper{number}")
        functions.append(
            helper.text(
                f"internal i32 {callees[-1]}({GLOBAL} %in, {GLOBAL} %own, {GLOBAL} %totals, i32 %a, i32 %b) noinline #0"
            )
        )

    counts = rng.choice([(4, 2), (4, 2), (8, 4), (8, 4), (16, 8), (140, 4), (6, 130), (90, 110)])
    kernel = Function(rng, declarations, callees, counts)
    kernel.lines += [
        "%item = call i32 @llvm.amdgcn.workitem.id.x()",
        "%group = call i32 @llvm.amdgcn.workgroup.id.x()",
        f"%first = mul i32 %group, {ITEMS}",
        "%id = add i32 %first, %item",
        f"%own = getelementptr inbounds [{SLOTS} x i32], {GLOBAL} %slots, i32 %id",
    ]
    declarations |= {"declare i32 @llvm.amdgcn.workitem.id.x()", "declare i32 @llvm.amdgcn.workgroup.id.x()"}
    kernel.initialize("%id", "%group")
    kernel.region()
    if rng.random() < 0.5:
        exchange(kernel)
        kernel.region()
    kernel.lines += [f"store i32 {kernel.digest()}, {kernel.word_at(GLOBAL, '%out', '%id')}", "ret void"]
    parameters = ", ".join(f"{GLOBAL} noalias %{name}" for name in ("in", "out", "slots", "totals"))
    functions.append(kernel.text(f"amdgpu_kernel void @kernel({parameters}) #0"))
    return "\n".join(
        [
            f'target datalayout = "{LAYOUT}"\ntarget triple = "amdgcn-amd-amdhsa"\n',
            f"@shared = internal addrspace(3) global [{ITEMS} x i32] poison\n",
            *functions,
            *sorted(declarations),
            # Workgroups this large leave a wave the fewest registers.
            'attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,1024" }\n',
        ]
    )
