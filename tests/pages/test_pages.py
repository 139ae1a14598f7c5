"""The pages of hone view and hone xref --html, used with mouse and keys in headless Chromium."""

import tempfile
import unittest
from pathlib import Path

from browser import Browser

from common import HONE, must, run

SAMPLE = Path(__file__).parents[1] / "xref/Inputs/sum.ll"
MARKUP = "</script><img src=x onerror=alert(1)><!--"

COUNTER = """
define internal i32 @twice(i32 %x) {
  %1 = shl i32 %x, 1
  ret i32 %1
}
define i32 @count(i32 %n) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop
loop:
  %0 = load i32, ptr %slot
  %next = add i32 %0, 1
  store i32 %next, ptr %slot
  %1 = icmp ult i32 %next, %n
  br i1 %1, label %loop, label %exit
exit:
  %result = call i32 @twice(i32 %next)
  ret i32 %result
}
"""


def chain(name, length):
    blocks = "".join(f"b{i}:\n  call void @{name}()\n  br label %b{i + 1}\n" for i in range(length))
    return f"define void @{name}() {{\n{blocks}b{length}:\n  ret void\n}}\n"


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page = self.folder / "report.html"
        self.browser.errors.clear()
        self.browser.requests.clear()

    def tearDown(self):
        self.assertEqual(self.browser.errors, [])
        self.assertEqual(
            [url for url in self.browser.requests if not url.startswith((self.folder.as_uri(), "data:"))], []
        )

    def view(self, module, *flags, fragment=""):
        result = must([HONE, "view", "-", "-o", self.page, *flags], stdin=module)
        self.browser.open(self.page, fragment)
        return result.err

    def assert_texts(self, selector, *expected):
        self.assertEqual([" ".join(text.split()) for text in self.browser.texts(selector)], list(expected))

    def test_steps_and_diffs(self):
        browser = self.browser
        self.view(COUNTER, "-passes=dce,mem2reg,inline,globaldce", "--ir-only")
        self.assert_texts(".step b", "input", "deleted")
        browser.press("]")
        self.assert_texts(".step b", "input", "mem2reg", "inline")
        browser.press("j")
        self.assertEqual(len(browser.texts(".row.added")), 2)
        self.assert_texts(".row.removed .changed", "%v0")
        # The comparison was %1 and would now be %0, but a new number is no change.
        self.assertNotIn("icmp", "".join(browser.texts(".row.added, .row.removed")))
        browser.click("[data-mode]", "Result")
        self.assert_texts(".row.removed")
        browser.click(".step", "inline")
        self.assertIn("twice", browser.texts("#remarks")[0])
        browser.press("d")
        self.assertEqual(len(browser.texts(".fold")), 1)
        browser.click(".fold")
        self.assert_texts(".fold")

        browser.open(self.page, browser.evaluate("location.hash"))
        self.assert_texts("#step-name", "inline")
        browser.press("a", "k", "k")
        self.assert_texts("#step-name", "dce")
        self.assertIn("no change", browser.texts("#step-facts")[0])

    def test_marks_and_graphs(self):
        browser = self.browser
        self.view(SAMPLE.read_text(), "-passes=verify", "--ir-only", "--function", "sum")
        browser.click("[data-name='%retval.ph2']")
        self.assert_texts(".row .definition", "%retval.ph2")
        self.assert_texts(".row:has(.use) .gutter", "10")
        self.assertLessEqual({"%pair", "%total", "entry"}, set(browser.texts(".row .input")))
        self.assert_texts(".node.input text", "entry")
        browser.press("u")
        self.assert_texts(".row.current .gutter", "10")
        browser.press("Escape")
        self.assert_texts(".row .use")

        self.assert_texts("#loops button", "loop depth 1, 1 block")
        self.assertEqual(len(browser.texts(".edge.back")), 1)
        browser.click(".node text", "the end")
        self.assertIn('"the end":', browser.texts(".row.current")[0])
        edges = "graph.edges.map(({ends}) => ends.join('>')).sort().join(' ')"
        for key, expected in (("1", "0>1 1>1 1>2"), ("2", "0>1 1>2"), ("3", "1>0 2>1")):
            browser.press(key)
            self.assertEqual(browser.evaluate(edges), expected)

    def test_machine_code(self):
        browser = self.browser
        self.view(SAMPLE.read_text(), "-O1", "--function", "sum")
        self.assert_texts("#steps h3", "machine IR", "assembly")
        browser.press("End")
        self.assertRegex("".join(browser.texts(".row")), r"(callq?|jmp)\s+@log")
        browser.click("#steps h3 + a")
        browser.click(".row [data-name^='%']")
        self.assertEqual(len(browser.texts(".row .definition")), 1)
        self.assertTrue(browser.texts(".row .use"))

    def test_target_without_a_back_end(self):
        self.assertIn("stop short of machine code", self.view('target triple = "avr"' + COUNTER))
        self.assert_texts("#steps h3")

    def test_theme_and_help(self):
        self.view(COUNTER, "-passes=verify", "--ir-only")
        colour = "getComputedStyle(document.body).backgroundColor"
        before = self.browser.evaluate(colour)
        self.browser.press("t")
        self.assertNotEqual(self.browser.evaluate(colour), before)
        self.browser.press("?")
        self.assert_texts("dialog h2", "Keys")
        self.browser.press("Escape")
        self.assert_texts("dialog")

    def test_large_input(self):
        module = chain("huge", 3000) + chain("long", 200)
        self.assertIn(
            "1 of 2 functions; see any other with --function", self.view(module, "-passes=verify", "--ir-only")
        )
        self.assertLess(self.page.stat().st_size, 150_000)
        self.browser.click("#fit")
        self.browser.click(".node.stub")
        self.assert_texts("#parts :checked", "Part 2 of 4")
        self.browser.click("#omitted")
        self.assertIn("huge", self.browser.texts("dialog")[0])
        self.assertIn("did you mean 'long'", run([HONE, "view", "-", "--function", "lung"], stdin=module).err)

    def test_names_stay_text(self):
        self.view(f'define void @"{MARKUP}\\FF"() {{\n"{MARKUP}":\n  ret void\n}}\n', "-passes=verify", "--ir-only")
        self.assert_texts("#functions option", f"@{MARKUP}\ufffd")
        (self.folder / "<img src=x>.ll").write_text(f"word {MARKUP}")
        self.search("word type:ir")
        self.assert_texts(".row", f"1 word {MARKUP}")
        self.assert_texts(".file-name", "<img src=x>.ll")

    def search(self, query):
        must([HONE, "xref", query, self.folder, "--html", self.folder / "site"])
        self.browser.open(self.folder / "site/index.html")

    def test_cross_references(self):
        browser = self.browser
        (self.folder / "a.ll").write_text(SAMPLE.read_text())
        (self.folder / "b.c").write_text("int calls;\nvoid log(int value)\n{\n    calls++;\n}\n")
        self.search("refs:log")
        self.assert_texts("#summary", "5 lines in 2 files")
        browser.press("j", "j")
        self.assert_texts(".row.current .gutter", "20")

        # The %i of the other function is another value.
        browser.click("[data-name='%i']")
        self.assert_texts("#references .gutter", "12", "14", "16")
        browser.press("u")
        self.assert_texts(".row.current .gutter", "14")

        browser.click("[data-name='@log']")
        self.assert_texts("#references .gutter", "b.c:2", "4", "20", "29")
        browser.press("g")
        self.assert_texts(".row.current", "2 void log(int value)")
        browser.click("#results .hit", "declare")
        self.assert_texts("#path", str(self.folder / "a.ll"))
