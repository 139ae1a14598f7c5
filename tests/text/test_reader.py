"""What the text reader refuses and where it says the fault is, and the forms of a file that must not matter."""

import re
import subprocess
import unittest

from common import HONE


def rewrite(source, *flags):
    data = source if isinstance(source, bytes) else source.encode()
    return subprocess.run([HONE, "opt", "-S", *flags], input=data, capture_output=True, timeout=60, check=False)


def body(statements):
    return f"define void @f(i32 %x, ptr %p) {{\n{statements}\nret void\n}}"


# A ` marks where the message must point.
REFUSED = [
    ("@g = global i32 0 `?", "unexpected character '?'"),
    ('@g = global [1 x i8] c`"a', "never ends"),
    ("`/* open", "never ends"),
    ('`@"a\\00b" = global i8 0', "cannot hold a NUL"),
    ('declare void @f() "a"=`"b\\00"', "an attribute cannot hold a NUL"),
    (body("`call void (...) %p(metadata !{})"), "a variadic argument cannot be metadata"),
    (body("`call void @llvm.x86.any(metadata !DIArgList(i32 %x))"), "only a debug record"),
    ("`@99999999999 = global i8 0", "too large"),
    ("@g = global i32`", "but the file ends"),
    ("define void @f() `{ ret void", "before this '{' is closed"),
    ('@g = global i8 0\n`target triple = "x"', "before anything else"),
    ('target `datalayout = "p:0"', "invalid data layout"),
    ("@g = global `i0 0", "from 1 to 8388608 bits"),
    ("@g = global ptr`* null", "write 'ptr'"),
    ("@g = external global <`0 x i8>", "at least one element"),
    ("@g = external global [`18446744073709551616 x i8]", "too large"),
    ("@g = external global [1 x `label]", "cannot have type 'label'"),
    ("@g = external global `%missing", "undefined type '%missing'"),
    ("`%self = type { %self }", "holds itself"),
    ("%t = type {}\n`%t = type {}", "redefinition of type"),
    ("@g = external global %t\n`%t = type i8", "only a struct type"),
    ("@g = global float `0.1", "cannot hold this number exactly"),
    ("@g = global ptr `1", "cannot have type 'ptr'"),
    ("@g = global [2 x i8] `[i8 1]", "too few elements"),
    ("@g = global [1 x i8] [`i16 1]", "has type 'i16', but 'i8'"),
    ('@g = global [1 x i8] `c"ab"', "has type '[2 x i8]'"),
    ("@g = global i8 `load (ptr @g)", "not a constant expression"),
    ("@g = global ptr `@h", "undefined value '@h'"),
    ("@g = global ptr `@h\n@h = addrspace(1) global i8 0", "has type 'ptr addrspace(1)'"),
    ("@g = global i8 0\ndeclare void `@g()", "redefinition of '@g'"),
    ("@1 = global i8 0\n`@0 = global i8 0", "numbered 2 or higher"),
    ("@g = `internal hidden global i8 0", "default visibility"),
    ("define `extern_weak void @f() { ret void }", "only a declaration"),
    ("declare void @f(i8 %a, i8 `%a)", "redefinition of '%a'"),
    ("`@g = global ptr getelementptr ({ i8 }, ptr @g, i32 0, i32 0, i32 0)", ""),
    ("@g = global i8 0, `comdat", "undefined comdat '$g'"),
    ("@g = global i8 0, align `3", "power of two"),
    ("@g = global ptr blockaddress(@f, `%x)\n" + body(""), "not a block"),
    ("declare void @f(i8 `nounwind)", "does not apply to parameters"),
    ("declare void @f() memory(argmem: read, `write)", "must come first"),
    ("declare void @f(i8 range(i8 0, `256))", "does not fit"),
    ("!a = !{`!5}", "undefined metadata '!5'"),
    ("!0 = !{}\n`!0 = !{}", "redefinition of metadata"),
    ("!0 = `!DILocation(line: 1)", "needs the field 'scope'"),
    ("!0 = !DILocation(line: 1, `line: 2)", "given twice"),
    ("!0 = !DILocation(column: `65536)", "the limit is 65535"),
    ("!0 = !DIBasicType(tag: `DW_TAG_nothing)", "not 'DW_TAG_nothing'"),
    ("define void @f() { `}", "at least one block"),
    ("define void @f() { fence seq_cst `}", "expected an instruction"),
    (body("`mov i32 %x"), "not 'mov'"),
    (body("%y = add i32 `%z, 1"), "undefined value '%z'"),
    (body("br label `%nowhere"), "undefined block '%nowhere'"),
    (body("%y = add i64 `%x, 1"), "'%x' has type 'i32', but 'i64'"),
    (body("%y = add i64 `%z, 1\n%z = add i32 0, 0"), "'%z' has type 'i32', but 'i64'"),
    (body("`%x = add i32 1, 1"), "redefinition of '%x'"),
    (body("`%y = store i32 1, ptr %p"), "cannot have a name"),
    (body("call void `@g()"), "undefined value '@g'"),
    (body("%y = extractvalue { i8 } undef, `1"), "has no member 1"),
    (body("%y = load `atomic i32, ptr %p acquire"), "needs an alignment"),
    (body("store i32 %x, ptr %p, !note !{i32 `%x}"), "a local value cannot stand"),
    (body("ret void\n`uselistorder i32 %x, { 1, 0 }").replace("\nret void\n}", "}"), "but there are 0"),
    (body("%y = load i32* `%p"), "before 3.7"),
    (body("%y = getelementptr i32* `%p, i32 1"), "before 3.7"),
    ("!0 = `metadata !{i32 1}", "before 3.7"),
    # The verifier finds these, and the reader finds the instruction again.
    (body("tail call void @f(i32 %x, ptr %p)\n%a = atomicrmw add ptr %p, i8 1 acquire `%b = fadd i32 %x, %x"), ""),
    (body("switch i32 %x, label %b [\ni32 1, label %b\n]\nb:\nadd i32 1, 1\n`store i32 %x, i32 %x"), ""),
]

SAMPLE = """; A comment with a } and a "
@"é" = global [3 x i8] c"};\\22"
define i32 @f(i32 %"ü") { ; {
entry: /* } */
  %a = add i32 %"ü", 1
  ret i32 %a
}
"""


class Refusals(unittest.TestCase):
    def assert_refused(self, source, message, *flags):
        result = rewrite(source, *flags)
        self.assertEqual(result.returncode, 1, result.stderr[:300])
        self.assertIn(message, result.stderr.decode(errors="replace").splitlines()[0])

    def test_faults_are_located(self):
        for marked, message in REFUSED:
            with self.subTest(marked):
                lines = marked[: marked.index("`")].split("\n")
                source = marked.replace("`", "")
                self.assert_refused(source, f":{len(lines)}:{len(lines[-1]) + 1}: error: ")
                self.assert_refused(source, message)

    def test_endless_nesting(self):
        depth = 100_000
        for source in [
            "@g = external global " + "[1 x " * depth,
            "@g = external global " + "i8 (" * depth,
            "@g = global i64 " + "add (i64 " * depth,
            "!0 = " + "!{" * depth,
            "!0 = " + "!DILocation(scope: " * depth,
            "%0 = type i8\n" + "".join(f"%{i + 1} = type [1 x %{i}]\n" for i in range(depth)),
            "%0 = type {}\n" + "".join(f"%{i + 1} = type {{ %{i} }}\n" for i in range(depth)),
        ]:
            with self.subTest(source[:40]):
                self.assert_refused(source, "more than 1024 deep")

    def test_endless_number(self):
        self.assert_refused("@g = global i8 " + "9" * 1_000_000, "too many digits")

    def test_endless_named_metadata(self):
        self.assert_refused("".join(f"!list{i} = !{{}}\n" for i in range(100_000)), "more than 4096 lists")

    def test_every_truncation(self):
        data = SAMPLE.encode()
        for length in range(data.index(b"define") + 1, len(data) - 1):
            self.assert_refused(data[:length], "error: ")

    def test_first_fault_for_any_thread_count(self):
        filler = "store i32 %x, ptr %p\n" * 200
        bodies = [body(filler + ("oops" if i in (150, 151, 290) else "")).replace("@f", f"@f{i}") for i in range(300)]
        for threads in ("1", "4"):
            self.assert_refused("\n".join(bodies), f":{150 * 204 + 202}:1: error", "-j", threads)

    def test_first_fault_among_many_small_functions(self):
        filler = "store i32 %x, ptr %p\n" * 6
        bodies = [body(filler + ("oops" if i >= 20001 else "")).replace("@f", f"@f{i}") for i in range(50000)]
        self.assert_refused("\n".join(bodies), f":{20001 * 10 + 8}:1: error", "-j", "4")


class Forms(unittest.TestCase):
    def written(self, source, *flags):
        result = rewrite(source, *flags)
        self.assertEqual(result.returncode, 0, result.stderr[:300])
        return result.stdout.decode()

    def test_spacing_does_not_matter(self):
        expected = self.written(SAMPLE)
        self.assertIn('%a = add i32 %"\\C3\\BC", 1', expected)
        for source in [
            SAMPLE.replace("\n", "\r\n"),
            SAMPLE.replace("\n", "\r"),
            "\ufeff" + SAMPLE,
            SAMPLE.replace(" ", "\t"),
            SAMPLE.rstrip(),
            SAMPLE + "\n" * 100_000 + "; no newline",
            re.sub(r"(^| ); .*", "", SAMPLE, flags=re.M).replace("\n", " "),
        ]:
            self.assertEqual(self.written(source), expected)

    def test_large_sizes_and_numbers_cost_nothing(self):
        output = self.written(
            "@g = global [1000000000000 x i8] zeroinitializer\n@h = global <1000000000 x i8> splat (i8 1)\n"
            + body("%4000000000 = add i32 %x, 1\nstore i32 %4000000000, ptr %p")
        )
        self.assertIn("splat (i8 1)", output)
        self.assertIn("store i32 %1, ptr %p", output)

    def test_long_lists(self):
        numbers = range(16_000)
        groups = "".join(f'attributes #{i} = {{ "key{i}" }}\n' for i in numbers)
        call = "call void @f(i32 %x, ptr %p)" + "".join(f" #{i}" for i in numbers)
        output = self.written(groups + body(call + "".join(f", !kind{i} !{{}}" for i in numbers)))
        self.assertEqual(output.count('"key'), len(numbers))
        self.assertEqual(output.count("!kind"), len(numbers))

    def test_very_wide_integer(self):
        digits = "7" + "AB" * 100_000
        self.assertIn(f"u0x{digits}\n", self.written(f"@g = global i1000000 u0x{digits}"))

    def test_long_chain_of_metadata(self):
        length = 200_000
        nodes = "".join(f"!{i} = !{{!{i + 1}}}\n" for i in range(length)) + f"!{length} = !{{}}\n"
        self.assertTrue(self.written("!a = !{!0}\n" + nodes).endswith(nodes))

    def test_same_bytes_for_any_thread_count(self):
        source = "".join(
            f"define ptr @f{i}(i{i + 1} %x) {{\n"
            + f'  %y = call i{i + 1} @llvm.ctpop(i{i + 1} %x) "n"="{i}", !n !{{i32 {i}}}\n'
            + f"  add i{i + 1} %y, 1\n" * 200
            + f"  br label %b\nb:\n  ret ptr blockaddress(@f{(i + 1) % 300}, %b)\n}}\n"
            for i in range(300)
        )
        self.assertEqual(self.written(source, "-j", "1"), self.written(source, "-j", "4"))
