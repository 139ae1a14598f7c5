"""Every rule must fire, on a function made from the rule itself or in a test under tests/opt/simplify.

A rule that never does is spelled in a form that is not canonical, or is hidden by another. What the rules make of the
generated functions is validated too, which checks the matcher and the rule compiler against the interpreter.
"""

import random
import re
import subprocess
import unittest
from collections import defaultdict
from pathlib import Path

from instances import Instance
from rule_model import BIT_BLAST, FLOAT_BLAST, limited, load_rules, run_solver

from common import HONE

WIDTHS = [(8, 16), (4, 8), (4, 8, 16), (8, 4, 16), (8, 4), (128,)]  # the analyses decide much of the rest sooner
EFFORT = 1_000_000
ROUNDS = 2 * len(WIDTHS)
HAND_WRITTEN = Path(__file__).parent.parent / "opt/simplify"


def optimize(module, *flags):
    """The places of the rules that fired."""
    fired = set()
    for name in ("instcombine", "instsimplify"):
        command = [HONE, "opt", f"-passes={name}", f"-pass-remarks={name}", f"-pass-remarks-missed={name}", *flags]
        result = subprocess.run(
            [*command, "-disable-output", "-"], input=module, capture_output=True, text=True, check=False
        )
        complaints = [line for line in result.stderr.splitlines() if " applied " not in line]
        assert result.returncode == 0 and "out of fuel" not in result.stderr, "\n".join(complaints[:20])
        fired.update(re.findall(r"applied (\S+)", result.stderr))
    return fired


def functions_for(rules, seed):
    instances = []
    for rule in rules:
        choices = list(rule.widths_from(WIDTHS[seed // 2])) or list(rule.widths_from((4, 8, 16, 32)))
        instances.append(Instance(rule, random.Random(f"{seed} {rule.text}").choice(choices)))
    script = ""
    for instance in instances:
        tactic = FLOAT_BLAST if any(node.is_float for node in instance.rule.nodes) else BIT_BLAST
        script += f"(push)\n{instance.problem(seed)}\n{limited(f'(check-sat-using {tactic})', EFFORT)}"
        script += f'(get-value (true {" ".join(instance.asked.values())}))(pop)(echo "@")\n'
    functions = []
    for instance, answer in zip(instances, run_solver(script).split("@"), strict=False):
        if answer.split()[0] == "sat":
            instance.read_model(answer)
            functions.append(instance.function(f"{instance.rule.place}/{len(functions)}"))
    return "".join(functions)


class Firing(unittest.TestCase):
    def test_every_rule_fires(self):
        unfired = defaultdict(list)
        for rule in load_rules(Path(HONE).parent / "generated/opt/simplify/rules.json"):
            unfired[rule.place].append(rule)
        fired = set().union(*(optimize(path.read_text()) for path in sorted(HAND_WRITTEN.glob("*.ll"))))
        for seed in range(ROUNDS):
            rules = [forms[seed * 7 // 2 % len(forms)] for place, forms in unfired.items() if place not in fired]
            fired |= optimize(functions_for(rules, seed), "--validate")
        self.assertFalse([f"{place}: {forms[0].text}" for place, forms in unfired.items() if place not in fired])
