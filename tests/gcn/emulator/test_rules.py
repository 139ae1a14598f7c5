"""The emulator accepts code that just keeps each of the hardware's rules, and faults on code that just breaks it."""

import tempfile
import unittest
from pathlib import Path

from common import HONE, LLVM, must, run
from gpu_common import CPUS, link

NEW = ("gfx90a", "gfx942")
OLD = ("gfx900", "gfx906")
LOAD = "global_load_dword {}, v10, s[4:5]"
WIDE_STORE = "global_store_dwordx4 v10, v[4:7], s[4:5]"
DPP = "v_mov_b32_dpp v3, v2 row_shr:1"
DOT = "v_dot4_i32_i8 v2, v0, v0, v2"
SET_MODE = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, {}, 1), 0"
WRITE_EXEC = "v_cmpx_eq_u32 vcc, v0, v0"

# First, then, the wait states between them, and the processors.
HAZARDS = [
    ("v_readfirstlane_b32 s4, v11", LOAD.format("v2"), 5, CPUS),
    (WRITE_EXEC, LOAD.format("v2"), 5, CPUS),
    ("v_cmp_eq_u32 vcc, v0, v0", "v_div_fmas_f32 v2, v0, v0, v0", 4, CPUS),
    ("v_readfirstlane_b32 s6, v0", "v_readlane_b32 s7, v0, s6", 4, CPUS),
    ("v_mov_b32 v2, 0", DPP, 2, CPUS),
    (WRITE_EXEC, DPP, 5, CPUS),
    (WIDE_STORE, "v_mov_b32 v7, 0", 1, CPUS[:3]),
    (WIDE_STORE, "v_mov_b32 v7, 0", 2, ["gfx942"]),
    (SET_MODE.format(4), "s_getreg_b32 s6, hwreg(HW_REG_MODE)", 2, CPUS),
    ("s_mov_b32 m0, 1", "s_movrels_b32 s6, s4", 1, CPUS),
    (LOAD.format("v2"), LOAD.format("v10"), 1, CPUS),
    (LOAD.format("v2"), WIDE_STORE, 1, CPUS),
    ("s_load_dword s6, s[4:5], 0", "s_load_dword s4, s[4:5], 0", 1, CPUS),
    ("v_cmp_eq_u32 vcc, v0, v0", "v_mov_b32 v2, src_vccz", 5, CPUS),
    ("s_setvskip 0, 0", "s_getreg_b32 s6, hwreg(HW_REG_MODE)", 2, CPUS),
    (SET_MODE.format(28), "v_mov_b32 v2, 0", 2, CPUS),
    (DOT, "v_mov_b32 v3, v2", 3, NEW),
    (DOT, "v_mov_b32 v2, 0", 3, NEW),
    ("v_rcp_f32 v2, v0", "v_mov_b32 v3, v2", 1, ["gfx942"]),
    ("v_mov_b32_sdwa v2, v0 dst_sel:WORD_1", "v_mov_b32 v2, 0", 1, ["gfx942"]),
    ("v_cmp_eq_u32 vcc, v0, v0", "v_cndmask_b32 v2, v0, v0, vcc", 2, ["gfx942"]),
    ("v_mov_b32 v2, 0", "v_readfirstlane_b32 s6, v2", 1, ["gfx942"]),
    (WRITE_EXEC, "v_readfirstlane_b32 s6, v0", 4, ["gfx942"]),
    # These look like hazards, and are none.
    ("s_mov_b32 s4, s4", LOAD.format("v2"), 0, CPUS),
    ("v_readfirstlane_b32 s4, v11", "s_load_dword s6, s[4:5], 0", 0, CPUS),
    ("ds_write_b128 v10, v[4:7]", "v_mov_b32 v7, 0", 0, CPUS),
    (DOT, DOT, 0, NEW),
    ("v_rcp_f32 v2, v0", "v_sqrt_f32 v3, v2", 0, CPUS),
    ("v_rcp_f32 v2, v0", "v_mov_b32 v3, v2", 0, CPUS[:3]),
]

TWO_LOADS = f"{LOAD.format('v2')}; {LOAD.format('v3')}"
FLAT_LOAD = "v_mov_b32 v8, s4; v_mov_b32 v9, s5; flat_load_dword v4, v[8:9]"
PRIVATE_ATOMIC = "s_mov_b64 s[6:7], src_private_base; v_mov_b32 v8, 0; v_mov_b32 v9, s7; flat_atomic_{}"
WRITE_THEN_SHARE = "v_lshlrev_b32 v2, 2, v0; ds_write_b32 v2, v0; {}; s_barrier; ds_read_b32 v3, v10 offset:400"

# Code with a blank; what is right there, and what is wrong; the fault; the processors.
FAULTS = [
    (TWO_LOADS + "; s_waitcnt vmcnt({}); v_mov_b32 v4, v2", 1, 2, "v2 is read before vmcnt", CPUS),
    (LOAD.format("v2") + "; {}", LOAD.format("v2"), "v_mov_b32 v2, 0", "v2 is overwritten before vmcnt", CPUS),
    ("ds_read_b32 v2, v10; ds_read_b32 {}, v10", "v3", "v2", "v2 is overwritten before lgkmcnt", CPUS),
    (
        "ds_read_b32 v2, v10; {}; s_waitcnt lgkmcnt(1); v_mov_b32 v4, v2",
        "ds_write_b32 v10, v0",
        "s_load_dword s6, s[4:5], 0",
        "v2 is read",
        CPUS,
    ),
    (f"{FLAT_LOAD}; {TWO_LOADS}; s_waitcnt vmcnt({{}}); v_mov_b32 v5, v2", 0, 1, "v2 is read", CPUS),
    (WRITE_THEN_SHARE, "s_waitcnt lgkmcnt(0)", "s_nop 0", "pending at a barrier", OLD),
    (WRITE_THEN_SHARE, "s_waitcnt lgkmcnt(0)", "s_nop 0", "wave 1 passed a barrier", NEW),
    (LOAD.format("v2") + " offset:{}", 60, 64, "offset 64 of a buffer of 64 bytes", CPUS),
    ("global_store_dword v10, v0, s[4:5] offset:{}", 0, -4, "a write of 4 bytes at offset -4", CPUS),
    ("s_load_dword s6, s[4:5], {}", 4, 6, "scalar load is misaligned", CPUS),
    ("s_load_dword s6, s[4:5], {}", 0, -4, "scalar load is negative", CPUS),
    ("s_load_dwordx2 s[4:5], s[4:5], {}", 8, 4, "overwrites its own address", CPUS),
    ("s_load_dwordx2 {}, s[4:5], 4", "s[6:7]", "s[4:5]", "overwrites its own address", CPUS),
    ("ds_write_b32 v10, v0 offset:{}", 508, 512, "at 512 in LDS of 512 bytes", CPUS),
    ("scratch_store_dword v10, v0, off offset:{}", 12, 16, "at 16 in scratch of 16 bytes", ["gfx942"]),
    ("v_mov_b32 v2, {}; scratch_store_dword v2, v0, off offset:8", 0, -4, "scratch address is negative", ["gfx942"]),
    (PRIVATE_ATOMIC, "add v[8:9], v2", "add_x2 v[8:9], v[2:3]", "64 bits is in scratch", ["gfx942"]),
    ("v_mov_b32 v{}, 0", 15, 16, "not declared: v16", CPUS),
    ("s_mov_b32 s{}, 0", 9, 12, "not declared: the code uses 13 SGPRs", CPUS),
    ("s_mov_b32 s6, {}; s_set_gpr_idx_on s6, gpr_idx(DST); v_mov_b32 v8, 0", 7, 8, "not declared: v16", CPUS),
    ("v_lshlrev_b64 v[2:3], v{}, v[2:3]", 7, 15, "amount of a 64-bit shift", ["gfx90a"]),
    (".long 0xd1cb0002, {}", 0x00100804, 0x00100A04, "more than one SGPR", CPUS),  # v_fma_f32 v2, s4, s4 or s5, s4
    ("s_cbranch_execnz {}", 0, 30000, "where there is no code", CPUS),
    ("s_cbranch_execnz {}", 0, -1, "still running after 1000 instructions", CPUS),
]

# The buffer's address is in s[4:5], with its low half in v11 too, and v10 is 0.
KERNEL = """
.text
.p2align 8
.protected {name}
{name}:
  s_load_dwordx2 s[4:5], s[0:1], 0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v10, 0
  v_mov_b32 v11, s4
  s_nop 7
  {code}
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {name}
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_group_segment_fixed_size 512
  .amdhsa_next_free_vgpr 16
  .amdhsa_next_free_sgpr 10
  {more}
.end_amdhsa_kernel
"""
ENTRY = """
- {{ .name: {0}, .symbol: {0}.kd, .sgpr_count: 16, .vgpr_count: 16, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
    .group_segment_fixed_size: 512, .private_segment_fixed_size: 0, .wavefront_size: 64, .max_flat_workgroup_size: 128,
    .args: [{{ .offset: 0, .size: 8, .value_kind: global_buffer }}] }}"""
SCRATCH = ".amdhsa_enable_private_segment 1\n.amdhsa_private_segment_fixed_size 16"


def spaced(first, then, states):
    return f"{first}; s_nop {states - 1}; {then}" if states else f"{first}; {then}"


def cases_for(cpu):
    """Pairs of code and its fault, or None."""
    for first, then, states, cpus in HAZARDS:
        if cpu in cpus:
            yield spaced(first, then, states), None
            if states:
                yield spaced(first, then, states - 1), "hazard: "
    for code, right, wrong, fault, cpus in FAULTS:
        if cpu in cpus:
            yield code.format(right), None
            yield code.format(wrong), fault


def assemble(codes, cpu, folder):
    more = "\n".join([".amdhsa_accum_offset 16"] * (cpu in NEW) + [SCRATCH] * (cpu == "gfx942"))
    text = "".join(KERNEL.format(name=f"k{i}", code=code.replace(";", "\n"), more=more) for i, code in enumerate(codes))
    entries = "".join(ENTRY.format(f"k{i}") for i in range(len(codes)))
    text += f".amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:{entries}\n...\n.end_amdgpu_metadata\n"
    flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-filetype=obj"]
    must([LLVM / "llvm-mc", *flags, "-o", folder / "rules.o"], stdin=text)
    return link(folder / "rules.o")


class Rules(unittest.TestCase):
    def test_each_rule_at_its_edge(self):
        for cpu in CPUS:
            cases = list(cases_for(cpu))
            with tempfile.TemporaryDirectory() as folder:
                code_object = assemble([code for code, _ in cases], cpu, Path(folder))
                for i, (code, fault) in enumerate(cases):
                    flags = ["--kernel", f"k{i}", "--block", "128", "--limit", "1000"]
                    result = run([HONE, "run", "--gpu", code_object, *flags, "buffer:i32:0/16"])
                    with self.subTest(cpu=cpu, code=code):
                        self.assertEqual(result.code, 3 if fault else 0, result.err)
                        self.assertIn(fault or "", result.err)
