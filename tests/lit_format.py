"""Teaches lit the project's kinds of test, so that one command runs and counts them all."""

from pathlib import Path

from lit.formats import ShTest
from lit.TestRunner import executeShTest

PYTHON_TEST = "%python -m unittest discover -s %S -p %{s:basename}"


class HoneTest(ShTest):
    """A file's RUN lines, unless it is a Python test or its folder sets `config.command`."""

    def getTestsForPath(self, suite, path, lit_config, config):
        if not path[-1].endswith(".py") or path[-1].startswith("test_"):
            yield from super().getTestsForPath(suite, path, lit_config, config)

    def execute(self, test, lit_config):
        source = Path(test.getSourcePath())
        command = PYTHON_TEST if source.suffix == ".py" else test.config.command
        return executeShTest(test, lit_config, False, [("%stem", source.stem)], [command] if command else [])
