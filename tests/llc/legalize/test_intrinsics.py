"""Each generic intrinsic on scalars is compiled, or refused by name. The calls are made from the table's signatures."""

import re
import unittest
from pathlib import Path

from common import HONE, run

TABLE = Path(__file__).parents[3] / "src/ir/intrinsics.def"
CHOICES = [
    {"anyint": "i32", "anyfloat": "double", "anyptr": "ptr", "any": "ptr"},
    {"anyint": "i96", "anyfloat": "half", "anyptr": "ptr", "any": "ptr"},
    {"anyint": "i64", "anyfloat": "x86_fp80", "anyptr": "ptr", "any": "ptr"},
]

# These need another platform, a runtime that hone does not serve, or a pass that runs before code generation.
REFUSED = re.compile(
    r"(coro|eh\.(sjlj\.(callsite|functioncontext|lsda|setup)|return\.i32|recoverfp)|seh|hwasan|asan|instrprof|ptrauth|"
    r"preserve\.union|xray|swift|type\.checked|loop|alloc|protected|sponentry|sincospi|vscale|.*\.loop\.iterations)"
)

# A valid call of these takes more than a signature can tell.
LEFT_OUT = re.compile(
    r"(amdgcn|gc|local[er]|lifetime|preserve\.(array|struct)|dbg|va_start|ptrmask|stackprotector|threadlocal|init\.|"
    r"(public\.)?type\.test|reloc|"
    r"callbr|get\.dynamic|fptrunc\.round|.*(_register|\.atomic|\.fpext|\.fptrunc|\.scope\.decl|\.gc\.|vector))"
)


def instantiate(signature, choice):
    """The result and the parameters, each with its attributes."""
    overloads = [choice[word] for word in re.findall(r"\bany\w*", signature)]
    signature = re.sub(r"lanes\(\$\d, i1\)", "i1", re.sub(r" range\(.*?\)", "", signature))
    signature = re.sub(r"\$(\d)", lambda found: overloads[int(found[1])], signature)
    result, parameters = re.sub(r"\bany\w*", lambda found: choice[found[0]], signature).removesuffix(")").split(" (", 1)
    return re.sub(" (noundef|nonnull)", "", result), [part for part in parameters.split(", ") if part]


def caller(number, name, result, parameters):
    strings = ["olt"] if "fcmp" in name else ["round.dynamic"] * (parameters.count("metadata") - 1)
    strings.append("fpexcept.strict")
    arguments, declared = [], []
    for index, parameter in enumerate(parameters):
        kind = parameter.split()[0]
        if kind == "metadata":
            arguments.append(f'metadata !"{strings.pop(0) if strings else "none"}"')
        elif "immarg" in parameter:
            arguments.append(f"{kind} {'1.0' if kind == 'double' else 1}")
        else:
            declared.append(f"{kind} %p{index}")
            arguments.append(declared[-1])
    made = f"call {result} @llvm.{name}({', '.join(arguments)})"
    body = f"{made}\nret void" if result == "void" else f"%r = {made}\nret {result} %r"
    return f"define {result} @f{number}({', '.join(declared)}) {{\n{body}\n}}\n"


def callers():
    """For each intrinsic, a function that calls it at each choice of types."""
    found = {}
    for name, signature in re.findall(r'^INTRINSIC\(\w+, "(.*?)",\s+"(.*?)"', TABLE.read_text(), re.M):
        if not re.search(r"vector|token|<|\.\.\.", signature) and not LEFT_OUT.match(name):
            found[name] = "".join(
                caller(f"{len(found)}.{i}", name, *instantiate(signature, choice)) for i, choice in enumerate(CHOICES)
            )
    return found


def compile_text(source, level):
    flags = [level, "-mtriple=x86_64-linux-gnu", "-verify-machineinstrs", "-filetype=null"]
    return run([HONE, "llc", *flags, "-"], stdin=source)


class Intrinsics(unittest.TestCase):
    def test_compiled(self):
        sources = [source for name, source in callers().items() if not REFUSED.match(name)]
        self.assertGreater(len(sources), 200)
        for level in ("-O0", "-O2"):
            result = compile_text("".join(sources), level)
            self.assertEqual((result.code, result.err), (0, ""))

    def test_refused(self):
        for name, source in callers().items():
            if REFUSED.match(name):
                result = compile_text(source, "-O0")
                self.assertEqual(result.code, 1, name)
                self.assertIn(f"cannot compile the intrinsic llvm.{name}", result.err)
