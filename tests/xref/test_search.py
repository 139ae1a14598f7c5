"""hone xref on text: queries, the two pages, .gitignore and exit statuses, with ripgrep and git as oracles."""

import json
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

from common import HONE

SAMPLE = Path(__file__).parent / "Inputs/sum.ll"


class Search(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def run_here(self, *command, stdin=""):
        return subprocess.run(command, cwd=self.folder, input=stdin, capture_output=True, text=True, check=False)

    def xref(self, *arguments, status=0, stdin=""):
        result = self.run_here(HONE, "xref", *arguments, stdin=stdin)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status == 2 else result.stdout

    def places(self, *arguments):
        files = json.loads(self.run_here(HONE, "xref", "--json", *arguments).stdout)["files"]
        return {f"{file['path']}:{line['line']}" for file in files for line in file["lines"] or [{"line": 0}]}

    def test_queries(self):
        self.write({"a.c": "one Two\nthree.four\n", "b/c.json": "ONE-two\none_two\ncafé\n", "d.ll": "three\nfour\n"})
        for query, expected in {
            "one": "a.c:1 b/c.json:1",
            "refs:one": "a.c:1",
            "refs:(ONE OR four)": "b/c.json:1 a.c:2 d.ll:2",
            "one four": "a.c:1 a.c:2",
            "one AND NOT four": "b/c.json:1",
            "three -one": "d.ll:1",
            "(café OR three) AND two": "a.c:1 a.c:2 b/c.json:1 b/c.json:3",
            "café OR three one": "a.c:1 a.c:2 b/c.json:3",
            '"one two"': "a.c:1 b/c.json:1",
            '"three four"': "a.c:2",
            "one?two": "b/c.json:2",
            "*ree": "a.c:2 d.ll:1",
            "/t[wh]+o/": "a.c:1 b/c.json:1",
            r"/three\sfour/": "",
            "caf": "",
            "CAFÉ": "b/c.json:3",
            "one path:b": "b/c.json:1",
            "four type:ir": "d.ll:2",
            "path:*.json": "b/c.json:0",
        }.items():
            with self.subTest(query):
                self.assertEqual(self.places(query), set(expected.split()))

    def test_words_agree_with_ripgrep(self):
        chance = random.Random(1)
        pieces = ["phi", "PHI", "ph2", "%", ".", "-", "_", "x", "1", " ", "\t", "é", "…", "\n", "\n", "\r\n"]
        sizes = [*range(40), 300_000]
        self.write({f"{size % 3}/{size}.txt": "".join(chance.choices(pieces, k=size)) for size in sizes})
        for query, flags in (("phi", "-iw"), ("refs:ph2", "-w")):
            lines = self.run_here("rg", "-n", "--null", flags, query.removeprefix("refs:"), "0", "1", "2").stdout
            expected = {":".join(line.split(":")[0].split("\0")) for line in lines.split("\n") if line}
            self.assertGreater(len(expected), 100)
            self.assertEqual(self.places(query, "-j3"), expected)

    def test_file_page(self):
        text = f"  Post-Dominator\nno post\n{'a ' * 80}Post{' b' * 80}\n"
        cut = f"3 …{'a ' * 38}Post{' b' * 10}…"
        self.assertEqual(
            self.xref("refs:Post", "-", stdin=text), f"Lines Matching refs:Post\n\n1 Post-Dominator\n{cut}\n"
        )
        self.assertNotIn("…", self.xref("--all", "refs:Post", "-", stdin=text))
        self.assertIn("\033[1;31mPost\033[0m-Dom", self.xref("--color=always", "refs:Post", "-", stdin=text))

    def test_tree_page(self):
        code = "void f(void) {\n  int *phi = 0;\n  g(phi);\n}\n"
        self.write({"z.txt": "phi\n" * 11, "a/x.c": code, "a/y.ll": "%phi = phi i8\n", "a/b/ten": "phi\n" * 10})
        ten = "".join(f"{line} phi\n" for line in range(1, 11))
        self.assertEqual(
            self.xref("phi"),
            f"| ./ |\n| z.txt | {ten}[all...] |\n"
            "| a/ |\n| x.c | 2 int *phi = 0; local\n3 g(phi);\n|\n| y.ll | 1 %phi = phi i8 value\n|\n"
            f"| a/b/ |\n| ten | {ten}|\n",
        )
        self.assertIn("11 phi\n|\n", self.xref("--all", "phi"))
        self.assertEqual(self.places("defs:phi"), {"a/x.c:2", "a/y.ll:1"})

    def test_ignores_what_git_does(self):
        rules = "*.o\n!keep.o\n/top\nbuild/\na/**/deep\n**/cache/*\nb/[x-z]?\n# note\n\\#hash\nspace \n"
        names = (
            "x.o keep.o top a/top build/x a/build a/deep a/p/q/deep deep b/cache/x b/xy b/c/xy #hash space a/y.o a/mine"
        )
        self.write(dict.fromkeys(names.split(), "word") | {".gitignore": rules, "a/.gitignore": "!y.o\nmine\n"})
        self.run_here("git", "init")
        kept = self.run_here("git", "ls-files", "--others", "--exclude-per-directory=.gitignore").stdout.split()
        expected = {f"{name}:1" for name in kept if "gitignore" not in name}
        self.assertEqual(len(expected), 6)
        self.assertEqual(self.places("word"), expected)
        self.assertEqual(self.places("word", "a"), {place for place in expected if place.startswith("a/")})
        self.assertEqual(len(self.places("word", "--no-ignore")), len(names.split()))
        self.assertEqual(self.places("word", "x.o"), {"x.o:1"})

    def test_skips_binaries_and_links(self):
        self.write({"text": "word", "binary": b"word\0", "empty": ""})
        (self.folder / "circle").symlink_to(".")
        self.assertEqual(self.places("word"), {"text:1"})

    def test_input_stays_text(self):
        self.write({"a\033[2J": b'word \033]0;title\a \xff \xc2\x9b "\\\n'})
        self.assertIn('| a\\x1b[2J | 1 word \\x1b]0;title\\x07 \\xff \\xc2\\x9b "\\\n', self.xref("word"))
        (file,) = json.loads(self.xref("--json", "word"))["files"]
        self.assertEqual(file["lines"][0]["text"], 'word \033]0;title\a \ufffd \x9b "\\')

    def test_byte_order_marks_and_crlf(self):
        mark = "\ufeff"
        self.write({"a.ll": mark + "define void @f() {\r\n  ret void\r\n}\r\n", "b.ll": "define"})
        self.write({".gitignore": mark + "b.ll\r\n"})
        self.assertEqual(self.xref("--vimgrep", "/^define/"), "a.ll:1:1: define void @f() {\n")
        self.assertEqual(self.places("defs:f"), {"a.ll:1"})

    def test_statuses(self):
        self.assertEqual(self.xref("absent", SAMPLE, status=1), "")
        self.assertIn("cannot search 'missing'", self.xref("phi", SAMPLE, "missing", status=2))
        for query, message in {
            "(a": "expected ')'",
            "a)": "nothing opens",
            "a OR": "expected something",
            '"a': "not closed",
            "/a[/": "bad regular expression",
            "(" * 5000: "too many parts",
            "match:frob(x)": "no instruction or intrinsic",
            "match:add.exact(x, y)": "no flag or predicate",
            "match:" + "~" * 5000: "too deep",
        }.items():
            with self.subTest(query[:20]):
                self.assertIn(message, self.xref(query, SAMPLE, status=2))
