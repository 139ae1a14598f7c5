"""Runs clang's matrix type, at even and odd shapes, against plain loops."""

import tempfile
import unittest
from pathlib import Path

from common import FRONT_END, HONE, LLVM, OBJECT, must

ELEMENTS = ["unsigned char", "int", "long", "float", "double", "long double"]
SHAPES = [(1, 1, 1), (2, 2, 2), (4, 4, 4), (3, 5, 2), (1, 7, 3), (6, 1, 5), (8, 3, 8), (16, 2, 3)]

# Rows past the matrix's own, which the stride passes over, must be left alone.
CHECK = """
#define EACH(i, N) for (int i = 0; i < N; i++)
#define CHECK(T, R, K, C) {                                                                  \\
    T a[K][R + 1], b[C][K], product[C][R + 2] = {0}, turned[R][K];                           \\
    EACH(k, K) EACH(r, R + 1) a[k][r] = next();                                              \\
    EACH(c, C) EACH(k, K) b[c][k] = next();                                                  \\
    __auto_type left = __builtin_matrix_column_major_load(a[0], R, K, R + one);              \\
    __auto_type right = __builtin_matrix_column_major_load((volatile T *)b[0], K, C, K);     \\
    __builtin_matrix_column_major_store(left * right, product[0], R + 2);                    \\
    __builtin_matrix_column_major_store(__builtin_matrix_transpose(left), turned[0], K);     \\
    EACH(c, C) EACH(r, R + 2) {                                                              \\
        T sum = 0;                                                                           \\
        EACH(k, K) sum += r < R ? a[k][r] * b[c][k] : 0;                                     \\
        if (sum != product[c][r]) fail(#T " product", R, K, C);                              \\
    }                                                                                        \\
    EACH(r, R) EACH(k, K) if (turned[r][k] != a[k][r]) fail(#T " transposition", R, K, C);   \\
}
int printf(const char *, ...);
volatile int one = 1, seed;
__attribute__((noinline)) static int next(void) { return (seed = (seed * 37 + 11) % 1009) % 50; }
static void fail(const char *what, int r, int k, int c) { printf("%s %d %d %d\\n", what, r, k, c); }
"""


def program():
    # The lanes of a vector of long double are packed, which the elements of an array are not.
    cases = [(element, *shape) for element in ELEMENTS[:-1] for shape in SHAPES] + [(ELEMENTS[-1], 1, 1, 3)]
    checks = "".join("CHECK({}, {}, {}, {})\n".format(*case) for case in cases)
    return f'{CHECK}int main(void) {{\n{checks}printf("done\\n"); }}\n'


class Matrices(unittest.TestCase):
    def test_every_shape(self):
        with tempfile.TemporaryDirectory() as folder:
            source, module, code, exe = (Path(folder) / name for name in ("m.c", "m.ll", "m.o", "m"))
            source.write_text(program())
            for flags in [], ["-march=x86-64-v3", "-ffp-contract=fast"]:
                must([LLVM / "clang", *FRONT_END, "-fenable-matrix", *flags, source, "-o", module])
                for command in ["llc", "-O0", *OBJECT], ["compile", "-O2"]:
                    must([HONE, *command, "-verify-machineinstrs", module, "-o", code])
                    must(["cc", code, "-o", exe])
                    self.assertEqual(must([exe]).out, "done\n", (flags, command))
            must([HONE, "cc", "-O1", "-fenable-matrix", source, "-o", exe])
            self.assertEqual(must([exe]).out, "done\n")
