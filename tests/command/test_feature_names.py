"""-mattr warns of just the names that llc does not know."""

import re
import subprocess
import unittest

from common import HONE, LLVM


def messages_of(*command):
    return subprocess.run([*command, "-o", "/dev/null"], input="", capture_output=True, text=True, check=True).stderr


class FeatureNames(unittest.TestCase):
    def check(self, triple, foreign):
        listing = messages_of(LLVM / "llc", f"-mtriple={triple}", "-mattr=help").split("Available features")[1]
        names = re.findall(r"^  (\S+) +- ", listing, re.MULTILINE)
        self.assertGreater(len(names), 100)
        messages = messages_of(HONE, "opt", f"-mtriple={triple}", f"-mattr={','.join(names)},{foreign}")
        self.assertEqual(messages, f"hone: warning: the feature '{foreign}' is unknown, and is ignored\n")

    def test_x86(self):
        self.check("x86_64-linux-gnu", "-xnack")

    def test_gcn(self):
        self.check("amdgcn-amd-amdhsa", "+avx")
