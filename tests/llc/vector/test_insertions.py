"""Runs chains of insertelement on vectors that fill many registers."""

import ctypes
import random
import tempfile
import unittest
from pathlib import Path

from common import HONE, OBJECT, must

LANES = {8: ctypes.c_uint8, 32: ctypes.c_uint32, 64: ctypes.c_uint64}
# Lanes, their width, and the count of insertions. The last would need 2 GB if each insertion listed every register.
SHAPES = [(3, 32, 2), (7, 64, 3), (9, 32, 20), (40, 8, 60), (33, 64, 50), (20000, 32, 20000)]
MOST_MEGABYTES = 1200


def define(name, length, width, lanes, copied):
    """Puts value i in lane `lanes[i]`. The vector also has a second use after `copied` of them."""
    vector, lane = f"<{length} x i{width}>", f"i{width}"
    lines = [
        f"define void @{name}(ptr %vector, ptr %values, ptr %copy) {{",
        f"%v0 = load {vector}, ptr %vector, align 1",
    ]
    for i, index in enumerate(lanes):
        if i == copied:
            lines += [f"store {vector} %v{i}, ptr %copy, align 1"]
        if i == 5:
            lines += ["br label %later", "later:"]
        lines += [
            f"%p{i} = getelementptr {lane}, ptr %values, i32 {i}",
            f"%e{i} = load {lane}, ptr %p{i}",
            f"%v{i + 1} = insertelement {vector} %v{i}, {lane} %e{i}, i32 {index}",
        ]
    return "\n".join([*lines, f"store {vector} %v{len(lanes)}, ptr %vector, align 1", "ret void }"])


def define_reading(length, width, steps):
    """After each insertion of value i, puts another lane of the vector in that value's place."""
    vector, lane = f"<{length} x i{width}>", f"i{width}"
    lines = ["define void @chain(ptr %vector, ptr %values) {", f"%v0 = load {vector}, ptr %vector, align 1"]
    for i, (written, read) in enumerate(steps):
        lines += [
            f"%p{i} = getelementptr i8, ptr %values, i32 {i * width // 8}",
            f"%e{i} = load {lane}, ptr %p{i}, align 1",
            f"%v{i + 1} = insertelement {vector} %v{i}, {lane} %e{i}, i32 {written}",
            f"%x{i} = extractelement {vector} %v{i + 1}, i32 {read}",
            f"store {lane} %x{i}, ptr %p{i}, align 1",
        ]
    return "\n".join([*lines, f"store {vector} %v{len(steps)}, ptr %vector, align 1", "ret void }"])


def inserted(vector, lanes, values):
    changes = dict(zip(lanes, values, strict=False))
    return [changes.get(i, old) for i, old in enumerate(vector)]


class Insertions(unittest.TestCase):
    def test_chains(self):
        chance = random.Random(1)
        for length, width, count in SHAPES:
            lanes, copied = chance.choices(range(length), k=count), chance.randrange(count)
            with self.subTest(length), tempfile.TemporaryDirectory() as folder:
                source, code, library = (Path(folder) / f"chain{length}.{suffix}" for suffix in ("ll", "o", "so"))
                source.write_text(define("chain", length, width, lanes, copied))
                self.assertLess(must([HONE, "llc", *OBJECT, source, "-o", code]).peak_mb, MOST_MEGABYTES)
                must(["cc", "-shared", code, "-o", library])
                vector, values = (list(chance.randbytes(size)) for size in (length, count))
                arrays = [(LANES[width] * len(each))(*each) for each in (vector, values, vector)]
                ctypes.CDLL(str(library)).chain(*arrays)
                self.assertEqual(list(arrays[0]), inserted(vector, lanes, values))
                self.assertEqual(list(arrays[2]), inserted(vector, lanes[:copied], values))

    def test_chains_that_are_read(self):
        chance = random.Random(2)
        for length, width, count in [*SHAPES, (5, 128, 12)]:
            steps = [(chance.randrange(length), chance.randrange(length)) for _ in range(count)]
            with self.subTest(length), tempfile.TemporaryDirectory() as folder:
                source, code, library = (Path(folder) / f"read{length}.{suffix}" for suffix in ("ll", "o", "so"))
                source.write_text(define_reading(length, width, steps))
                self.assertLess(must([HONE, "llc", *OBJECT, source, "-o", code]).peak_mb, MOST_MEGABYTES)
                must(["cc", "-shared", code, "-o", library])
                vector, values = ([chance.randbytes(width // 8) for _ in range(size)] for size in (length, count))
                arrays = [ctypes.create_string_buffer(b"".join(each)) for each in (vector, values)]
                ctypes.CDLL(str(library)).chain(*arrays)
                for i, (written, read) in enumerate(steps):
                    vector[written] = values[i]
                    values[i] = vector[read]
                self.assertEqual([array.raw[:-1] for array in arrays], [b"".join(vector), b"".join(values)])
