"""Checks that a module is valid, and that each edit which its comments describe breaks it in the way they say.

    ; BREAK old => new ==> message     hone refuses the module with that message
    ; DROP old => new ==> message      hone warns with that message, and drops the debug info

An edit applies to the nearest line of code above it, and `\\n` in it is a line break. LLVM must agree each time.
"""

import re
import subprocess
import sys
from pathlib import Path

EDIT = re.compile(r"\s*; (BREAK|DROP) (.*?) =>(.*) ==> (.*)")


def verdict(command, lines):
    result = subprocess.run([*command, "-disable-output", "-"], input="\n".join(lines), capture_output=True, text=True)
    if result.returncode == 0:
        return ("DROP" if result.stderr else "valid"), result.stderr
    # LLVM aborts on a broken module that has debug info.
    is_refusal = result.returncode == 1 or (command == ["opt"] and "Broken module" in result.stderr)
    return ("BREAK" if is_refusal else f"exit {result.returncode}"), result.stderr


def faults(lines, wanted, message):
    found, said = verdict(["hone", "opt"], lines)
    if found != wanted or message not in said:
        yield f"hone: {found}: {said.strip()}"
    found, said = verdict(["opt"], lines)
    if found != wanted:
        yield f"LLVM: {found}: {said.strip()[:300]}"


def cases(lines):
    yield 1, lines, "valid", ""
    for number, line in enumerate(lines):
        if edit := EDIT.fullmatch(line):
            wanted, old, new, message = edit.groups()
            code = max(above for above in range(number) if not lines[above].lstrip().startswith(";"))
            assert old in lines[code], f"line {number + 1}: there is no '{old}' to replace"
            broken = lines[code].replace(old, new.strip().replace("\\n", "\n"), 1)
            yield number + 1, [*lines[:code], broken, *lines[code + 1 :]], wanted, message


def main():
    path = Path(sys.argv[1])
    found = [
        f"{path.name}:{number}: {fault}"
        for number, *case in cases(path.read_text().splitlines())
        for fault in faults(*case)
    ]
    sys.exit("\n".join(found) or None)


main()
