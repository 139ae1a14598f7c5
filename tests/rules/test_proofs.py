"""Proves every rewrite rule with z3, from the rule compiler's own output. Proofs are cached in the build folder."""

import hashlib
import subprocess
import tempfile
import unittest
from pathlib import Path

from obligation import Obligation
from rule_model import BIT_BLAST, FLOAT_BLAST, Rule, limited, load_rules, run_solver

from common import HONE

BUILD = Path(HONE).parent
HERE = Path(__file__).parent
SMALL_WIDTHS = (1, 2, 3, 4, 8)
FEW_WIDTHS = (1, 2, 4, 8)  # for rules over three types or more
LARGE_WIDTHS = (32, 64)
REQUIRED_EFFORT, OPTIONAL_EFFORT = 20_000_000, 8_000  # in z3's own units, which do not depend on the machine
BATCH = 20
EXPANDING_PRODUCTS = BIT_BLAST.replace("bit-blast", "(using-params simplify :som true :bv-sort-ac true) bit-blast")


def problems_for(rule):
    """(widths, whether the solver has to finish) for each problem."""
    types = len({node.type for node in rule.pattern if node.type < rule.pattern_count})
    small = list(rule.widths_from(SMALL_WIDTHS if types < 3 else FEW_WIDTHS)) or list(rule.widths_from((1, 4, 16, 32)))
    large = list(rule.widths_from(LARGE_WIDTHS)) or list(rule.widths_from((8, *LARGE_WIDTHS)))
    return [(widths, True) for widths in small] + [(widths, False) for widths in large[:2] if widths not in small]


def script_for(rule: Rule, widths, is_required, then=""):
    obligation = Obligation(rule, widths)
    problem = obligation.counterexample()
    tactic = "qfnra" if obligation.is_real else FLOAT_BLAST if any(node.is_float for node in rule.nodes) else BIT_BLAST
    is_tiny = max(widths[node.type] for node in rule.pattern) < 8
    check = "(check-sat)" if is_tiny and tactic == BIT_BLAST else f"(check-sat-using {tactic})"
    if not is_tiny and is_required and any(node.name == "mul" for node in rule.nodes):
        check = f"(check-sat-using {EXPANDING_PRODUCTS})"
    effort = REQUIRED_EFFORT if is_required else OPTIONAL_EFFORT
    return f"(push)\n{problem}\n{limited(check, effort)}{then}(pop)\n"


def find_failures(rules):
    """What is wrong, by the index of the rule."""
    problems = [(index, *problem) for index, rule in enumerate(rules) for problem in problems_for(rule)]
    answers = run_solver("".join(script_for(rules[index], *problem) for index, *problem in problems)).splitlines()
    assert len(answers) == len(problems), [answer for answer in answers if "error" in answer][:3]
    failures = {index: "no width fits it" for index, rule in enumerate(rules) if not problems_for(rule)}
    for (index, widths, is_required), answer in zip(problems, answers, strict=False):
        if index not in failures and answer != "unsat" and (is_required or answer == "sat"):
            failures[index] = describe_failure(rules[index], widths) if answer == "sat" else "the solver gave up"
    return failures


def describe_failure(rule, widths):
    obligation = Obligation(rule, widths)
    obligation.counterexample()
    names = " ".join(
        name for name in obligation.names if name.startswith(("v", "poison", "flag")) and "sign" not in name
    )
    model = " ".join(run_solver(script_for(rule, widths, True, f"(get-value ({names}))")).split()[1:])
    for index, node in reversed(list(enumerate(rule.pattern))):
        model = model.replace(f"(v{index}_", f"({node.name}_").replace(f"poison{index} ", f"{node.name}_is_poison ")
    return f"wrong for {model}"


class Proofs(unittest.TestCase):
    def test_every_rule_refines_its_pattern(self):
        prover = hashlib.sha256(b"".join((HERE / name).read_bytes() for name in ("obligation.py", "semantics.py")))
        cache = BUILD / f"proved-rules-{prover.hexdigest()[:16]}"
        proved = set(cache.read_text().split()) if cache.exists() else set()
        rules = {
            hashlib.sha256(repr((rule.result, rule.condition, rule.nodes)).encode()).hexdigest()[:20]: rule
            for rule in load_rules(BUILD / "generated/opt/simplify/rules.json")
        }
        pending = [key for key in rules if key not in proved]
        report = {}
        for start in range(0, len(pending), BATCH):
            batch = pending[start : start + BATCH]
            failures = find_failures([rules[key] for key in batch])
            with cache.open("a") as file:
                file.writelines(f"{key}\n" for index, key in enumerate(batch) if index not in failures)
            for index, failure in failures.items():
                rule = rules[batch[index]]
                report.setdefault(rule.place, f"{rule.place}: {rule.text}\n    {failure}")
        self.assertFalse(report, "\n" + "\n".join(report.values()))

    def test_wrong_rules_are_refuted(self):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder) / "wrong.json"
            prelude = HERE.parent.parent / "src/opt/simplify/rules/prelude.defs"
            subprocess.run([BUILD / "tools/rules/rules", output, prelude, HERE / "Inputs/wrong.rules"], check=True)
            rules = load_rules(output)
        failures = find_failures(rules)
        for index, rule in enumerate(rules):
            self.assertIn("wrong for", failures.get(index, ""), rule.text)
