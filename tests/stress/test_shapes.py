"""The inputs that make compilers superlinear keep their results at -O2. bench/scaling.py times them."""

import tempfile
import unittest
from pathlib import Path

from scaling import check_result
from shapes import SHAPES


class ShapeTest(unittest.TestCase):
    def test_checksum_is_kept(self):
        for name in SHAPES:
            with self.subTest(name), tempfile.TemporaryDirectory() as scratch:
                check_result(name, 1, Path(scratch))

    def test_function_that_is_larger_than_the_caches(self):
        for stage in ("opt", "all"):
            with self.subTest(stage), tempfile.TemporaryDirectory() as scratch:
                check_result("irreducible-mesh", 20, Path(scratch), stage)
