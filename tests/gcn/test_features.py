"""Calls, stacks, tables, flat pointers and the like: each compiler's code must agree with the interpreter."""

import re
import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, Failed, must
from gpu_common import compile_kernel, emulate, interpret
from gpu_launches import Launch

SOURCE = Path(__file__).parent / "Inputs" / "features.cl"
FRONT_END = [
    "-target",
    "amdgcn-amd-amdhsa",
    "-nogpulib",
    "-cl-no-stdinc",
    "-cl-std=CL2.0",
    "-O2",
    "-w",
    "-S",
    "-emit-llvm",
]
BUILDS = [("llc", "gfx900", "2"), ("llc", "gfx942", "2")]


def launch(kernel):
    return Launch("1,1,2", "8,4,3", ["buffer:u32:0..0xffffffff/256", "buffer:u32:0/256"], kernel)


class Features(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.module = cls.scratch / "features.ll"
        text = must([LLVM / "clang", *FRONT_END, "-Xclang", "-disable-llvm-passes", SOURCE, "-o", "-"]).out
        cls.module.write_text(text.replace(" norecurse", ""))  # OpenCL promises it, but HIP does not.
        must([HONE, "opt", "-S", "-passes=sroa,inline,instcombine", cls.module, "-o", cls.scratch / "inlined.ll"])
        kernels = re.findall(r"^KERNEL\((\w+)\)", SOURCE.read_text(), re.M)
        cls.expected = {kernel: interpret(cls.module, launch(kernel), cls.scratch) for kernel in kernels}

    def compile(self, compiler, cpu, level):
        source = self.module if compiler == "hone-compile" else self.scratch / "inlined.ll"
        return compile_kernel(compiler, source, cpu, self.scratch / "features.o", level)

    def test_kernels_agree_with_the_interpreter(self):
        for build in BUILDS:
            code = self.compile(*build)
            for kernel, expected in self.expected.items():
                with self.subTest(build=build, kernel=kernel):
                    emulate(code, launch(kernel), expected)

    def test_a_wrong_result_is_noticed(self):
        with self.assertRaisesRegex(Failed, "word 0 of buffer 1"):
            emulate(self.compile(*BUILDS[0]), launch("recursion"), self.expected["relocations"])
