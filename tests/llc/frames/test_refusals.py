"""What bears on code and is not honoured is refused by name."""

import unittest

from common import HONE, run


def with_attribute(attribute):
    return f"define void @f() {attribute} {{ ret void }}"


def with_flag(name, value, attribute=""):
    return f'{with_attribute(attribute)} !llvm.module.flags = !{{!0}} !0 = !{{i32 1, !"{name}", {value}}}'


def with_body(body, declarations="declare void @g()"):
    return f"{declarations} define void @f(ptr %p) {{ {body} ret void }}"


KEYWORDS = "safestack shadowcallstack speculative_load_hardening noimplicitfloat sanitize_address sanitize_thread"
STRINGS = "split-stack no_caller_saved_registers xray-instruction-threshold patchable-function mrecord-mcount"
FEATURES = "lvi-cfi seses harden-sls-ret soft-float"
REFUSED = {
    **{name: with_attribute(name) for name in KEYWORDS.split()},
    **{name: with_attribute(f'"{name}"') for name in STRINGS.split()},
    **{name: with_attribute(f'"target-features"="+cmov,+{name}"') for name in FEATURES.split()},
    "sse2": with_attribute('"target-features"="-sse"'),
    "feature x87": 'define x86_fp80 @f(x86_fp80 %x) "target-features"="+sse2,-x87" { ret x86_fp80 %x }',
    "use-soft-float": with_attribute('"use-soft-float"="true"'),
    "Code Model": with_flag("Code Model", "i32 5"),
    "pcsections": with_attribute('!pcsections !{!"sanitizer"}'),
    "kcfi-arity": with_flag("kcfi-arity", "i32 1"),
    "stack-protector-guard-symbol": with_flag("stack-protector-guard-symbol", '!"canary"', "sspreq"),
    "x86_regcallcc": with_body("call x86_regcallcc void %p()"),
    "no_callee_saved_registers": with_body("call void @g()", 'declare void @g() "no_callee_saved_registers"'),
    "marked .no_callee_saved_registers": with_body('call void %p() "no_callee_saved_registers"'),
    "unheard-of": with_body('call void @g() [ "unheard-of"() ]'),
    "too big": with_body("call void @g()", 'declare void @g() "dontcall-error"="too big"'),
    "zmm": 'define <16 x float> @f(<16 x float> %v) "target-features"="+avx512f" { ret <16 x float> %v }',
    "2 GiB": with_body("%big = alloca [3000000000 x i8] call void %p(ptr %big)"),
    "guaranteed tail call": "define tailcc void @f(ptr %p) { musttail call tailcc void %p([9 x i64] undef) ret void }",
}
ACCEPTED = [
    with_attribute('"use-soft-float"="false" "target-features"="-retpoline"'),
    with_attribute("sanitize_address") + " declare void @__asan_init()",
    with_flag("Code Model", "i32 1"),
    with_body("", 'declare void @g() "dontcall-error"'),
]


class Refusals(unittest.TestCase):
    def test_refused_by_name(self):
        for name, module in REFUSED.items():
            with self.subTest(name=name):
                result = run([HONE, "llc", "-mtriple=x86_64-linux-gnu", "-o", "-"], stdin=module)
                self.assertEqual(result.code, 1, result.err)
                self.assertRegex(result.err, f"cannot compile .*{name}")

    def test_near_misses_compile(self):
        for module in ACCEPTED:
            with self.subTest(module=module):
                result = run([HONE, "llc", "-mtriple=x86_64-linux-gnu", "-o", "-"], stdin=module)
                self.assertEqual((result.code, result.err), (0, ""))


if __name__ == "__main__":
    unittest.main()
