"""Objects that are large in some way: many functions, many sections, and jumps at the edge of their reach."""

import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, OBJECT, must


def function_with_tables(index):
    cases = " ".join(f"i32 {case}, label %case{case}" for case in range(6))
    blocks = "".join(
        f"case{case}:\n  %r{case} = call double @other{(index + case) % 7}(double {index % 50}.5)\n"
        f"  %s{case} = frem double %r{case}, {case}.25\n  ret double %s{case}\n"
        for case in range(6)
    )
    return f"define double @f{index}(i32 %x) {{\n  switch i32 %x, label %case0 [{cases}]\n{blocks}}}\n"


def function_with_jumps(index):
    """Each branch skips the next few, so that one that grows pushes others out of reach."""
    text = f"define void @f{index}(ptr %p, i32 %x) {{\n  br label %b0\n"
    for block in range(12):
        stores = "  store volatile i8 1, ptr %p\n" * ((index + block * 5) % 23)
        target = (block + 1 + index % 5) % 13 or 12
        text += f"b{block}:\n{stores}  %c{block} = icmp eq i32 %x, {block}\n"
        text += f"  br i1 %c{block}, label %b{target}, label %b{block + 1}\n"
    return text + "b12:\n  ret void\n}\n"


class LargeObjectTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compile(self, text, *flags, name="out.o"):
        must([HONE, "llc", *OBJECT, *flags, "-", "-o", self.scratch / name], stdin=text)
        return self.scratch / name

    def test_threads_change_no_byte(self):
        text = "".join(f"declare double @other{index}(double)\n" for index in range(7))
        text += "".join(function_with_tables(index) for index in range(1000))
        for kind in ("obj", "asm"):
            outputs = {self.compile(text, f"-filetype={kind}", f"-j{count}").read_bytes() for count in (1, 3, 8)}
            self.assertEqual(len(outputs), 1)

    def test_more_sections_than_16_bits_count(self):
        text = "".join(f"@v{index} = global i32 {index}\n" for index in range(66000))
        symbols = must([LLVM / "llvm-objdump", "-t", self.compile(text, "-data-sections")]).out
        self.assertRegex(symbols, r"O \.data\.v65999\s+0+4 v65999")

    def test_jumps_reach_the_blocks_that_the_assembler_finds(self):
        text = "".join(function_with_jumps(index) for index in range(115))
        theirs = self.scratch / "theirs.o"
        source = self.compile(text, "-filetype=asm", name="out.s")
        must([LLVM / "llvm-mc", "-triple=x86_64-linux", "-filetype=obj", source, "-o", theirs])
        ours, expected = (self.jumps(obj) for obj in (self.compile(text), theirs))
        self.assertGreater(len(expected), 1000)
        self.assertEqual(ours, expected)

    @staticmethod
    def jumps(obj):
        """For each jump, how many real instructions come before its target."""
        lines = must([LLVM / "llvm-objdump", "-d", "--no-show-raw-insn", obj]).out.splitlines()
        rows = [line.split() for line in lines if line.startswith(" ")]
        counts, count = {}, 0
        for row in rows:
            counts[int(row[0][:-1], 16)] = count
            count += not row[1].startswith(("nop", "int3"))
        return [counts[int(row[2], 16)] for row in rows if row[1].startswith("j")]
