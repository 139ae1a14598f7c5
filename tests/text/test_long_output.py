"""Text that is too long to be held in one buffer comes out whole and in order."""

import subprocess
import unittest

from common import HONE


def chain(name, length):
    steps = "".join(f"  %v{i + 1} = add i64 %v{i}, {i * 1009}\n" for i in range(length))
    return f"define i64 @{name}(i64 %v0) {{\n{steps}  ret i64 %v{length}\n}}\n"


def table(length):
    names = "".join(f"@name{i} = constant i32 {i}\n" for i in range(length))
    rows = ", ".join(f"%row {{ i64 {i % 9000 + 1}, ptr @name{i * 7 % length} }}" for i in range(length))
    return f"%row = type {{ i64, ptr }}\n\n{names}@table = constant [{length} x %row] [{rows}]\n"


class LongOutput(unittest.TestCase):
    def test_numbers_of_a_long_table_stay_apart(self):
        numbers = [(1 << shift) + step for shift in range(10, 62) for step in range(-200, 200)]
        rows = ", ".join(f"%row {{ i16 {n % 30000}, i32 {n % (1 << 31)}, i64 {n} }}" for n in numbers * 2)
        source = f"%row = type {{ i16, i32, i64 }}\n\n@table = constant [{2 * len(numbers)} x %row] [{rows}]\n"
        written = subprocess.run([HONE, "opt", "-S"], input=source, capture_output=True, text=True, check=True).stdout
        self.assertTrue(written[written.index("%row = type") :] == source)

    def test_is_written_as_it_was_read(self):
        lengths = [3, 40000, 5, 3000, 40000, 40000, 2]
        source = "\n".join([table(30000), *(chain(f"f{i}", length) for i, length in enumerate(lengths))])
        for threads in ("1", "4"):
            with self.subTest(threads=threads):
                command = [HONE, "opt", "-S", "-j", threads]
                written = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
                self.assertTrue(written[written.index("%row = type") :] == source)
