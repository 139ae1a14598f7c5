"""The interpreter prints what native code prints, for programs both unoptimized and optimized by LLVM."""

import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, must

ARGUMENTS = ["pear", "1f", "apple"]


class Programs(unittest.TestCase):
    def check(self, name):
        source = Path(__file__).with_name("Inputs") / name
        with tempfile.TemporaryDirectory() as scratch:
            module, native = Path(scratch, "module.bc"), Path(scratch, "native")
            must([LLVM / "clang", "-w", source, "-o", native, "-lm", "-lstdc++"])
            expected = must([native, *ARGUMENTS]).out
            for level in ("-O0", "-O2"):
                must([LLVM / "clang", "-w", level, "-c", "-emit-llvm", source, "-o", module])
                self.assertEqual(must([HONE, "run", "--interpret", module, *ARGUMENTS]).out, expected)

    def test_library(self):
        self.check("library.c")

    def test_exceptions(self):
        self.check("exceptions.cpp")
