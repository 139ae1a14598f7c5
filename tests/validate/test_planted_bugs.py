"""Measures the validator: it must accept each correct rewrite in Inputs/planted-*.ll, and refute each planted bug.

In those files a function is followed by `; AFTER` and its optimized form, and then by lines
`; BUG what is wrong: old text => new text`, each of which plants one bug in the optimized form.
"""

import re
import tempfile
import unittest
from pathlib import Path

from common import HONE, run

REWRITE = re.compile(r"(^define .*?^}\n); AFTER\n(define .*?^}\n)((?:; BUG [^\n]*\n)+)", re.M | re.S)
BUG = re.compile(r"; BUG (.*?): (.*?) =>(.*)")
FEWEST_BUGS = 50


def rewrites():
    for path in sorted(Path(__file__).with_name("Inputs").glob("planted-*.ll")):
        text = path.read_text()
        declarations = REWRITE.sub("", text)
        for before, after, bugs in REWRITE.findall(text):
            yield declarations, before, after, BUG.findall(bugs)


def validate(before, after):
    with tempfile.NamedTemporaryFile("w", suffix=".ll") as original:
        original.write(before)
        original.flush()
        return run([HONE, "validate", original.name, "-"], stdin=after)


class PlantedBugs(unittest.TestCase):
    def test_correct_rewrites_are_checked_and_accepted(self):
        for declarations, before, after, _ in rewrites():
            with self.subTest(before.splitlines()[0]):
                result = validate(declarations + before, declarations + after)
                self.assertIn("checked 1 of 1 functions; 0 refuted", result.out, result.err)

    def test_each_bug_is_refuted(self):
        count = 0
        for declarations, before, after, bugs in rewrites():
            for name, old, new in bugs:
                count += 1
                with self.subTest(name):
                    self.assertIn(old, after)
                    planted = after.replace(old, new.replace("\\n", "\n").strip(), 1)
                    result = validate(declarations + before, declarations + planted)
                    self.assertEqual(result.code, 2, result.out + result.err)
        self.assertGreaterEqual(count, FEWEST_BUGS)
