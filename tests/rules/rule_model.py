"""The rules as the rule compiler typed them, and the widths at which to try each."""

import itertools
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

NUW, NSW, EXACT, DISJOINT, NNEG, SAMESIGN, _, NNAN, NINF, NSZ, ARCP, CONTRACT, AFN, REASSOC = (
    1 << i for i in range(14)
)
BOOLEAN, FREE, CONDITION = 253, 254, 255
WIDENING = {"zext", "sext", "fpext"}
NARROWING = {"trunc", "fptrunc"}
BIT_BLAST = "(then simplify propagate-values solve-eqs bit-blast sat)"
FLOAT_BLAST = "(then simplify propagate-values solve-eqs fpa2bv simplify bit-blast smt)"

Widths = dict[int, int]  # by type


class Node(NamedTuple):
    kind: str
    name: str
    predicate: str
    detail: int
    flags: int
    optional_flags: int
    type: int
    type_class: str
    is_computed: bool
    operands: list[int]

    @property
    def is_float(self) -> bool:
        return self.type_class == "float"


@dataclass
class Rule:
    place: str
    text: str
    pattern_count: int
    result: int
    condition: int
    nodes: list[Node]

    @property
    def pattern(self) -> list[Node]:
        return self.nodes[: self.pattern_count]

    def widths_from(self, integers: tuple[int, ...]) -> Iterator[Widths]:
        """Each assignment of widths under which the pattern is valid IR. Floats are half, and float if need be."""
        types = {node.type: node.is_float for node in self.pattern if node.type < BOOLEAN}
        floats = (16, 32) if sum(types.values()) > 1 else (16,)
        for chosen in itertools.product(*(floats if is_float else integers for is_float in types.values())):
            widths = dict(zip(types, chosen, strict=False)) | {BOOLEAN: 1, CONDITION: 1, FREE: 32}
            if all(self.is_valid(node, widths) for node in self.pattern if node.kind == "operation"):
                yield widths

    def is_valid(self, node: Node, widths: Widths) -> bool:
        width, source = widths[node.type], widths[self.nodes[node.operands[0]].type]
        if node.name in WIDENING | NARROWING:
            return width > source if node.name in WIDENING else width < source
        return width % 16 == 0 if node.name == "bswap" else width > 1 or node.name not in ("scmp", "ucmp")


def load_rules(path: Path) -> list[Rule]:
    return [Rule(*fields[:5], [Node(*node) for node in fields[5]]) for fields in json.loads(path.read_text())]


def limited(command: str, effort: int) -> str:
    return f"(set-option :rlimit {effort}){command}(set-option :rlimit 0)"


def run_solver(script: str) -> str:
    return subprocess.run(["z3", "-in"], input=script, capture_output=True, text=True, check=False).stdout
