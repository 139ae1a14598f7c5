"""One rule at one choice of widths, as an SMT-LIB problem that is unsatisfiable exactly if the rule is right.

The result must refine the pattern: be the same where the pattern is neither poison nor undefined.

Undef needs no quantifier. Each use of a variable in the result gets a value of its own, as each use of an undef does,
and the pattern must be able to match that by giving each of its own uses one of those values.
"""

import itertools
import struct
from collections import Counter, defaultdict
from collections.abc import Callable

import semantics as s
from rule_model import ARCP, NSZ, REASSOC, Node, Rule, Widths
from semantics import Term, both, either

MOST_UNDEF_CHOICES = 81
FLAGLESS = {"and", "xor", "sext", "urem", "srem"}

Chooser = Callable[[int], int]  # which value a use of a variable gets


def in_turn(picks: tuple[int, ...]) -> Chooser:
    remaining = iter(picks)
    return lambda _: next(remaining)


class Obligation:
    def __init__(self, rule: Rule, widths: Widths) -> None:
        self.rule, self.widths = rule, widths
        self.lines: list[str] = []
        self.names: dict[str, str] = {}
        self.is_real = any(node.flags & (REASSOC | ARCP) for node in rule.pattern)
        self.copies = Counter(self.uses(rule.result))
        self.reused = self.reused_nodes(rule.result)

    def uses(self, index: int) -> list[int]:
        node = self.rule.nodes[index]
        if node.is_computed:
            return []
        return [index] if node.kind == "variable" else [use for part in node.operands for use in self.uses(part)]

    def reused_nodes(self, index: int) -> set[int]:
        node = self.rule.nodes[index]
        if node.is_computed:
            return set()
        return {index}.union(*map(self.reused_nodes, node.operands)) & set(range(self.rule.pattern_count))

    # ---- Declarations ----

    def sort(self, node: Node) -> str:
        width = self.widths[node.type]
        if node.is_float:
            return "Real" if self.is_real else f"(_ FloatingPoint {s.FORMATS[width]})"
        return f"(_ BitVec {width})"

    def unknown(self, name: str, sort: str = "Bool") -> str:
        if name not in self.names:
            self.names[name] = name
            self.lines.append(f"(declare-const {name} {sort})")
        return name

    def named(self, text: str, sort: str = "Bool") -> str:
        if text.startswith("(") and text not in self.names:
            self.names[text] = f"t{len(self.names)}"
            self.lines.append(f"(define-fun {self.names[text]} () {sort} {text})")
        return self.names.get(text, text)

    def assume(self, truth: str) -> None:
        self.lines.append(f"(assert {truth})")

    def flags_of(self, index: int) -> s.HasFlag:
        node = self.rule.nodes[index]

        def has(flag: int) -> str:
            if node.flags & flag or not node.optional_flags & flag:
                return "true" if node.flags & flag else "false"
            if index < self.rule.pattern_count:
                return self.unknown(f"flag{index}_{flag}")
            marked = [i for i, other in enumerate(self.rule.pattern) if other.optional_flags & flag]
            return both(*(self.flags_of(i)(flag) for i in marked))

        return has

    # ---- Terms ----

    def leaf(self, index: int, choose: Chooser) -> Term:
        node = self.rule.nodes[index]
        width = self.widths[node.type]
        if node.kind in ("integer", "sign_mask"):
            return Term(s.number(node.detail if node.kind == "integer" else 1 << width - 1, width), width)
        if node.kind == "real" and self.is_real:
            (real,) = struct.unpack("<e", struct.pack("<h", node.detail))
            return Term(f"{real:f}" if real >= 0 else f"(- {-real:f})", width)
        if node.kind == "real":
            return Term(f"((_ to_fp {s.FORMATS[width]}) RNE ((_ to_fp 5 11) {s.number(node.detail, 16)}))", width)
        name = f"v{index}_{0 if node.is_computed else choose(index)}"
        poison = "false" if node.is_computed else self.unknown(f"poison{index}")
        sign = self.unknown(f"{name}_sign") if node.is_float else "false"
        return Term(self.unknown(name, self.sort(node)), width, poison, sign=sign)

    def select(self, operands: list[Term]) -> Term:
        condition, a, b = operands
        value, poison, sign, free = (
            first if first == second else f"(ite (= {condition.value} #b1) {first} {second})"
            for first, second in zip(*((t.value, t.poison, t.sign, t.has_free_sign) for t in (a, b)), strict=False)
        )
        return Term(value, a.width, either(condition.poison, poison), sign=sign, has_free_sign=free)

    def over_reals(self, index: int, operands: list[Term]) -> Term:
        node, values = self.rule.nodes[index], [operand.value for operand in operands]
        if node.name == "sqrt":
            root = self.unknown(f"root_of_{self.named(f'(+ {values[0]} 0.0)', 'Real')}", "Real")
            self.assume(f"(=> (>= {values[0]} 0.0) (and (>= {root} 0.0) (= (* {root} {root}) {values[0]})))")
            return Term(root, 16, f"(< {values[0]} 0.0)")
        return Term(s.real_operation(node.name, values), 16, f"(= {values[1]} 0.0)" if node.name == "fdiv" else "false")

    def operation(self, index: int, operands: list[Term]) -> Term:
        node = self.rule.nodes[index]
        width, has = self.widths[node.type], self.flags_of(index)
        is_made = index >= self.rule.pattern_count
        floats = [term.value for term, i in zip(operands, node.operands, strict=False) if self.rule.nodes[i].is_float]
        if node.name == "freeze":
            arbitrary = self.unknown(f"frozen{index}", self.sort(node))
            return operands[0]._replace(
                value=f"(ite {operands[0].poison} {arbitrary} {operands[0].value})", poison="false"
            )
        if node.name == "select":
            term, floats, passed = self.select(operands), [], "false"
        else:
            passed = either(*(operand.poison for operand in operands))
            if not floats and not node.is_float:
                term = s.integer_operation(node.name, node.predicate, has, operands, width)
            elif self.is_real:
                term = self.over_reals(index, operands)
            else:
                term = s.float_value(node.name, node.predicate, has, operands, width, self.unknown(f"nan{index}"))
        if not self.is_real:
            passed = either(passed, s.excluded_by_flags(has, floats + [term.value] * node.is_float))
            if node.is_float and is_made and not node.is_computed:
                term = term._replace(value=s.with_free_zero(has, term.value, self.unknown(f"zero{index}")))
            elif node.is_float and not is_made and index not in self.reused and self.rule.result in self.made_nodes():
                # The pattern's own choice of a zero's sign may follow the result's.
                follows = both(self.unknown(f"zero{self.rule.result}"), self.flags_of(self.rule.result)(NSZ))
                term = term._replace(value=s.with_free_zero(has, term.value, follows))
        if index in self.reused and node.name not in FLAGLESS and (node.name != "select" or node.is_float):
            passed = either(passed, self.unknown(f"poisoned_by_other_flags{index}"))
        if node.is_computed:
            return term._replace(poison=either(passed, term.poison, term.undefined), undefined="false")
        undefined = either(term.undefined, *(operand.undefined for operand in operands))
        return term._replace(poison=either(passed, term.poison), undefined=undefined)

    def term(self, index: int, choose: Chooser) -> Term:
        node = self.rule.nodes[index]
        if node.kind == "query":
            return self.query(index)
        if node.kind != "operation":
            return self.leaf(index, choose)
        operands = [self.term(part, choose) for part in node.operands]
        for part, operand in zip(node.operands, operands, strict=False):
            if self.rule.nodes[part].is_computed and index in self.made_nodes():
                self.assume(f"(not {operand.poison})")  # or the optimizer gives up
        term = self.operation(index, operands)
        return term._replace(
            value=self.named(term.value, self.sort(node)),
            poison=self.named(term.poison),
            undefined=self.named(term.undefined),
        )

    def made_nodes(self) -> list[int]:
        return [i for i in range(self.rule.pattern_count, self.rule.result + 1) if not self.rule.nodes[i].is_computed]

    # ---- Queries. An analysis may answer no at any time, but what it promises holds unless the value is poison. ----

    def promise(self, index: int, answer: str, choose: Chooser) -> str:
        node = self.rule.nodes[index]
        terms = [self.term(part, choose) for part in node.operands]
        x, width, poison = terms[0].value, terms[0].width, either(*(term.poison for term in terms))
        zero, is_yes = s.number(0, width), f"(= {answer} #b1)"
        if node.name == "known_zeros":
            return either(poison, f"(= (bvand {answer} {x}) {zero})")
        if node.name == "never_wraps":
            inputs = [self.term(part, choose).poison for part in self.rule.nodes[node.operands[0]].operands]
            return f"(=> {is_yes} {either(*inputs, f'(not {poison})')})"
        if node.name == "never_poison":
            return f"(=> {is_yes} (not {poison}))"
        if node.name == "never_undef":
            return f"(=> {is_yes} (= {x} {self.term(node.operands[0], lambda _: 0).value}))"
        has_one_bit_at_most = f"(= (bvand {x} (bvsub {x} {s.number(1, width)})) {zero})"
        claims = {
            "non_zero": lambda: f"(distinct {x} {zero})",
            "non_negative": lambda: f"(bvsge {x} {zero})",
            "at_most_one_bit": lambda: has_one_bit_at_most,
            "power_of_two": lambda: both(has_one_bit_at_most, f"(distinct {x} {zero})"),
            "disjoint": lambda: f"(= (bvand {x} {terms[1].value}) {zero})",
            "known": lambda: f"(= {x} #b1)",
            "never_in_classes": lambda: "true" if self.is_real else f"(not {s.in_classes(x, terms[1].value)})",
        }
        return f"(=> {is_yes} {either(poison, claims[node.name]())})"

    def query(self, index: int) -> Term:
        node = self.rule.nodes[index]
        width = self.widths[node.type]
        if node.name == "width":
            answer = self.widths[self.rule.nodes[node.operands[0]].type]
            return Term(s.number(answer, width), width, "true" if answer >> width else "false")
        if node.name in ("defined", "same"):
            terms = [self.term(part, lambda _: 0) for part in node.operands]
            is_equal = f"(= {terms[0].value} {terms[-1].value})"
            return Term(s.as_bit(both(is_equal, *(f"(not {term.poison})" for term in terms))), 1)
        name = f"answer{index}"
        if name not in self.names:
            self.unknown(name, self.sort(node))
            repeated = [variable for variable, count in self.copies.items() if count > 1]
            for chosen in itertools.product(*(range(self.copies[variable]) for variable in repeated)):
                if node.name not in ("one_use", "is_constant", "is_good_narrowing"):
                    picks = defaultdict(int, zip(repeated, chosen, strict=False))
                    self.assume(self.promise(index, name, picks.__getitem__))
        return Term(name, width)

    # ---- The problem ----

    def assume_condition(self) -> None:
        if self.rule.condition:
            condition = self.term(self.rule.condition, lambda _: 0)
            self.assume(both(f"(not {condition.poison})", f"(= {condition.value} #b1)"))

    def refines(self, result: Term, source: Term) -> str:
        is_same = f"(= {result.value} {source.value})"
        if self.rule.nodes[0].is_float and not self.is_real:
            same_nan = either(
                f"(not (fp.isNaN {source.value}))", source.has_free_sign, f"(= {result.sign} {source.sign})"
            )
            zeros = both(self.flags_of(0)(NSZ), f"(fp.isZero {result.value})", f"(fp.isZero {source.value})")
            is_same = either(both(is_same, same_nan), zeros)
        is_right = either(source.poison, both(f"(not {result.poison})", is_same))
        return either(source.undefined, both(f"(not {result.undefined})", is_right))

    def counterexample(self) -> str:
        self.assume_condition()
        counters = {variable: itertools.count() for variable in self.copies}
        result = self.term(self.rule.result, lambda variable: next(counters[variable]))
        if self.rule.nodes[self.rule.result].is_computed:
            self.assume(f"(not {result.poison})")
        choices = itertools.product(*(range(max(self.copies[variable], 1)) for variable in self.uses(0)))
        for chosen in itertools.islice(choices, MOST_UNDEF_CHOICES):
            source = self.term(0, in_turn(chosen))
            self.assume(f"(not {self.refines(result, source)})")
        return "\n".join(self.lines)
