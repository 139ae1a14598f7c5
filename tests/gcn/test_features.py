"""Calls, stacks, tables, flat pointers and the like: each compiler's code must agree with the interpreter."""

import re
import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, Failed, must
from gpu_common import CPUS, compile_kernel, emulate, interpret, link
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
BUILDS += [("hone-llc", "gfx900", "0"), ("hone-llc", "gfx942", "2"), ("hone-compile", "gfx90a", "2")]

LONG_LOOP = """
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @long(ptr addrspace(1) %data) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %skips = icmp eq i32 %id, 0
  br i1 %skips, label %done, label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %x0 = load i32, ptr addrspace(1) %own
  STEPS
  %sum = add i32 LAST, %x0
  store i32 %sum, ptr addrspace(1) %own
  %next = sub i32 %i, 1
  %ends = icmp eq i32 %next, 0
  br i1 %ends, label %done, label %loop
done:
  ret void
}
"""


def launch(kernel):
    return Launch("1,1,2", "8,4,3", ["buffer:u32:0..0xffffffff/256", "buffer:u32:0/256"], kernel)


def contents(code):
    """The code, the descriptors and the metadata, without addresses."""
    text = must([LLVM / "llvm-objdump", "-d", "-j", ".text", "--no-leading-addr", code]).out
    descriptors = must([LLVM / "llvm-objdump", "-D", "-j", ".rodata", code]).out
    notes = must([LLVM / "llvm-readelf", "--notes", code]).out
    return re.sub(r"\s*//.*", "", text).splitlines()[2:], re.findall(r"\.amdhsa_.*", descriptors), notes.split("---")[1]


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
                if (build[:2], kernel) == (("llc", "gfx900"), "stacks_of_differing_size"):
                    continue  # llc's code reaches far outside its scratch
                with self.subTest(build=build, kernel=kernel):
                    emulate(code, launch(kernel), expected)

    def test_a_wrong_result_is_noticed(self):
        with self.assertRaisesRegex(Failed, "word 0 of buffer 1"):
            emulate(self.compile(*BUILDS[0]), launch("recursion"), self.expected["relocations"])

    def test_assembly_gives_the_same_object(self):
        for cpu in CPUS:
            with self.subTest(cpu=cpu):
                direct = contents(self.compile("hone-llc", cpu, "2").with_suffix(".o"))
                assembly = must([HONE, "llc", f"-mcpu={cpu}", self.scratch / "inlined.ll", "-o", "-"]).out
                flags, obj = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-filetype=obj"], self.scratch / "text.o"
                must([LLVM / "llvm-mc", *flags, "-o", obj], stdin=assembly)
                self.assertEqual(contents(obj), direct)
                emulate(link(obj), launch("relocations"), self.expected["relocations"])

    def test_a_loop_may_be_longer_than_a_branch_reaches(self):
        steps = "".join(f"%x{i + 1} = call i32 @llvm.fshl(i32 %x{i}, i32 %i, i32 {i % 31 + 1})\n" for i in range(20000))
        module = self.scratch / "long.ll"
        module.write_text(LONG_LOOP.replace("STEPS", steps).replace("LAST", "%x20000"))
        code = compile_kernel("hone-llc", module, "gfx900", self.scratch / "long.o")
        self.assertGreater(code.stat().st_size, 1 << 17)
        small = Launch("1", "3", ["buffer:u32:1,2,3"])
        emulate(code, small, interpret(module, small, self.scratch))
