"""hone-cc under the tools that builds put around a compiler: ccache, distcc and make's job server."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from common import HONE

HONE_CC = str(HONE.with_name("hone-cc"))
SOURCE = "int sum(int *p, int n) { int s = 0; while (n--) s += *p++; return s; }\n"


class BuildTools(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "sum.c").write_text(SOURCE)

    def call(self, *command, pass_fds=(), **variables):
        result = subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, pass_fds=pass_fds, capture_output=True, text=True
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def compile(self, *launcher, **variables):
        self.call(*launcher, HONE_CC, "-O2", "-MD", "-c", "sum.c", "-o", "sum.o", **variables)
        self.assertTrue((self.folder / "sum.d").read_text().startswith("sum.o: sum.c"))
        code = (self.folder / "sum.o").read_bytes()
        for made in ("sum.o", "sum.d"):
            (self.folder / made).unlink()
        return code

    def test_ccache_hits(self):
        cache = {"CCACHE_DIR": str(self.folder / "cache")}
        direct = self.compile()
        self.assertEqual(self.compile("ccache", **cache), direct)
        self.assertEqual(self.compile("ccache", **cache), direct)
        counts = dict(line.split("\t") for line in self.call("ccache", "--print-stats", **cache).splitlines())
        self.assertEqual(counts["cache_miss"], "1")
        self.assertEqual(int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]), 1)

    def start_distccd(self):
        """Returns its port. As root it runs as another user, who needs a compiler within reach."""
        served = self.folder / "served"
        served.mkdir()
        shutil.copy(HONE, served / "hone-cc")
        (served / "allowed").write_text(f"{served}/hone-cc\n")
        self.folder.chmod(0o755)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        flags = f"--daemon --no-detach --jobs 1 --listen 127.0.0.1 --allow 127.0.0.1 --port {port} --log-stderr"
        log = self.folder / "log"
        with log.open("w") as errors:
            server = subprocess.Popen(
                ["distccd", *flags.split(), "--log-level", "info"],
                env=os.environ | {"DISTCC_CMDLIST": str(served / "allowed"), "TMPDIR": "/tmp"},
                stderr=errors,
                start_new_session=True,
            )
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        while "listening on" not in log.read_text():
            self.assertIsNone(server.poll(), log.read_text())
            time.sleep(0.02)
        return port

    def test_distcc_gives_the_same_object(self):
        port = self.start_distccd()
        settings = {"DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_FALLBACK": "0", "DISTCC_DIR": str(self.folder)}
        self.assertEqual(self.compile("distcc", **settings), self.compile())

    def test_job_slots_are_borrowed_and_returned(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        os.set_blocking(reader, False)
        os.write(writer, b"+")
        linker = self.folder / "linker"
        linker.write_text(f"#!/bin/bash\nread -t 0 -u {reader} && echo free || echo taken\n")
        linker.chmod(0o755)
        seen = self.call(
            *[HONE_CC, "-flto", "-shared", f"--ld-path={linker}", "sum.c"],
            pass_fds=(reader, writer),
            MAKEFLAGS=f" -j2 --jobserver-auth={reader},{writer}",
        )
        self.assertEqual(seen, "taken\n" if os.cpu_count() > 1 else "free\n")
        self.assertEqual(os.read(reader, 2), b"+")
