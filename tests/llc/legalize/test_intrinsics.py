"""Each generic intrinsic on scalars is compiled, or refused by name. The calls are made from the signatures in the table."""

import re
import tempfile
import unittest
from pathlib import Path

from common import HONE, OBJECT, run

TABLE = Path(__file__).parents[3] / "src/ir/intrinsics.def"
CHOICES = [
    {"anyint": "i32", "anyfloat": "double", "anyptr": "ptr", "any": "ptr"},
    {"anyint": "i96", "anyfloat": "half", "anyptr": "ptr", "any": "ptr"},
    {"anyint": "i64", "anyfloat": "x86_fp80", "anyptr": "ptr", "any": "ptr"},
]

# What needs another platform, a runtime that hone does not serve, or a pass that runs before code generation.
REFUSED = re.compile(
    r"(amdgcn|coro|call|eh|seh|gc|hwasan|asan|instrprof|ptrauth|preserve|xray|swift|local|type|public|icall|loop|alloc|"
    r"protected|sponentry|sincospi|vscale|.*loop\.iterations|experimental\.(gc|deopt|guard|patch|stackmap)|"
    r"fptrunc\.round|reloc|.*_register)"
)


def instantiate(signature, choice):
    """The result and the parameters, each with its attributes."""
    overloads = [choice[word] for word in re.findall(r"\bany\w*", signature)]
    signature = re.sub(r"lanes\(\$\d, i1\)", "i1", re.sub(r" range\(.*?\)", "", signature))
    signature = re.sub(r"\$(\d)", lambda found: overloads[int(found[1])], signature)
    result, parameters = re.sub(r"\bany\w*", lambda found: choice[found[0]], signature).removesuffix(")").split(" (", 1)
    return re.sub(" (noundef|nonnull)", "", result), [part for part in parameters.split(", ") if part not in ("", "...")]


def caller(name, result, parameters):
    strings = ["olt"] if "fcmp" in name else ["round.dynamic"] * (parameters.count("metadata") - 1)
    strings.append("fpexcept.strict")
    arguments, declared = [], []
    for number, parameter in enumerate(parameters):
        kind = parameter.split()[0]
        if kind == "metadata":
            arguments.append(f'metadata !"{strings.pop(0) if strings else "none"}"')
        elif "immarg" in parameter or kind == "token":
            arguments.append(f"{kind} {'none' if kind == 'token' else '1.0' if kind == 'double' else 1}")
        else:
            declared.append(f"{kind} %p{number}")
            arguments.append(declared[-1])
    made = f"call {result} @llvm.{name}({', '.join(arguments)})"
    body = f"{made}\nret void" if result == "void" else f"%r = {made}\nret {result} %r"
    return f"define {result} @f({', '.join(declared)}) {{\n{body}\n}}\n"


def callers():
    found = {}
    for name, signature in re.findall(r'^INTRINSIC\(\w+, "(.*?)",\s+"(.*?)"', TABLE.read_text(), re.M):
        if not re.search(r"vector|<|ptr\d", signature) and not name.startswith("amdgcn"):
            found.update((caller(name, *instantiate(signature, choice)), name) for choice in CHOICES)
    return found


class Intrinsics(unittest.TestCase):
    def test_compiled_or_refused(self):
        compiled, wrong = set(), []
        with tempfile.TemporaryDirectory() as folder:
            for source, name in callers().items():
                flags = ["-O0", "-mtriple=x86_64-linux-gnu", "-verify-machineinstrs", *OBJECT]
                result = run([HONE, "llc", *flags, "-", "-o", Path(folder) / "out.o"], stdin=source)
                is_refused = "cannot compile" in result.err
                if result.code == 0:
                    compiled.add(name)
                elif result.code != 1 or (is_refused and not (REFUSED.match(name) and f"llvm.{name}" in result.err)):
                    wrong.append(f"{source}{result.err}")
        self.assertFalse(wrong, "\n".join(wrong))
        # Some of the calls are not valid IR, but most are.
        self.assertGreater(len(compiled), 200)
