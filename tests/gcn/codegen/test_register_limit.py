"""A kernel never declares more VGPRs than its workgroup has room for."""

import re
import unittest

from common import HONE, must

# Twelve waves are three for each SIMD, which leaves each 168 VGPRs. With a call, the last is not set aside for SGPRs.
KERNEL = """
target triple = "amdgcn-amd-amdhsa"
declare void @elsewhere()
define amdgpu_kernel void @shifts(ptr addrspace(1) %p, i64 %wide) "amdgpu-flat-work-group-size"="768,768" {{
  call void @elsewhere()
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  {}
  ret void
}}
"""
LOAD = "%amount{0} = load volatile i32, ptr addrspace(1) %own"
SHIFT = """%long{0} = zext i32 %amount{0} to i64
  %shifted{0} = shl i64 %wide, %long{0}
  store volatile i64 %shifted{0}, ptr addrspace(1) %own"""


class RegisterLimit(unittest.TestCase):
    def test_shift_amounts_in_every_register(self):
        body = "\n  ".join(step.format(i) for step in (LOAD, SHIFT) for i in range(200))
        assembly = must([HONE, "llc", "-mcpu=gfx90a", "-o", "-"], stdin=KERNEL.format(body)).out
        self.assertLessEqual(int(re.search(r"\.vgpr_count: (\d+)", assembly)[1]), 168)


if __name__ == "__main__":
    unittest.main()
