"""Loops whose many exits all want the same variables: each variable is carried once, not once for each exit."""

import re
import subprocess
import unittest

from common import HONE


def loop_with_exits(exit_count, variable_count):
    variables = range(variable_count)
    lines = ["declare void @use(i32, i32)", "define void @f(i32 %n) {", "entry:", "br label %test0", "test0:"]
    lines += [f"%v{v} = phi i32 [ {v}, %entry ], [ %w{v}, %test{exit_count} ]" for v in variables]
    lines += [f"%w{v} = add i32 %v{v}, {v + 1}" for v in variables]
    for e in range(exit_count):
        # Every other exit wants variable 0 as it was before the step.
        lines += [f"%c{e} = icmp eq i32 %w0, {e + 2}", f"%d{e} = icmp ule i32 %n, {e}", f"%b{e} = and i1 %c{e}, %d{e}"]
        lines += [f"br i1 %b{e}, label %exit{e}, label %test{e + 1}", f"exit{e}:"]
        lines += [f"call void @use(i32 {e}, i32 %{'v' if v == 0 and e % 2 else 'w'}{v})" for v in variables]
        lines += ["ret void", f"test{e + 1}:"]
    lines += ["%again = icmp ult i32 %w0, 20", "br i1 %again, label %test0, label %done", "done:", "ret void", "}"]
    return "\n".join(lines)


def phis_in_hub(exit_count, variable_count, passes):
    command = [HONE, "opt", "-S", "--validate", "-verify-each", f"-passes={passes}"]
    source = loop_with_exits(exit_count, variable_count)
    written = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    return len(re.findall(r"\.moved\d* = phi", written))


class Carriers(unittest.TestCase):
    def test_many_phis_share(self):
        self.assertEqual(phis_in_hub(12, 10, "unify-loop-exits"), 11)
        self.assertLess(phis_in_hub(12, 10, "structurizecfg"), 12 * 11 * 2)

    def test_few_phis_keep_their_own(self):
        self.assertEqual(phis_in_hub(3, 4, "unify-loop-exits"), 12)
