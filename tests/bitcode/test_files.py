"""Bitcode that LLVM 22 does not write: older, foreign or damaged. It is put together bit by bit."""

import random
import resource
import subprocess
import unittest
from pathlib import Path

from common import HONE, LLVM

MODULE, GROUPS, LISTS, CONSTANTS, BODY, IDENTIFICATION, METADATA, TYPES, STRINGS = 8, 10, 9, 11, 12, 13, 15, 17, 23
ID_WIDTH = 4


def fixed(number, width):
    return format(number, f"0{width}b")[::-1]


def variable(number, width):
    rest, chunk = divmod(number, 1 << width - 1)
    return fixed(chunk, width - 1) + ("1" + variable(rest, width) if rest else "0")


def aligned(bits):
    return bits + "0" * (-len(bits) % 32)


def record(code, *fields, count=None):
    numbers = [code, len(fields) if count is None else count, *fields]
    return fixed(3, ID_WIDTH) + "".join(variable(number, 6) for number in numbers)


def encode(entries, id_width):
    """An entry is a record's bits, or a block as a tuple of its kind and its entries."""
    bits = ""
    for entry in entries:
        if isinstance(entry, str):
            bits += entry
            continue
        contents = aligned(encode(entry[1:], ID_WIDTH) + fixed(0, ID_WIDTH))
        bits = aligned(bits + fixed(1, id_width) + variable(entry[0], 8) + variable(ID_WIDTH, 4))
        bits += fixed(len(contents) // 32, 32) + contents
    return bits


def bitcode(*entries, producer=b"LLVM14.0.6"):
    """A module whose table of names is "fg"."""
    blob_form = fixed(2, ID_WIDTH) + variable(2, 5) + "1" + variable(1, 8) + "0" + fixed(5, 3)
    names = aligned(blob_form + fixed(4, ID_WIDTH) + variable(2, 6)) + aligned(fixed(0x6766, 16))
    blocks = [(IDENTIFICATION, record(1, *producer), record(2, 0)), (MODULE, record(1, 2), *entries), (STRINGS, names)]
    bits = encode(blocks, 2)
    return b"BC\xc0\xde" + int(bits[::-1], 2).to_bytes(len(bits) // 8, "little")


def read(data, *flags):
    return subprocess.run([HONE, "opt", *flags], input=data, capture_output=True, timeout=60, check=False)


def types(*records):
    return (TYPES, record(1, len(records)), *records)


I32 = record(7, 32)


def function(type_number, attributes=0):
    return record(8, 0, 1, type_number, 0, 0, 0, attributes, 0, 0, 0, 0, 0)


class OldBitcode(unittest.TestCase):
    def test_typed_pointers_and_old_attributes(self):
        # %s = type { %s* }; define i32 @f(%s* nocapture) argmemonly readonly uwtable, which loads through a bitcast.
        old = bitcode(
            types(I32, record(8, 2, 0), record(19, *b"s"), record(20, 0, 1), record(8, 0, 0), record(21, 0, 0, 1)),
            (GROUPS, record(3, 1, 0xFFFFFFFF, 0, 45, 0, 21, 0, 33), record(3, 2, 1, 0, 11)),
            (LISTS, record(2, 1, 2)),
            function(4, attributes=1),
            (BODY, record(1, 1), record(3, 1, 3, 11), record(20, 1, 0, 3, 0), record(10, 1)),
        )
        text = read(old, "-S").stdout.decode()
        self.assertIn("define i32 @f(ptr captures(none) %0)", text)
        self.assertIn("load i32, ptr %2, align 4", text)
        self.assertIn("{ memory(argmem: read) uwtable }", text)

    def test_memory_before_errno_had_its_own_place(self):
        reads_other_memory = record(3, 1, 0xFFFFFFFF, 1, 86, 0b010000)
        old = bitcode(
            types(record(2), record(21, 0, 0)),
            (GROUPS, reads_other_memory),
            (LISTS, record(2, 1)),
            function(1, attributes=1),
            (BODY, record(1, 1), record(10)),
            producer=b"LLVM16.0.6",
        )
        theirs = subprocess.run([LLVM / "llvm-dis"], input=old, capture_output=True, check=True)
        self.assertIn(theirs.stdout.splitlines()[-1], read(old, "-S").stdout)


class ForeignBitcode(unittest.TestCase):
    """Zig has its own writer, which takes freedoms that LLVM's reader allows."""

    def assert_read_as_llvm_does(self, *entries):
        data = bitcode(*entries, producer=b"zig 0.15.2")
        theirs = subprocess.run([LLVM / "llvm-dis"], input=data, capture_output=True, check=True)
        self.assertEqual(read(data, "-S").stdout.partition(b"define")[1:], theirs.stdout.partition(b"define")[1:])

    def test_former_codes_of_linkages(self):
        for code in [1, 4, 10, 11]:
            header = record(8, 0, 1, 1, 0, 0, code, *[0] * 13)
            self.assert_read_as_llvm_does(types(record(2), record(21, 0, 0)), header, (BODY, record(1, 1), record(10)))

    def test_alignments_and_scopes_left_unsaid(self):
        alloca, load, store = record(19, 0, 0, 1, 64), record(20, 1, 0, 0, 0), record(44, 2, 1, 0, 0)
        add, exchange = record(59, 2, 1, 1, 0, 2, 0, 0), record(46, 3, 1, 2, 0, 2, 1, 2, 0, 0)
        self.assert_read_as_llvm_does(
            types(record(7, 64), record(2), record(21, 0, 1, 0), record(25, 0)),
            function(2),
            (BODY, record(1, 1), alloca, load, store, add, exchange, record(10)),
        )

    def test_wide_integer_in_one_word_is_unsigned(self):
        body = (BODY, record(1, 1), (CONSTANTS, record(1, 0), record(4, 3)), record(10, 1))
        data = bitcode(types(record(7, 128), record(21, 0, 0)), function(1), body, producer=b"zig 0.15.2")
        self.assertIn(f"ret i128 {2**64 - 1}", read(data, "-S").stdout.decode())

    def test_malformed_abbreviation_matters_only_if_used(self):
        array_of_bytes = "0" + fixed(3, 3) + "0" + fixed(1, 3) + variable(8, 5)
        two_arrays = fixed(2, ID_WIDTH) + variable(5, 5) + "1" + variable(26, 8) + 2 * array_of_bytes
        rest = [types(record(2), record(21, 0, 0)), function(1), (BODY, record(1, 1), record(10))]
        self.assert_read_as_llvm_does(two_arrays, *rest)
        self.assertIn(b"an abbreviation is malformed", read(bitcode(two_arrays, fixed(4, ID_WIDTH), *rest)).stderr)


class DamagedBitcode(unittest.TestCase):
    def assert_refused(self, data, message):
        result = read(data, "-disable-output")
        self.assertEqual(result.returncode, 1)
        self.assertIn(message, result.stderr.decode())

    def test_other_versions_are_named(self):
        self.assert_refused(bitcode(producer=b"LLVM13.0.1"), "bitcode from LLVM13.0.1 is too old")
        self.assert_refused(bitcode(producer=b"LLVM23.1.0-rust"), "bitcode from LLVM23.1.0-rust is too new")
        self.assert_refused(bitcode(types(record(99)), producer=b"APPLE_1_2000"), "invalid bitcode from APPLE_1_2000")

    def test_lengths_that_promise_gigabytes(self):
        self.assert_refused(bitcode(record(2, count=1 << 30)), "longer than its block")
        self.assert_refused(bitcode((METADATA, record(35, 1 << 30, 0))), "a count of strings")
        self.assert_refused(bitcode((METADATA, record(3, 1 << 31))), "used and never defined")
        body = (BODY, record(1, 1 << 29), record(10))
        self.assert_refused(bitcode(types(record(2), record(21, 0, 0)), function(1), body), "a count of blocks")
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 256 << 10)

    def test_cycles_and_endless_nesting(self):
        self.assert_refused(bitcode(types(record(20, 0, 0))), "a type holds itself")
        arrays = [record(11, 1, number) for number in range(5000)]
        self.assert_refused(bitcode(types(I32, *arrays)), "nests more than 1024 deep")
        self.assert_refused(bitcode(types(I32), (CONSTANTS, record(10, 0, 0, 0))), "a constant holds itself")
        sums = [record(10, 0, number, 0) for number in range(5000)]
        self.assert_refused(bitcode(types(I32), (CONSTANTS, record(4, 2), *sums)), "nests more than 1024 deep")

    def test_bad_indices(self):
        header = [types(I32, record(21, 0, 0)), function(1)]
        self.assert_refused(bitcode(*header, (BODY, record(1, 1), record(11, 7))), "a block is out of range")
        self.assert_refused(bitcode(*header, (BODY, record(1, 1), record(10, 0, 0))), "a value is out of range")
        self.assert_refused(bitcode(*header), "body is missing")

    def test_attributes_that_text_could_not_spell(self):
        for name, kind, value in [
            ("align", 1, 3),
            ("dereferenceable", 41, 0),
            ("uwtable", 33, 3),
            ("captures", 102, 2),
        ]:
            self.assert_refused(bitcode((GROUPS, record(3, 1, 1, 1, kind, value))), f"{name} cannot have the value")

    def test_names_that_text_could_not_spell(self):
        self.assert_refused(bitcode(types(record(19, *b"a\0b"), record(6, 0))), "a name holds a NUL")
        self.assert_refused(bitcode(record(12, 0, 0, 1)), "a comdat has no name")
        self.assert_refused(bitcode((GROUPS, record(3, 1, 0xFFFFFFFF, 3, 256, 0))), "a name holds a NUL")

    def test_node_ahead_in_place_of_a_string(self):
        distinct_file = record(16, 1, 2, 0, 0, 0)
        self.assert_refused(bitcode((METADATA, distinct_file, record(3))), "`filename` of a !DIFile is malformed")

    def test_empty_string_is_none(self):
        two_numbers_and_blob = "1" + variable(35, 8) + 2 * ("0" + fixed(2, 3) + variable(6, 5)) + "0" + fixed(5, 3)
        form = fixed(2, ID_WIDTH) + variable(4, 5) + two_numbers_and_blob
        empty = aligned(form + fixed(4, ID_WIDTH) + variable(1, 6) + 2 * variable(4, 6)) + fixed(0, 32)
        module = record(32, 0, 0, 0, 1, 0, 0, 0, 0, 0)
        data = bitcode((METADATA, empty, module, record(4, *b"a"), record(10, 1)))
        self.assert_refused(data, "the name of this DIModule is missing")

    def test_version_of_an_unnamed_language(self):
        file, unit = record(16, 0, 0, 0), record(20, 1, 12, 1, *[0] * 19, 2017)
        self.assert_refused(bitcode((METADATA, file, unit, record(4, *b"a"), record(10, 1))), "has a version")

    def test_cuts_and_flipped_bits_never_crash(self):
        generator = random.Random(1)
        for name in ["round-trip.ll", "debug-info.ll"]:
            whole = read(Path(__file__).with_name(name).read_bytes()).stdout
            for _ in range(10):
                self.assert_refused(whole[: generator.randrange(4, len(whole))], "invalid bitcode")
            for _ in range(40):
                damaged = bytearray(whole)
                damaged[generator.randrange(len(whole))] ^= 1 << generator.randrange(8)
                self.assertIn(read(damaged).returncode, [0, 1])


class Threads(unittest.TestCase):
    def test_bytes_do_not_depend_on_threads(self):
        def definition(number):
            steps = "".join(f"%v{i + 1} = xor i{number + 20} %v{i}, {i * number}\n" for i in range(200))
            return f"define void @f{number}(i{number + 20} %v0) {{\n{steps}ret void, !mark !{{i32 {number}}}\n}}\n"

        first = read("".join(map(definition, range(200))).encode(), "-j", "1").stdout
        self.assertTrue(first.startswith(b"BC"))
        self.assertEqual(read(first, "-j", "4").stdout, first)
