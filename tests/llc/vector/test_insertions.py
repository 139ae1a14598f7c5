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
                must([HONE, "llc", *OBJECT, source, "-o", code])
                must(["cc", "-shared", code, "-o", library])
                vector, values = (list(chance.randbytes(size)) for size in (length, count))
                arrays = [(LANES[width] * len(each))(*each) for each in (vector, values, vector)]
                ctypes.CDLL(str(library)).chain(*arrays)
                self.assertEqual(list(arrays[0]), inserted(vector, lanes, values))
                self.assertEqual(list(arrays[2]), inserted(vector, lanes[:copied], values))
