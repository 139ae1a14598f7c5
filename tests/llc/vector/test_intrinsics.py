"""Calls every llvm.x86.* intrinsic of the table that this processor has, and compares hone's code with LLVM's."""

import random
import re
import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, OBJECT, must

TABLE = Path(__file__).parents[3] / "src/target/x86/vector/intrinsics.def"
DRIVER = Path(__file__).parent / "Inputs/intrinsics.c"
ROW = re.compile(r'^X86_INTRINSIC\("(.*?)", \w+, (\w+), "(\{\w+\}|\w)(\w*)", (\w+)', re.MULTILINE)

# For each feature: LLVM's name, and Linux's.
FEATURES = {
    "BASE": ("sse2", "sse2"),
    "SSE3": ("sse3", "pni"),
    "SSE41": ("sse4.1", "sse4_1"),
    "SSE42": ("sse4.2", "sse4_2"),
}
FEATURES |= {
    "CRC32": ("crc32", "sse4_2"),
    "BMI": ("bmi", "bmi1"),
    "SHA": ("sha", "sha_ni"),
    "RDRAND": ("rdrnd", "rdrand"),
    "VNNI": ("avxvnni", "avx_vnni"),
}
FEATURES |= {"PCLMUL": ("pclmul", "pclmulqdq"), "VPCLMUL": ("vpclmulqdq", "vpclmulqdq")}
SCALARS = {"b": "i8", "w": "i16", "d": "i32", "q": "i64", "p": "ptr", "v": "void"}
WIDTHS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "float": 32, "double": 64}
BY_SUFFIX = {
    "b": "i8",
    "w": "i16",
    "sw": "i16",
    "d": "i32",
    "q": "i64",
    "ps": "float",
    "ss": "float",
    "pd": "double",
    "sd": "double",
}

# The elements of the result and the parameters, where the name's suffix does not give them. The last one repeats.
ELEMENTS = [
    (r"cvt+\.?p?s+2(dq|si)", "i32 float"),
    (r"cvt+\.?[ps]d2(dq|si)", "i32 double"),
    (r"cvt\.?pd2\.?ps", "float double"),
    (r"cvtsd2ss", "float float double"),
    (r"ps2ph", "i16 float"),
    (r"pack.sdw", "i16 i32"),
    (r"vpdpb", "i32 i32 i8"),
    (r"vpdpw", "i32 i32 i16"),
    (r"pmadd\.wd", "i32 i16"),
    (r"pack.swb", "i8 i16"),
    (r"pmadd\.ub|mpsadbw", "i16 i8"),
    (r"psad", "i64 i8"),
    (r"phminposuw", "i16"),
    (r"pmovmskb|pblendvb|pcmp.str|ldu\.dq|maskmov\.dqu|gf2p8", "i8"),
    (r"aes|pclmul|ptest", "i64"),
    (r"sha|permd", "i32"),
    (r"permps|vpermilvar\.ps", "float float i32"),
    (r"vpermilvar\.pd", "double double i64"),
    (r"maskload\.ps", "float i32"),
    (r"maskload\.pd", "double i64"),
    (r"maskstore\.ps", "i32 i32 i32 float"),
    (r"maskstore\.pd", "i64 i64 i64 double"),
    (r"blendvps|dpps|insertps", "float"),
    (r"blendvpd|dppd", "double"),
]


def elements_of(name):
    for pattern, elements in ELEMENTS:
        if re.search(pattern, name):
            return elements.split()
    suffixes = [BY_SUFFIX[part] for part in name.split(".") if part in BY_SUFFIX]
    if "gather" in name:
        return [suffixes[1], suffixes[1], suffixes[1], suffixes[0], suffixes[1]]
    return suffixes[-1:] or ["i8"]


def type_of(letter, element, name):
    if letter in "xy":
        return f"<{(128 if letter == 'x' else 256) // WIDTHS[element]} x {element}>"
    if letter == "i":
        return "i32" if re.search("round|ps2ph", name) else "i8"
    return SCALARS.get(letter) or "{" + ", ".join(SCALARS[member] for member in letter[1:-1]) + "}"


def argument(chance, name, index, letter, type):
    """Lines that define %aINDEX, or a constant."""
    if letter == "i":
        return [], str(
            chance.choice([1, 2, 4, 8]) if "gather" in name else chance.randrange(8 if ".cmp." in name else 64)
        )
    if letter == "p":
        return [], "%out" if re.search("store|maskmov|stmxcsr", name) else "%control" if "ldmxcsr" in name else "%in"
    if (letter in "bd" and chance.random() < 0.3) or name == "xgetbv":
        return [], str(chance.choice([0, 3, 40, 100]) * (name != "xgetbv"))
    lines = [f"%p{index} = getelementptr i8, ptr %in, i64 {32 * index + chance.choice([0, 8])}"]
    lines.append(f"%l{index} = load {type}, ptr %p{index}, align 8")
    if ("gather" in name and index == 2) or (re.search(r"\.ps(ll|rl|ra)|estr|bzhi", name) and index % 2):
        limit = f"splat ({type.split()[-1][:-1]} 15)" if letter in "xy" else "31"
        return [*lines, f"%a{index} = and {type} %l{index}, {limit}"], f"%a{index}"
    return lines, f"%l{index}"


def function(chance, label, row, features):
    name, rule, result, parameters, _ = row
    elements = elements_of(name)
    types = [
        type_of(letter, elements[min(i, len(elements) - 1)], name) for i, letter in enumerate([result, *parameters])
    ]
    lines, arguments = [], []
    for index, letter in enumerate(parameters):
        more, value = argument(chance, name, index, letter, types[index + 1])
        lines += more
        arguments.append(f"{types[index + 1]} {value}")
    lines.append(("" if result == "v" else "%result = ") + f"call {types[0]} @llvm.x86.{name}({', '.join(arguments)})")
    if result != "v" and rule != "random" and "rdtsc" not in name:
        lines.append(f"store {types[0]} %result, ptr %out, align 1")
    body = "\n  ".join([*lines, "ret void"])
    return f'define void @"{label}"(ptr %in, ptr %out, ptr %control) "target-features"="{features}" {{\n  {body}\n}}'


def generate():
    chance, flags = random.Random(1), Path("/proc/cpuinfo").read_text().split()
    functions, labels = [], []
    for row in ROW.findall(TABLE.read_text()):
        feature, flag = FEATURES.get(row[4], (row[4].lower(),) * 2)
        encodings = ["", ",+avx"] if "y" not in row[2] + row[3] else [",+avx"]
        for extra in encodings if flag in flags and "avx" in flags else []:
            labels.append(row[0] + extra)
            functions.append(function(chance, f"case{len(labels)}", row, f"+mmx,+{feature}{extra}"))
    names = [f'@name{i} = constant [{len(label) + 1} x i8] c"{label}\\00"' for i, label in enumerate(labels)]
    entries = "".join(f"ptr @name{i}, ptr @case{i + 1}, " for i in range(len(labels)))
    table = f"@cases = constant [{2 * len(labels) + 1} x ptr] [{entries}ptr null]"
    return "\n".join(['target triple = "x86_64-unknown-linux-gnu"', *names, table, *functions])


class Intrinsics(unittest.TestCase):
    def test_table_is_sorted(self):
        names = [row[0] for row in ROW.findall(TABLE.read_text())]
        self.assertEqual(names, sorted(set(names)))

    def test_results_match_llvm(self):
        with tempfile.TemporaryDirectory() as folder:
            module, obj, program = (Path(folder, name) for name in ["calls.ll", "calls.o", "calls"])
            module.write_text(generate())
            outputs = []
            for compiler in ([LLVM / "llc", "-O1"], [HONE, "llc", "-verify-machineinstrs"]):
                must([*compiler, *OBJECT, module, "-o", obj])
                must(["cc", DRIVER, obj, "-o", program])
                outputs.append(must([program]).out.splitlines())
        self.assertGreater(len(outputs[0]), 200)
        self.assertEqual([ours for theirs, ours in zip(*outputs, strict=True) if ours != theirs], [])


if __name__ == "__main__":
    unittest.main()
