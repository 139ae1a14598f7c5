"""The check that includes point only downward can fail."""

import runpy
import unittest
from pathlib import Path

LINT = runpy.run_path(str(Path(__file__).resolve().parents[2] / "tools/lint"))


def faults(folder, header):
    return list(LINT["layering_faults"](Path("src", folder, "file.c"), f"#include {header}\n"))


class Layers(unittest.TestCase):
    def test_downward(self):
        for header in ('"opt/pass.h"', '"ir/function.h"', "<stdio.h>", "<sys/mman.h>"):
            self.assertEqual(faults("opt", header), [])
        self.assertEqual(faults("api", '"hone.h"'), [])

    def test_upward(self):
        for header in ('"opt/pass.h"', "<opt/pass.h>", '"../opt/pass.h"', '"ir/../opt/pass.h"', '"hone.h"'):
            self.assertTrue(faults("ir", header), header)

    def test_sideways(self):
        self.assertTrue(faults("text", '"bitcode/format.h"'))

    def test_folder_without_a_layer(self):
        self.assertTrue(faults("unknown", "<stdio.h>"))
