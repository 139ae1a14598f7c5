"""Every scalar operation at every kind of type, compiled and run, against the interpreter.

A case is a few lines that compute %r from %a, %b and %c, and never give poison. It is run on a table of edge cases and
random numbers, and prints a hash of its results. SEED in the environment chooses other tables and constants.
"""

import os
import random
import re
import tempfile
import unittest
from pathlib import Path

from common import HONE, OBJECT, must

SEED = int(os.environ.get("SEED", "1"))
ROWS = 20
WIDTHS = [1, 3, 8, 13, 16, 24, 32, 48, 64, 65, 96, 128, 192, 256, 592]
FLOATS = {  # bits of the exponent, and of all that follows it
    "half": (5, 10),
    "bfloat": (8, 7),
    "float": (8, 23),
    "double": (11, 52),
    "x86_fp80": (15, 64),
    "fp128": (15, 112),
}
HAS_AVX2 = "avx2" in Path("/proc/cpuinfo").read_text()
SETTINGS = [["-O0"], ["-O2"], ["-O2", "-mcpu=x86-64-v3" if HAS_AVX2 else "-mcpu=x86-64-v2"]]
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true"

DRIVER = """
target triple = "x86_64-unknown-linux-gnu"
@format = constant [13 x i8] c"%d: %016llx\\0A\\00"
declare i32 @printf(ptr, ...)

define i64 @mix(i64 %start, ptr %words, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %hash = phi i64 [%start, %entry], [%mixed, %loop]
  %place = getelementptr i64, ptr %words, i64 %i
  %word = load i64, ptr %place
  %sum = add i64 %hash, %word
  %product = mul i64 %sum, 7046029254386353131
  %high = lshr i64 %product, 29
  %mixed = xor i64 %product, %high
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret i64 %mixed
}

define void @check(i32 %number, ptr %case, i64 %count) {
entry:
  %out = alloca [32 x i64], align 16
  br label %loop
loop:
  %row = phi i64 [0, %entry], [%next, %loop]
  %hash = phi i64 [1, %entry], [%mixed, %loop]
  call void %case(i64 %row, ptr %out)
  %mixed = call i64 @mix(i64 %hash, ptr %out, i64 %count)
  %next = add i64 %row, 1
  %more = icmp ult i64 %next, ROWS
  br i1 %more, label %loop, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %number, i64 %mixed)
  ret void
}
""".replace("ROWS", str(ROWS))


def bits_of(kind):
    return 1 + sum(FLOATS[kind]) if kind in FLOATS else int(kind[1:])


def in_words(kind):
    return f"i{(bits_of(kind) + 63) // 64 * 64}"


def random_integer(chance, width):
    power = 1 << chance.randrange(width)
    edges = [0, 1, -1, 1 << width - 1, (1 << width - 1) - 1, power, power - 1, -power, chance.randrange(2, 1000)]
    short = chance.getrandbits(chance.randint(1, width))
    return chance.choice([chance.choice(edges), chance.getrandbits(width), chance.choice([short, -short])]) % (
        1 << width
    )


def random_float(chance, kind):
    exponent_bits, rest = FLOATS[kind]
    top, point = (1 << exponent_bits) - 1, rest - (kind == "x86_fp80")
    near = top // 2 + chance.choice([-1, 0, 1, 2, 3, 7, 15, 30, 31, 62, 63, 64, 100, 127])
    exponent = chance.choice([0, top, chance.randrange(top), *[min(near, top - 1)] * 6])
    fraction = chance.choice([0, chance.getrandbits(3) << point - 3, chance.getrandbits(point), (1 << point) - 1])
    if exponent == top and fraction:
        fraction |= 1 << point - 1
    if point < rest and exponent:
        fraction |= 1 << point
    return (chance.getrandbits(1) << exponent_bits | exponent) << rest | fraction


def cast(name, value, source, target):
    if source in FLOATS or target in FLOATS or source == target:
        return f"{name} = bitcast {source} {value} to {target}"
    return f"{name} = {'trunc' if bits_of(target) < bits_of(source) else 'zext'} {source} {value} to {target}"


def table(chance, kind):
    """Rows of three operands, with garbage above their widths."""
    width, wide = bits_of(kind), in_words(kind)
    numbers = []
    for i in range(3 * ROWS):
        number = random_float(chance, kind) if kind in FLOATS else random_integer(chance, width)
        if i % 3 and chance.random() < 0.2:
            number = numbers[-1] % (1 << width) ^ chance.choice([0, 1 << width - 1, 0 if kind in FLOATS else 1])
        numbers.append((chance.getrandbits(64) << width | number) % (1 << bits_of(wide)))
    return f"@{kind} = constant [{len(numbers)} x {wide}] [{', '.join(f'{wide} {n}' for n in numbers)}]"


def function(number, kind, result, body):
    wide, bits, out = in_words(kind), f"i{bits_of(kind)}", f"i{bits_of(result)}"
    lines = [f"define void @case{number}(i64 %row, ptr %out) {{"]
    for i, name in enumerate("abc"):
        if re.search(rf"%{name}\b", body):
            lines += [
                f"%{name}.p = getelementptr [3 x {wide}], ptr @{kind}, i64 %row, i64 {i}",
                f"%{name}.w = load {wide}, ptr %{name}.p",
                cast(f"%{name}.i", f"%{name}.w", wide, bits),
                cast(f"%{name}", f"%{name}.i", bits, kind),
            ]
    lines += re.sub(r"\bT\b", kind, body).split("; ")
    lines.append(cast("%r.i", "%r", result, out))
    # Which NaN an operation gives is not defined.
    lines.append(f"%nan = fcmp uno {result} %r, %r" if result in FLOATS else "%nan = bitcast i1 false to i1")
    lines += [f"%r.n = select i1 %nan, {out} -1, {out} %r.i", cast("%r.w", "%r.n", out, in_words(result))]
    return "\n".join([*lines, f"store {in_words(result)} %r.w, ptr %out, align 8", "ret void", "}"])


def program(chance, cases):
    tables = [table(chance, kind) for kind in dict.fromkeys(kind for kind, _, _ in cases)]
    functions = [function(number, *case) for number, case in enumerate(cases)]
    calls = [
        f"call void @check(i32 {number}, ptr @case{number}, i64 {bits_of(in_words(result)) // 64})"
        for number, (_, result, _) in enumerate(cases)
    ]
    return "\n".join([DRIVER, *tables, *functions, "define i32 @main() {", *calls, "ret i32 0", "}"])


def call(name, *arguments, result="T", into="%r"):
    return f"{into} = call {result} @llvm.{name}({', '.join(a if ' ' in a else f'T {a}' for a in arguments)})"


def integer_arithmetic(chance, width):
    kind = f"i{width}"
    amount = f"%s = urem T %b, {width}" if width > 1 else "%s = and T %b, 0"
    for right in ("%b", random_integer(chance, width)):
        for name in ("add", "sub", "mul", "and", "or", "xor"):
            yield kind, f"%r = {name} T %a, {right}"
        for name in ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"):
            yield "i1", f"%r = icmp {name} T %a, {right}"
    for name in ("shl", "lshr", "ashr"):
        yield kind, f"{amount}; %r = {name} T %a, %s"
        yield kind, f"%r = {name} T %a, {chance.randrange(width)}"
    yield kind, "%t = icmp ult T %a, %c; %r = select i1 %t, T %b, T %c"
    for extension in ("zext", "sext"):
        wide = f"i{2 * width}"
        yield wide, f"%x = {extension} T %a to {wide}; %y = {extension} T %b to {wide}; %r = mul {wide} %x, %y"
        yield from ((f"i{other}", f"%r = {extension} T %a to i{other}") for other in WIDTHS if other > width)
    yield from ((f"i{other}", f"%r = trunc T %a to i{other}") for other in WIDTHS if other < width)
    yield kind, "%m = alloca [2 x T]; store T %a, ptr %m; %r = load volatile T, ptr %m"


def divisions(chance, width):
    kind, safe = f"i{width}", "%n = add T %b, 1; %bad = icmp ult T %n, 2; %d = select i1 %bad, T 3, T %b"
    divisors = [3, 7, 10, -14, 2, -8, 1 << width - 1, *(random_integer(chance, width) for _ in range(4))]
    for name in ("udiv", "sdiv", "urem", "srem"):
        yield kind, f"{safe}; %r = {name} T %a, %d"
        for divisor in divisors[:: 1 if width <= 128 else 4]:
            if (divisor + 1) % (1 << width) > 1:
                yield kind, f"%r = {name} T %a, {divisor % (1 << width)}"
    if width >= 8:
        for sign in "us":
            yield kind, f"%m = {sign}rem T %a, 12; %x = sub T %a, %m; %r = {sign}div exact T %x, 12"
            yield kind, f"%q = {sign}div T %a, 7; %m = {sign}rem T %a, 7; %r = xor T %q, %m"
        yield kind, f"%x = lshr T %a, {chance.randrange(width)}; %r = udiv T %x, 14"


def integer_intrinsics(chance, width):
    kind = f"i{width}"
    for name in ("ctpop", "bitreverse", *(["bswap"] if width % 16 == 0 else [])):
        yield kind, call(name, "%a")
    for name in ("abs", "ctlz", "cttz"):
        yield kind, call(name, "%a", "i1 false")
    for name in ("fshl", "fshr"):
        for arguments in (["%b", "%c"], ["%a", "%c"], ["%b", str(random_integer(chance, width))]):
            yield kind, call(name, "%a", *arguments)
    for sign in "us":
        for name in ("min", "max", "add.sat", "sub.sat"):
            yield kind, call(sign + name, "%a", "%b")
        yield "i8", call(sign + "cmp", "%a", "%b", result="i8")
        yield kind, f"%s = urem T %b, {width}; " + call(sign + "shl.sat", "%a", "%s")
        for name in ("add", "sub", "mul"):
            pair = call(f"{sign}{name}.with.overflow", "%a", "%b", result="{T, i1}", into="%p")
            yield kind, pair + "; %r = extractvalue {T, i1} %p, 0"
            yield "i1", pair + "; %r = extractvalue {T, i1} %p, 1"


def float_cases(kind):
    for name in ("fadd", "fsub", "fmul", "fdiv", "frem"):
        yield kind, f"%r = {name} T %a, %b"
    yield kind, "%r = fneg T %a"
    yield kind, "%x = fmul T %a, %b; %y = fdiv T %c, %a; %r = fsub T %x, %y"
    yield kind, "%m = alloca T; %x = fadd T %a, %b; store T %x, ptr %m; %r = load volatile T, ptr %m"
    for name in FLOAT_PREDICATES.split():
        yield "i1", f"%r = fcmp {name} T %a, %b"
        yield kind, f"%t = fcmp {name} T %a, %b; %r = select i1 %t, T %a, T %b"
        yield kind, f"%t = fcmp {name} T %a, %b; %r = select i1 %t, T %c, T zeroinitializer"
    for name in ("fabs", "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"):
        yield kind, call(name, "%a")
    for name in ("copysign", "minimum", "maximum", "minimumnum", "maximumnum"):
        yield kind, call(name, "%a", "%b")
    for name in ("minnum", "maxnum"):  # Either zero may win.
        yield kind, call(name, "%a", "%b", into="%m") + "; %r = fadd T %m, zeroinitializer"
    yield kind, call("fma", "%a", "%b", "%c")
    yield kind, call("ldexp", "%a", "i32 -3")
    for classes in (1, 3, 4, 8, 16, 32, 64, 96, 128, 144, 264, 504, 512, 516, 519, 960, 1023):
        yield "i1", call("is.fpclass", "%a", f"i32 {classes}", result="i1")


def conversions(kind):
    for other in FLOATS:
        if bits_of(other) != bits_of(kind):
            yield kind, other, f"%r = {'fpext' if bits_of(other) > bits_of(kind) else 'fptrunc'} T %a to {other}"
    for width in (1, 8, 24, 32, 48, 64, 96, 128, 192):
        for sign in "us":
            yield f"i{width}", kind, f"%r = {sign}itofp T %a to {kind}"
            yield kind, f"i{width}", call(f"fpto{sign}i.sat", "%a", result=f"i{width}")


def atomics(width):
    kind = f"i{width}"
    start, end = (
        "%m = alloca T, align 16; store atomic T %a, ptr %m seq_cst, align 16; ",
        "%new = load atomic T, ptr %m acquire, align 16; ",
    )
    names = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat"
    for name in names.split():
        update = f"{start}%old = atomicrmw {name} ptr %m, T %b seq_cst; {end}"
        yield kind, update + "%x = mul T %old, 3; %r = add T %x, %new"
        yield kind, update + "%r = add T %new, 0"
    exchange = f"{start}%p = cmpxchg ptr %m, T %b, T %c acq_rel monotonic; {end}"
    yield kind, exchange + "%old = extractvalue {T, i1} %p, 0; %r = add T %old, %new"
    yield "i1", exchange + "%r = extractvalue {T, i1} %p, 1"


def block_operations(size):
    """On the bytes of one wide number."""
    start = (
        "%m = alloca T; %n = alloca T; store T %a, ptr %m; store T %b, ptr %n; %p = getelementptr i8, ptr %m, i64 3; "
    )
    for name, second in (("memcpy", "ptr %n"), ("memmove", "ptr %m"), ("memset", "i8 %v"), ("memset.inline", "i8 7")):
        write = call(name, "ptr %p", second, f"i64 {size}", "i1 false", result="void").removeprefix("%r = ")
        yield "i2048", f"{start}%v = trunc T %c to i8; {write}; %r = load T, ptr %m"


def at_type(kind, cases):
    return [(kind, result, body) for result, body in cases]


class Scalars(unittest.TestCase):
    def compare(self, cases):
        with tempfile.TemporaryDirectory() as folder:
            source, code, executable = (Path(folder) / name for name in ("cases.ll", "cases.o", "cases"))
            source.write_text(program(random.Random(SEED), cases))
            expected = must([HONE, "run", "--interpret", source]).out.splitlines()
            self.assertEqual(len(expected), len(cases))
            for flags in SETTINGS:
                must([HONE, "llc", *flags, *OBJECT, "-verify-machineinstrs", source, "-o", code])
                must(["cc", code, "-o", executable, "-lm", "-latomic"])
                found = must([executable]).out.splitlines()
                wrong = [f"{case[0]}: {case[2]}" for case, a, b in zip(cases, expected, found, strict=True) if a != b]
                self.assertFalse(wrong, "\n".join([" ".join(flags), *wrong[:40]]))

    def compare_at_widths(self, make_cases, widths):
        chance = random.Random(SEED)
        self.compare([case for width in widths for case in at_type(f"i{width}", make_cases(chance, width))])

    def test_arithmetic(self):
        self.compare_at_widths(integer_arithmetic, WIDTHS)

    def test_division(self):
        self.compare_at_widths(divisions, WIDTHS[1:])

    def test_intrinsics(self):
        self.compare_at_widths(integer_intrinsics, WIDTHS)

    def test_floats(self):
        self.compare([case for kind in FLOATS for case in at_type(kind, float_cases(kind))])

    def test_conversions(self):
        self.compare([case for kind in FLOATS for case in conversions(kind)])

    def test_atomics(self):
        self.compare([case for width in (8, 16, 32, 64, 128) for case in at_type(f"i{width}", atomics(width))])

    def test_block_operations(self):
        sizes = (0, 1, 3, 7, 8, 15, 24, 31, 33, 128, 129, 250)
        self.compare([case for size in sizes for case in at_type("i2048", block_operations(size))])
