"""Calls between hone's code and another compiler's, in both directions, on seeded random signatures.

One C file is compiled twice. Each side defines every callee, which checks its arguments, and a caller of the other
side's, which checks the result. FIRST_SEED and SEED_COUNT make a longer campaign.
"""

import os
import random
import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, OBJECT, must, run

FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SEED_COUNT", "1")))

NARROW = ["_Bool", "signed char", "unsigned char", "short", "unsigned short", "float"]
PROMOTED = ["int", "unsigned", "long", "double", "double"]
WIDE = ["long double", "__int128", "__float128"]
VECTORS = {"floats4": 4, "longs2": 2, "floats2": 2}
WIDE_VECTORS = {"floats8": 8, "longs4": 4}
PRELUDE = """
#include <stdarg.h>
int printf(const char *, ...);
extern int failures;
typedef float floats2 __attribute__((vector_size(8)));
typedef float floats4 __attribute__((vector_size(16)));
typedef float floats8 __attribute__((vector_size(32)));
typedef long longs2 __attribute__((vector_size(16)));
typedef long longs4 __attribute__((vector_size(32)));
#define CHECK(x, y) if ((x) != (y)) failures += printf("%s: %s\\n", __func__, #x)
#define JOIN(a, b) a##b
#define NAMED(name, side) JOIN(name, side)
static volatile long live[8] = {1, 2, 3, 4, 5, 6, 7, 8};
static volatile double real = 9;
"""


class Generator:
    def __init__(self, seed, attribute="", only_scalars=False, has_avx=False):
        self.random = random.Random(seed)
        self.attribute = f"__attribute__(({attribute}))" if attribute else ""
        self.vectors = {} if only_scalars else VECTORS | (WIDE_VECTORS if has_avx else {})
        self.plain = NARROW + PROMOTED + ([] if only_scalars else WIDE + list(self.vectors))
        self.structs = {}
        for index in range(0 if only_scalars else 24):
            # Clang and gcc disagree on a struct that holds a __float128.
            choices = [kind for kind in self.plain + list(self.structs)[:4] if kind != "__float128"]
            self.structs[f"struct s{index}"] = [
                (self.random.choice(choices), self.random.choice([1, 1, 1, 1, 2, 3]))
                for _ in range(self.random.choice([1, 1, 2, 2, 3, 5]))
            ]

    def leaves(self, kind, path=""):
        """The scalars in a value of that type, as suffixes of its name, each with a random value."""
        if kind in self.structs:
            for index, (member, length) in enumerate(self.structs[kind]):
                for element in range(length):
                    yield from self.leaves(member, f"{path}.m{index}[{element}]")
        elif kind in self.vectors:
            for lane in range(self.vectors[kind]):
                yield f"{path}[{lane}]", str(self.random.randrange(-999, 999))
        elif kind == "__int128":
            yield path, f"((__int128){self.random.getrandbits(62)} << 64 | {self.random.getrandbits(63)})"
        else:
            yield path, f"({kind}){self.random.randrange(-(2**40), 2**40)}"

    def pick(self, choices):
        return self.random.choice(list(self.structs) if self.structs and self.random.random() < 0.3 else choices)

    def function(self, index):
        named = [self.pick(self.plain) for _ in range(self.random.choice([1, 2, 4, 8, 12, 20]))]
        is_variadic = not self.attribute and self.random.random() < 0.25
        unnamed = [self.pick([*PROMOTED, "long double", "floats4"]) for _ in range(14 * is_variadic)]
        named += ["int"] * is_variadic
        result = self.pick(self.plain)
        values = {f"a{i}": (kind, list(self.leaves(kind))) for i, kind in enumerate(named + unnamed)}
        returned = {"result": (result, list(self.leaves(result)))}
        parameters = ", ".join([f"{kind} a{i}" for i, kind in enumerate(named)] + ["..."] * is_variadic)

        def define(group):
            return "".join(
                f"{kind} {name};" + "".join(f"{name}{path} = {value};" for path, value in leaves) + "\n"
                for name, (kind, leaves) in group.items()
            )

        def check(group):
            return "".join(f"CHECK({name}{path}, {value});\n" for name in group for path, value in group[name][1])

        fetch = f"va_list list; va_start(list, a{len(named) - 1});" * is_variadic + "".join(
            f"{kind} a{len(named) + i} = va_arg(list, {kind});\n" for i, kind in enumerate(unnamed)
        )
        kept = {f"kept{i}": f"live[{i}]" for i in range(8)} | {"kept": "real"}
        return f"""
{self.attribute} {result} NAMED(callee{index}_, OTHER)({parameters});
{self.attribute} {result} NAMED(callee{index}_, SIDE)({parameters}) {{
{fetch}{check(values)}{define(returned)}return result;
}}
__attribute__((noinline)) static void caller{index}(void) {{
{"".join(f"__auto_type {name} = {source};" for name, source in kept.items())}
{define(values)}{result} result = NAMED(callee{index}_, OTHER)({", ".join(values)});
{"".join(f"CHECK({name}, {source});" for name, source in kept.items())}
{check(returned)}}}
"""

    def program(self, count):
        types = "".join(
            f"{name} {{{''.join(f'{kind} m{i}[{length}];' for i, (kind, length) in enumerate(members))}}};\n"
            for name, members in self.structs.items()
        )
        calls = "".join(f"caller{index}();" for index in range(count))
        return f"""{PRELUDE}{types}{"".join(self.function(index) for index in range(count))}
void NAMED(run_, SIDE)(void) {{ {calls} }}
#if SIDE == 1
int failures;
void run_0(void);
int main(void) {{ run_0(); run_1(); return failures != 0; }}
#endif
"""


class Abi(unittest.TestCase):
    def check(self, program, peer, flags=()):
        with tempfile.TemporaryDirectory() as folder:
            source, module, ours, executable = (Path(folder) / name for name in ("abi.c", "abi.bc", "abi.o", "abi"))
            source.write_text(program)
            front_end = [LLVM / "clang", "-O1", "-w", "-fPIC", "-c", "-emit-llvm", *flags]
            must([*front_end, "-DSIDE=0", "-DOTHER=1", source, "-o", module])
            must([HONE, "llc", "-verify-machineinstrs", *OBJECT, module, "-o", ours])
            must([*peer, "-w", *flags, "-DSIDE=1", "-DOTHER=0", source, ours, "-o", executable])
            result = run([executable])
            self.assertEqual((result.code, result.out), (0, ""))

    def test_system_v_against_gcc(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.check(Generator(seed).program(24), ["gcc"])

    @unittest.skipUnless("avx2" in Path("/proc/cpuinfo").read_text(), "needs AVX2")
    def test_wide_vectors_against_gcc(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.check(Generator(seed, has_avx=True).program(10), ["gcc"], ["-mavx2"])

    def test_other_conventions_against_clang(self):
        for seed in SEEDS:
            for name in ("ms_abi", "preserve_most", "preserve_all", "preserve_none", "swiftcall", "swiftasynccall"):
                with self.subTest(seed=seed, convention=name):
                    generator = Generator(seed, name, only_scalars=name not in ("preserve_most", "preserve_all"))
                    self.check(generator.program(5), [LLVM / "clang", "-O1"])


if __name__ == "__main__":
    unittest.main()
