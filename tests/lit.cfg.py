"""lit's settings for every test. Start it through tests/run."""

import os
import sys
from pathlib import Path

from common import LLVM
from lit_format import HoneTest

build = Path(lit_config.params["build"])
tests = Path(__file__).resolve().parent

config.name = "hone"
config.test_format = HoneTest()
config.command = None
config.suffixes = {".ll", ".test", ".py"}
config.excludes = {"Inputs"}
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test-output")

config.substitutions += [("%python", sys.executable), ("%root", str(tests.parent)), ("%build", str(build))]
config.environment.update(
    PATH=os.pathsep.join([str(build), str(LLVM), os.environ["PATH"]]),
    PYTHONPATH=os.environ["PYTHONPATH"],
    HONE=str(build / "hone"),
    HONE_BUILD=str(build),
    LLVM_BIN=str(LLVM),
    # A sanitizer's usual exit status, 1, would pass for a refusal of bad input.
    ASAN_OPTIONS="abort_on_error=1",
    UBSAN_OPTIONS="abort_on_error=1:print_stacktrace=1",
    TSAN_OPTIONS="abort_on_error=1:halt_on_error=1",
)
if build.name.startswith("sanitize"):
    config.available_features.add("sanitized")
