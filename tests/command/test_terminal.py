"""Bitcode goes to a terminal only by force."""

import os
import pty
import subprocess
import unittest

from common import HONE


def optimize_on_terminal(*flags):
    screen, terminal = pty.openpty()
    try:
        command = [HONE, "opt", *flags]
        result = subprocess.run(command, input=b"", stdout=terminal, stderr=terminal, check=False)
        return result.returncode, os.read(screen, 100)
    finally:
        os.close(screen)
        os.close(terminal)


class Terminal(unittest.TestCase):
    def test_refused(self):
        status, shown = optimize_on_terminal()
        self.assertEqual(status, 1)
        self.assertIn(b"not written to a terminal", shown)

    def test_forced(self):
        status, shown = optimize_on_terminal("-f")
        self.assertEqual((status, shown[:2]), (0, b"BC"))
