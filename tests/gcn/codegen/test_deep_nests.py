"""Each level of divergent branches keeps a mask. Past the lanes of the free VGPRs, those must go to scratch memory."""

import tempfile
import unittest
from pathlib import Path

from gpu_common import compile_kernel, emulate, interpret
from gpu_launches import Launch

DEPTH = 900


def nest():
    lines = [
        'target triple = "amdgcn-amd-amdhsa"',
        'define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-num-vgpr"="24" {',
        "%id = call i32 @llvm.amdgcn.workitem.id.x()",
        "%reach = mul i32 %id, 15",
        "br label %down0",
    ]
    for level in range(DEPTH):
        lines += [f"down{level}:", f"%c{level} = icmp ugt i32 %reach, {level}"]
        lines += [f"br i1 %c{level}, label %down{level + 1}, label %up{level}"]
    lines += [f"down{DEPTH}:", f"br label %up{DEPTH}", f"up{DEPTH}:", f"%sum{DEPTH} = add i32 %id, 1"]
    for level in reversed(range(DEPTH)):
        lines += [f"br label %up{level}", f"up{level}:"]
        lines += [f"%x{level} = phi i32 [ %id, %down{level} ], [ %sum{level + 1}, %up{level + 1} ]"]
        lines += [f"%sum{level} = add i32 %x{level}, {level}"]
    lines += ["%to = getelementptr i32, ptr addrspace(1) %out, i32 %id", "store i32 %sum0, ptr addrspace(1) %to"]
    return "\n".join([*lines, "ret void", "}"])


class DeepNests(unittest.TestCase):
    def test_masks_spill_to_scratch(self):
        launch = Launch("1", "64", ["buffer:i32:0/64"])
        with tempfile.TemporaryDirectory() as folder:
            module = Path(folder) / "nest.ll"
            module.write_text(nest())
            expected = interpret(module, launch, Path(folder))
            for cpu in ("gfx900", "gfx942"):
                with self.subTest(cpu=cpu):
                    emulate(compile_kernel("hone-llc", module, cpu, module.with_suffix(".o")), launch, expected)


if __name__ == "__main__":
    unittest.main()
