"""Writes a function that a rule should fire on: its pattern, with constants and assumptions that the solver picked."""

import re
import struct

import semantics as s
from obligation import Obligation
from rule_model import Node, Rule, Widths

FLAG_WORDS = [
    "nuw",
    "nsw",
    "exact",
    "disjoint",
    "nneg",
    "samesign",
    "",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "",
    "",
    "reassoc",
]
INSTRUCTIONS = {*s.PLAIN, "fadd", "fsub", "fmul", "fdiv", "fneg", "icmp", "fcmp", "select", "freeze"}
CASTS = {"trunc", "zext", "sext", "fptrunc", "fpext", "sitofp", "uitofp", "fptosi", "fptoui"}
CLASS_WORDS = ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"]


class Instance:
    def __init__(self, rule: Rule, widths: Widths) -> None:
        self.rule, self.widths = rule, widths
        self.obligation = Obligation(rule, widths)
        self.obligation.is_real = False
        self.asked: dict[int, str] = {}
        self.values: dict[int, int] = {}
        self.lines: list[str] = []
        self.attributes: dict[int, str] = {}

    def problem(self, seed: int) -> str:
        """Even seeds ask for constants that no simpler rule would take. Later seeds ask for different ones."""
        obligation = self.obligation
        obligation.assume_condition()
        if not any(node.is_float for node in self.rule.nodes):
            source, result = (obligation.term(index, lambda _: 0) for index in (0, self.rule.result))
            obligation.assume(f"(not {s.either(source.poison, source.undefined, result.poison)})")
        for index, node in enumerate(self.rule.nodes):
            if not node.is_computed:
                continue
            term, name = obligation.term(index, lambda _: 0), f"value{index}"
            obligation.unknown(name, f"(_ BitVec {term.width})")
            obligation.assume(
                f"(= {term.value} {f'((_ to_fp {s.FORMATS[term.width]}) {name})' if node.is_float else name})"
            )
            self.asked[index] = name
            if node.kind == "constant" and node.name != "K" and term.width > 2:
                self.steer(name, term.width, node, seed + 2 * index * (seed > 1))
        return "\n".join(obligation.lines)

    def steer(self, name: str, width: int, node: Node, seed: int) -> None:
        if seed % 2 == 0:
            dull = (0, 1, -1, 1 << width - 1, (1 << width - 1) - 1) + (0x3C00, 0xBC00) * node.is_float
            self.obligation.assume(s.both(*(f"(distinct {name} {s.number(value, width)})" for value in dull)))
        if seed > 1:
            low = 1 + seed * 5 % 7
            self.obligation.assume(
                f"(bvult (bvsub {name} {s.number(low, width)}) {s.number(3 + seed * seed % 29, width)})"
            )

    def read_model(self, answer: str) -> None:
        for index, base, digits in re.findall(r"\(value(\d+) #([bx])(\w+)\)", answer):
            self.values[int(index)] = int(digits, 2 if base == "b" else 16)

    def type_of(self, index: int) -> str:
        node = self.rule.nodes[index]
        width = self.widths[node.type]
        return {16: "half", 32: "float"}[width] if node.is_float else f"i{width}"

    def name_of(self, index: int) -> str:
        node = self.rule.nodes[index]
        if not node.is_computed:
            return f"%v{index}"
        if self.type_of(index) == "float":
            return "0x" + struct.pack(">d", *struct.unpack(">f", self.values[index].to_bytes(4, "big"))).hex()
        return f"0xH{self.values[index]:04X}" if node.is_float else str(self.values[index])

    def typed(self, index: int) -> str:
        return f"{self.type_of(index)} {self.name_of(index)}"

    def instruction(self, index: int) -> str:
        node = self.rule.nodes[index]
        flags = " ".join(word for bit, word in enumerate(FLAG_WORDS) if node.flags >> bit & 1)
        operands = [self.typed(part) for part in node.operands]
        if node.name in CASTS:
            return f"{node.name} {flags} {operands[0]} to {self.type_of(index)}"
        if node.name in INSTRUCTIONS:
            rest = operands[1:] if node.name == "select" else map(self.name_of, node.operands[1:])
            return f"{node.name} {flags} {node.predicate} {', '.join([operands[0], *rest])}"
        if node.name in ("abs", "ctlz", "cttz"):
            operands, flags = [*operands, f"i1 {int(bool(flags))}"], ""
        callee = "trunc" if node.name == "ftrunc" else node.name.replace("_", ".")
        return f"call {flags} {self.type_of(index)} @llvm.{callee}({', '.join(operands)})"

    def emit(self, text: str) -> str:
        self.lines.append(f"%a{len(self.lines)} = {text}")
        return f"%a{len(self.lines) - 1}"

    def assume(self, test: str) -> None:
        self.lines.append(f"call void @llvm.assume(i1 {self.emit(test)})")

    def assume_bits(self, index: int, mask: int, bits: int) -> None:
        if mask and not self.rule.nodes[index].is_computed:
            self.assume(f"icmp eq {self.type_of(index)} {self.emit(f'and {self.typed(index)}, {mask}')}, {bits}")

    def make_query_hold(self, index: int) -> None:
        node, answer = self.rule.nodes[index], self.values[index]
        first = node.operands[0]
        subject, width = self.rule.nodes[first], self.widths[self.rule.nodes[first].type]
        if node.name == "known_zeros":
            self.assume_bits(first, answer, 0)
        elif not answer or subject.is_computed:
            return
        elif node.name == "known":
            self.assume(self.instruction(first))
        elif node.name in ("non_zero", "non_negative"):
            self.assume(f"icmp {'ne' if node.name == 'non_zero' else 'sge'} {self.typed(first)}, 0")
        elif node.name in ("power_of_two", "at_most_one_bit"):
            count = self.emit(f"call i{width} @llvm.ctpop({self.typed(first)})")
            self.assume(f"icmp eq i{width} {count}, 1")
        elif node.name == "disjoint":
            for part, mask in zip(node.operands, (5, ~5), strict=False):
                self.assume_bits(part, mask, 0)
        elif node.name == "never_wraps":
            for part, bits in zip(subject.operands, (4, 0), strict=False):
                self.assume_bits(part, -4, bits)
        elif node.name == "never_in_classes":
            words = (word for bit, word in enumerate(CLASS_WORDS) if self.values[node.operands[1]] >> bit & 1)
            self.attributes[first] = f"nofpclass({' '.join(words)})"

    def emit_pattern(self, index: int, done: set[int]) -> None:
        node = self.rule.nodes[index]
        if node.kind == "operation" and index not in done:
            done.add(index)
            for part in node.operands:
                self.emit_pattern(part, done)
            self.lines.append(f"%v{index} = {self.instruction(index)}")

    def function(self, name: str) -> str:
        self.emit_pattern(0, set())
        root = self.lines.pop()
        for index, node in enumerate(self.rule.nodes):
            if node.kind == "query":
                self.make_query_hold(index)
        variables = [index for index, node in enumerate(self.rule.pattern) if node.kind == "variable"]
        parameters = ", ".join(f"{self.type_of(i)} noundef {self.attributes.get(i, '')} %v{i}" for i in variables)
        body = "".join(f"  {line}\n" for line in [*self.lines, root, f"ret {self.typed(0)}"])
        return f'define {self.type_of(0)} @"{name}"({parameters}) {{\n{body}}}\n'
