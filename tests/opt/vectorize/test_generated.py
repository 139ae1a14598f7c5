"""Generated loops and straight-line code behave the same once vectorized. SEED picks other programs."""

import os
import random
import tempfile
import unittest
from pathlib import Path

from common import FRONT_END, HONE, LLVM, OBJECT, must, run

SEED = int(os.environ.get("SEED", "1"))
KERNELS = 60
DRIVER = Path(__file__).parent / "Inputs/compare.c"
PREPARE = "sroa,simplify,simplifycfg,loop-rotate,licm,simplify,simplifycfg,indvars,simplify"
INTEGERS = ["unsigned char", "signed char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long"]
INDICES = ["i"] * 12 + ["i + 1", "i - 1", "i + 4", "i - 8", "n - i", "2 * i", "2 * i + 1", "3 * i", "i * k", "k"]
INDICES += ["(unsigned)(i + k)", "b[i] > 0", "3 * i + 2", "-2L * i"]
LOOP_HEADS = ["long i = 0; i < n; i++", "int i = 0; i < n; i++", "int i = n; i > 0; i--", "long i = k; i < 32; i++"]
LOOP_HEADS += ["unsigned i = 8; i < (unsigned long)n; i++", "unsigned i = 8; i <= (unsigned)n; i++"]


class Generator:
    """Unsigned arithmetic, and floating point that stays finite, so that every kernel has one right answer."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_float = False

    def element(self, index=None):
        return f"{self.random.choice('abc')}[{index or self.random.choice(INDICES)}]"

    def condition(self, leaf):
        return f"{leaf()} {self.random.choice(['<', '>', '>=', '!='])} {self.random.choice([leaf(), '0', '1'])}"

    def expression(self, leaf, depth=2):
        if depth == 0 or self.random.random() < 0.2:
            return leaf()
        x, y = self.expression(leaf, depth - 1), self.expression(leaf, depth - 1)
        forms = [f"{self.condition(leaf)} ? {x} : {y}"]
        if self.is_float:
            forms += [f"({x} + {y}) * 0.5f", f"({x} - {y}) * 0.25f", f"-{x}", f"{x} / ({y} * {y} + 1)"]
        else:
            forms += [f"{x} {operator} {y}" for operator in "+-*&|^"]
            forms += [f"{x} {operator} {self.random.randint(1, 12)}" for operator in ["<<", ">>", "/", "&"]]
            forms += [f"({self.random.choice(INTEGERS)})({x}) + 0u", f"{y} ? {x} / {y} : 1", f"(int){x} >> 3"]
        form = self.random.choice(forms)
        return f"({form})" if self.is_float else f"(word)({form})"

    def loop_leaf(self):
        leaf = self.element() if self.random.random() < 0.7 else self.random.choice(["i", "k", "3", "previous"])
        return f"(word){leaf}"

    def loop_statement(self):
        value, test = self.expression(self.loop_leaf), self.condition(self.loop_leaf)
        stride = self.random.randint(2, 4)
        members = self.random.sample(range(stride), stride)
        alike = self.expression(lambda: f"(word){self.random.choice([self.element(f'{stride} * i + @'), '(@ + k)'])}")
        forms = [f"{self.element()} = {value};"] * 4 + [
            f"if ({test}) {self.element()} = {value};",
            " ".join(f"a[{stride} * i + {member}] = {self.expression(self.loop_leaf, 1)};" for member in members),
            " ".join(f"a[{stride} * i + {member}] = {alike.replace('@', str(member))};" for member in members),
            f"previous = {self.element('i')};",
            f"if ({test}) {{ a[i] = {value}; {self.element()} = 2; }} else if (b[i] > 0) a[i] = 1; else a[i] = c[i];",
            f"if ({test}) a[i] = {value}; else {{ last = {self.element()}; a[i] = c[i]; }}",
            f"last = {value};",
            f"if ({test}) found = 7;",
            f"if ({test}) where = i;",
            "if (i == 40 + k) break;",
        ]
        if not self.is_float:
            forms += [
                f"total {self.random.choice('+-^|&*')}= {value};",
                f"if ({test}) total += {value};",
                f"if (total < {value}) total = {value};",
                f"switch ({self.element('i')} & 3) {{ case 0: a[i] = 1; break; case 2: total += {value}; }}",
            ]
        return self.random.choice(forms)

    def loop(self):
        head = self.random.choice(LOOP_HEADS)
        return f"for ({head}) {{ {' '.join(self.loop_statement() for _ in range(self.random.randint(1, 3)))} }}"

    def lane_leaf(self):
        if self.random.random() < 0.25:
            return self.random.choice(["(word)k", "(word)(@ + 2)", "(word)b[n]", "(word)(k + @)"])
        return f"(word){self.element(self.random.choice(['@', '@', '@', '@ + 1', '@ ^ 1', '7 - @', '@ / 2', '2 * @']))}"

    def straight_line(self):
        lanes = self.random.choice([2, 3, 4, 4, 8, 16])
        patterns = [self.expression(self.lane_leaf)] * 2
        if self.random.random() < 0.3:
            patterns[1] = patterns[0].replace(" + (", " - (", 1)
        values = [patterns[lane % 2].replace("@", str(lane)) for lane in range(lanes)]
        order = self.random.sample(range(lanes), lanes) if self.random.random() < 0.3 else range(lanes)
        named = "".join(f"word v{lane} = {values[lane]}; " for lane in order)
        stores = "".join(f"a[{lane}] = v{lane}; " for lane in order)
        forms = [named + stores + "last = v1;", "".join(f"a[{lane}] = {values[lane]}; " for lane in order)]
        updates = "".join(f"v{lane} = v{lane} * 0.5f + b[i + {lane}]; " for lane in order)
        if not self.is_float:
            updates = updates.replace("0.5f", "4")
            forms.append(f"total = {self.random.choice([' + ', ' ^ ', ' | ']).join(values)};")
        forms.append(f"{named} for (long i = 0; i < n; i++) {{ {updates} }} {stores}")
        return self.random.choice(forms)

    def kernel(self, number, body):
        self.is_float = self.random.random() < 0.25
        word = self.random.choice(["float", "double"] if self.is_float else ["unsigned", "unsigned", "unsigned long"])
        types = [word if self.is_float else self.random.choice(INTEGERS) for _ in "abc"]
        if self.random.random() < 0.5:
            types = [types[0]] * 3
        return f"""static unsigned long kernel_{number}({types[0]} *a, {types[1]} *b, {types[2]} *c, long n, int k) {{
            typedef {word} word;
            word total = 5, previous = 2, last = 1;
            int found = k, where = -3;
            {body(self)}
            return bits(total) + 3 * bits(previous) + 5 * bits(last) + 7 * found + 11 * where;
        }}"""

    def program(self, body):
        kernels, holds_floats = [], []
        for number in range(KERNELS):
            kernels.append(self.kernel(number, body))
            holds_floats.append(str(int(self.is_float)))
        return "\n".join(
            [
                "#define bits(x) ((union { __typeof__(x + 0ul) value; unsigned low; }){x}.low + (x > 1))",
                *kernels,
                f"void *const TABLE[] = {{{', '.join(f'kernel_{number}' for number in range(KERNELS))}}};",
                f"__attribute__((weak)) const int kernel_count = {KERNELS};",
                f"__attribute__((weak)) const int holds_floats[] = {{{', '.join(holds_floats)}}};",
            ]
        )


class GeneratedKernels(unittest.TestCase):
    def check(self, body, vectorizer, variants):
        with tempfile.TemporaryDirectory() as folder:
            source, module, result, program = (Path(folder, name) for name in ["k.c", "k.ll", "out.ll", "program"])
            ours, theirs, driver = (Path(folder, name) for name in ["ours.o", "theirs.o", "driver.o"])
            source.write_text(Generator(SEED).program(body))
            flags = ["-w", "-fPIC", "-fno-strict-aliasing", "-ffp-contract=off"]
            must([LLVM / "clang", *flags, "-DTABLE=reference", "-c", source, "-o", theirs])
            must([LLVM / "clang", *flags, "-O1", "-c", DRIVER, "-o", driver])
            must([LLVM / "clang", *FRONT_END, *flags, "-DTABLE=optimized", source, "-o", module])
            for settings in variants:
                passes = f"-passes={PREPARE},{vectorizer}"
                must([HONE, "opt", "-S", "-verify-each", passes, *settings, module, "-o", result])
                vectorized = [text for text in result.read_text().split("\ndefine ") if " x i" in text]
                self.assertGreater(len(vectorized), KERNELS // 10)
                must([LLVM / "llc", "-O0", *OBJECT, result, "-o", ours])
                must(["cc", ours, theirs, driver, "-o", program])
                outcome = run([program])
                self.assertEqual((outcome.code, outcome.out), (0, ""), f"seed {SEED} with {settings}")

    def test_loops(self):
        forced = [["-force-vector-width=4", "-force-vector-interleave=2"], ["-force-vector-width=2"]]
        self.check(Generator.loop, "loop-vectorize", [[], *forced])

    def test_straight_lines(self):
        self.check(Generator.straight_line, "slp-vectorizer", [[], ["-slp-threshold=-1000"]])


if __name__ == "__main__":
    unittest.main()
