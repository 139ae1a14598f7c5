"""Runs the intrinsics that search a vector's lanes, at even and odd shapes."""

import ctypes
import random
import tempfile
import unittest
from pathlib import Path

from common import HONE, OBJECT, must

LANES = {8: ctypes.c_uint8, 16: ctypes.c_uint16, 32: ctypes.c_uint32, 64: ctypes.c_uint64}
SHAPES = [(1, 32), (2, 64), (3, 16), (4, 32), (8, 32), (7, 8), (16, 8), (32, 8), (64, 16), (70, 8)]
NEEDLES, UNCHANGED = (1, 3), 99


def define(length, width):
    lane = f"i{width}"
    vector, mask = f"<{length} x {lane}>", f"<{length} x i1>"
    needles = f"<2 x {lane}> <{lane} {NEEDLES[0]}, {lane} {NEEDLES[1]}>"
    return f"""
define void @search_{length}_{width}(ptr %values, ptr %flags, ptr %answers) {{
  %v = load {vector}, ptr %values, align 1
  %f = load {vector}, ptr %flags, align 1
  %on = icmp ne {vector} %f, zeroinitializer
  %first = call {lane} @llvm.experimental.cttz.elts({mask} %on, i1 false)
  %nonzero = call {lane} @llvm.experimental.cttz.elts({vector} %v, i1 false)
  %last = call {lane} @llvm.experimental.vector.extract.last.active({vector} %v, {mask} %on, {lane} {UNCHANGED})
  %packed = call {vector} @llvm.experimental.vector.compress({vector} %v, {mask} %on, {vector} %f)
  %found = call {mask} @llvm.experimental.vector.match({vector} %v, {needles}, {mask} %on)
  %found_lanes = zext {mask} %found to {vector}
  %one = insertvalue [3 x {lane}] poison, {lane} %first, 0
  %two = insertvalue [3 x {lane}] %one, {lane} %nonzero, 1
  %three = insertvalue [3 x {lane}] %two, {lane} %last, 2
  store [3 x {lane}] %three, ptr %answers
  store {vector} %packed, ptr %values, align 1
  store {vector} %found_lanes, ptr %flags, align 1
  ret void
}}"""


def first_nonzero(lanes):
    return next((i for i, lane in enumerate(lanes) if lane), len(lanes))


class Searches(unittest.TestCase):
    def check(self, library, length, width, chance):
        density = chance.choice([0, 0.1, 0.5, 1])
        values = [chance.randrange(5) for _ in range(length)]
        flags = [7 * (chance.random() < density) for _ in range(length)]
        arrays = [(LANES[width] * len(lanes))(*lanes) for lanes in (values, flags, [0, 0, 0])]
        library[f"search_{length}_{width}"](*arrays)
        active = [value for value, flag in zip(values, flags, strict=True) if flag]
        expected = [
            active + flags[len(active) :],
            [int(flag and value in NEEDLES) for value, flag in zip(values, flags, strict=True)],
            [first_nonzero(flags), first_nonzero(values), active[-1] if active else UNCHANGED],
        ]
        self.assertEqual([list(array) for array in arrays], expected, (values, flags))

    def test_every_shape(self):
        chance = random.Random(1)
        with tempfile.TemporaryDirectory() as folder:
            source, code = Path(folder) / "searches.ll", Path(folder) / "searches.o"
            source.write_text("".join(define(*shape) for shape in SHAPES))
            for number, flags in enumerate([["-O0"], ["-O2"], ["-O2", "-mcpu=x86-64-v3"]]):
                path = Path(folder) / f"searches{number}.so"
                must([HONE, "llc", *flags, "-verify-machineinstrs", *OBJECT, source, "-o", code])
                must(["cc", "-shared", code, "-o", path])
                library = ctypes.CDLL(str(path))
                for shape in SHAPES * 20:
                    self.check(library, *shape, chance)
