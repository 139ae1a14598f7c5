"""Inlines along chains of functions, each of which is called once."""

import unittest

from common import HONE, must

DEPTH = 100


def link(index, steps):
    """Calls the link before it, and stirs the result `steps` times."""
    first = f"call i64 @link{index - 1}(i64 %x)" if index else "freeze i64 %x"
    lines = [f"define internal i64 @link{index}(i64 %x) {{", f"%v0 = {first}"]
    for i in range(steps):
        lines += [f"%p{i} = mul i64 %v{i}, %x", f"%v{i + 1} = xor i64 %p{i}, {index + i + 1}"]
    return "\n".join([*lines, f"ret i64 %v{steps}", "}"])


def chain(steps_of_each):
    links = [link(index, steps) for index, steps in enumerate(steps_of_each)]
    main = f"""define i32 @main(i32 %count) {{
      %odd = mul i32 %count, 12345
      %x = zext i32 %odd to i64
      %result = call i64 @link{len(links) - 1}(i64 %x)
      call i32 (ptr, ...) @printf(ptr @format, i64 %result)
      ret i32 0
    }}"""
    return "\n".join(['@format = constant [4 x i8] c"%lx\\00"', "declare i32 @printf(ptr, ...)", *links, main])


class CallChains(unittest.TestCase):
    def links_left(self, module):
        optimized = must([HONE, "opt", "-O2", "-S"], stdin=module).out
        before, after = (must([HONE, "run", "-interpret", "-"], stdin=text).out for text in (module, optimized))
        self.assertEqual(before, after)
        return optimized.count("define internal")

    def test_wrappers_vanish_however_deep(self):
        self.assertEqual(self.links_left(chain([14] + [0] * DEPTH)), 0)

    def test_a_growing_body_is_not_copied_all_the_way(self):
        self.assertIn(self.links_left(chain([14] * DEPTH)), range(2, DEPTH // 10))


if __name__ == "__main__":
    unittest.main()
