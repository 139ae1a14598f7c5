"""LLVM's operations in SMT-LIB: for each, its value, when that is poison, and when it is undefined behaviour."""

from collections.abc import Callable
from typing import NamedTuple

from rule_model import DISJOINT, EXACT, NINF, NNAN, NNEG, NSW, NSZ, NUW, SAMESIGN

FORMATS = {16: "5 11", 32: "8 24"}
ROUNDINGS = {"floor": "RTN", "ceil": "RTP", "ftrunc": "RTZ", "round": "RNA"} | dict.fromkeys(
    ("rint", "nearbyint", "roundeven"), "RNE"
)
PLAIN = {"and": "bvand", "or": "bvor", "xor": "bvxor", "lshr": "bvlshr", "ashr": "bvashr", "shl": "bvshl"} | {
    name: f"bv{name}" for name in ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem")
}

HasFlag = Callable[[int], str]


class Term(NamedTuple):
    value: str
    width: int
    poison: str = "false"
    undefined: str = "false"
    sign: str = "false"  # of a NaN, which SMT-LIB leaves out
    has_free_sign: str = "false"  # that sign is the machine's choice
    unsigned: str = ""  # a value with the same magnitude, if a simpler one is known


def either(*parts: str) -> str:
    kept = [part for part in parts if part != "false"]
    return "false" if not kept else kept[0] if len(kept) == 1 else f"(or {' '.join(kept)})"


def both(*parts: str) -> str:
    kept = [part for part in parts if part != "true"]
    return (
        "false" if "false" in kept else "true" if not kept else kept[0] if len(kept) == 1 else f"(and {' '.join(kept)})"
    )


def number(value: int, width: int) -> str:
    return f"(_ bv{value % (1 << width)} {width})"


def as_bit(truth: str) -> str:
    return f"(ite {truth} #b1 #b0)"


def bit(value: str, index: int) -> str:
    return f"(= ((_ extract {index} {index}) {value}) #b1)"


def resized(value: str, width: int, to: int, is_signed: bool = False) -> str:
    if to <= width:
        return f"((_ extract {to - 1} 0) {value})"
    return f"((_ {'sign' if is_signed else 'zero'}_extend {to - width}) {value})"


def compare(predicate: str, a: str, b: str) -> str:
    return f"({'=' if predicate == 'eq' else 'distinct' if predicate == 'ne' else 'bv' + predicate} {a} {b})"


def wraps(name: str, a: str, b: str, width: int, is_signed: bool) -> str:
    if name == "shl":
        return f"(distinct {a} ({'bvashr' if is_signed else 'bvlshr'} (bvshl {a} {b}) {b}))"
    wide = 2 * width if name == "mul" else width + 1
    exact = f"(bv{name} {resized(a, width, wide, is_signed)} {resized(b, width, wide, is_signed)})"
    return f"(distinct {exact} {resized(f'(bv{name} {a} {b})', width, wide, is_signed)})"


def binary(name: str, has: HasFlag, a: Term, b: Term) -> Term:
    x, y, width = a.value, b.value, a.width
    zero, value = number(0, width), f"({PLAIN[name]} {x} {y})"
    poison, undefined = [], "false"
    if name in ("add", "sub", "mul", "shl"):
        poison += [both(has(NUW), wraps(name, x, y, width, False)), both(has(NSW), wraps(name, x, y, width, True))]
    if name in ("shl", "lshr", "ashr"):
        poison += [f"(bvuge {y} {number(width, width)})", both(has(EXACT), f"(distinct {x} (bvshl {value} {y}))")]
    if name == "or":
        poison.append(both(has(DISJOINT), f"(distinct (bvand {x} {y}) {zero})"))
    if name[1:] in ("div", "rem"):
        poison.append(both(has(EXACT), f"(distinct (bv{name[0]}rem {x} {y}) {zero})"))
        overflow = both(either(a.poison, f"(= {x} {number(1 << width - 1, width)})"), f"(= {y} {number(-1, width)})")
        undefined = either(b.poison, f"(= {y} {zero})", overflow if name[0] == "s" else "false")
    return Term(value, width, either(*poison), undefined)


def saturating(name: str, x: str, y: str, width: int) -> str:
    operation, is_signed = name[1:4], name[0] == "s"
    limit = number(-(operation == "add"), width)
    if is_signed:
        limit = f"(ite {bit(x, width - 1)} {number(1 << width - 1, width)} {number((1 << width - 1) - 1, width)})"
    return f"(ite {wraps(operation, x, y, width, is_signed)} {limit} (bv{operation} {x} {y}))"


def reversed_groups(x: str, width: int, size: int) -> str:
    groups = [f"((_ extract {low + size - 1} {low}) {x})" for low in range(0, width, size)]
    return f"(concat {' '.join(groups)})" if len(groups) > 1 else x


def unary(name: str, has: HasFlag, x: str, width: int) -> Term:
    if name == "abs":
        least = number(1 << width - 1, width)
        return Term(f"(ite {bit(x, width - 1)} (bvneg {x}) {x})", width, both(has(NSW), f"(= {x} {least})"))
    if name in ("bswap", "bitreverse"):
        return Term(reversed_groups(x, width, 8 if name == "bswap" else 1), width)
    if name == "ctpop":
        small = width.bit_length()
        ones = " ".join(resized(f"((_ extract {i} {i}) {x})", 1, small) for i in range(width))
        return Term(resized(f"(bvadd {number(0, small)} {ones})", small, width), width)
    value = number(width, width)
    for count in reversed(range(width)):
        value = f"(ite {bit(x, count if name == 'cttz' else width - 1 - count)} {number(count, width)} {value})"
    return Term(value, width, both(has(EXACT), f"(= {x} {number(0, width)})"))


def cast(name: str, has: HasFlag, a: Term, width: int) -> Term:
    """A cast in a rule goes whichever way the widths require, and keeps its flags only if that is its own way."""
    value, poison = resized(a.value, a.width, width, name == "sext"), "false"
    if name == "trunc" and width < a.width:
        changes = [f"(distinct {a.value} {resized(value, width, a.width, is_signed)})" for is_signed in (False, True)]
        poison = either(both(has(NUW), changes[0]), both(has(NSW), changes[1]))
    if name == "zext" and width > a.width:
        poison = both(has(NNEG), bit(a.value, a.width - 1))
    return Term(value, width, poison)


def integer_operation(name: str, predicate: str, has: HasFlag, operands: list[Term], width: int) -> Term:
    """The poison that operands pass on is left to the caller."""
    a = operands[0]
    x, y, z = ([operand.value for operand in operands] * 3)[:3]
    if name in PLAIN:
        return binary(name, has, *operands)
    if name == "icmp":
        signs_differ = f"(distinct {bit(x, a.width - 1)} {bit(y, a.width - 1)})"
        return Term(as_bit(compare(predicate, x, y)), 1, both(has(SAMESIGN), signs_differ))
    if name in ("trunc", "zext", "sext"):
        return cast(name, has, a, width)
    if name[1:] in ("min", "max"):
        return Term(f"(ite (bv{name[0]}{'lt' if name[1:] == 'min' else 'gt'} {x} {y}) {x} {y})", width)
    if name[1:] == "cmp":
        ordered = f"(ite (bv{name[0]}lt {x} {y}) {number(-1, width)} {number(1, width)})"
        return Term(f"(ite (= {x} {y}) {number(0, width)} {ordered})", width)
    if name.endswith("_sat"):
        return Term(saturating(name, x, y, width), width)
    if name in ("fshl", "fshr"):
        amount = resized(f"(bvurem {z} {number(width, width)})", width, 2 * width)
        if name == "fshl":
            return Term(f"((_ extract {2 * width - 1} {width}) (bvshl (concat {x} {y}) {amount}))", width)
        return Term(resized(f"(bvlshr (concat {x} {y}) {amount})", 2 * width, width), width)
    return unary(name, has, x, width)


# ---- Floating point ----


def is_negative(term: Term) -> str:
    return f"(ite (fp.isNaN {term.value}) {term.sign} (fp.isNegative {term.value}))"


def float_comparison(predicate: str, x: str, y: str) -> str:
    unordered = f"(or (fp.isNaN {x}) (fp.isNaN {y}))"
    if predicate in ("ord", "uno", "true", "false"):
        return {"ord": f"(not {unordered})", "uno": unordered}.get(predicate, predicate)
    relation = {"ge": "geq", "le": "leq"}.get(predicate[1:], predicate[1:])
    ordered = f"(or (fp.lt {x} {y}) (fp.gt {x} {y}))" if relation == "ne" else f"(fp.{relation} {x} {y})"
    return either(ordered, unordered if predicate[0] == "u" else "false")


def in_classes(x: str, mask: str) -> str:
    kinds = ["Infinite", "Normal", "Subnormal", "Zero"]
    tests = [f"(fp.isNaN {x})"] * 2 + [
        f"(and (fp.is{sign} {x}) (fp.is{kind} {x}))"
        for sign, order in (("Negative", kinds), ("Positive", kinds[::-1]))
        for kind in order
    ]
    return either(*(both(bit(mask, index), test) for index, test in enumerate(tests)))


def float_to_integer(name: str, x: str, source: int, width: int) -> Term:
    low, high = (-(1 << width - 1), 1 << width - 1) if name == "fptosi" else (0, 1 << width)
    whole = f"((_ to_fp 11 53) RNE (fp.roundToIntegral RTZ {x}))"
    least, limit = (f"((_ to_fp 11 53) RNE {number(bound, width + 2)})" for bound in (low, high))
    fits = f"(and (fp.geq {whole} {least}) (fp.lt {whole} {limit}))"
    return Term(f"((_ fp.to_{name[-2]}bv {width}) RTZ {x})", width, f"(not {fits})" if source else "false")


def float_extreme(name: str, x: str, y: str) -> str:
    """Zeros are ordered by sign. A signaling NaN counts as a quiet one, as LLVM allows."""
    less = f"(or (fp.lt {x} {y}) (and (fp.eq {x} {y}) (fp.isNegative {x})))"
    chosen = f"(ite {less} {x} {y})" if name.startswith("min") else f"(ite {less} {y} {x})"
    first, second = (y, x) if name.endswith("num") else (x, y)
    return f"(ite (fp.isNaN {x}) {first} (ite (fp.isNaN {y}) {second} {chosen}))"


def float_product(name: str, operands: list[Term]) -> str:
    """Works on magnitudes, so that a rule that only moves signs about shows the solver one multiplier, not two."""
    x, y = (f"(fp.abs {term.unsigned or term.value})" for term in operands[:2])
    if len(operands) == 3:
        negative, positive = (f"(fp.fma RNE {first} {y} {operands[2].value})" for first in (f"(fp.neg {x})", x))
    else:
        positive = f"(fp.{name[1:]} RNE {x} {y})"
        negative = f"(fp.neg {positive})"
    return f"(ite (xor (fp.isNegative {operands[0].value}) (fp.isNegative {operands[1].value})) {negative} {positive})"


def float_value(name: str, predicate: str, has: HasFlag, operands: list[Term], width: int, choice: str) -> Term:
    """`choice` is the sign of any NaN that arithmetic makes."""
    a = operands[0]
    x, y = ([operand.value for operand in operands] * 2)[:2]
    if name == "fcmp":
        return Term(as_bit(float_comparison(predicate, x, y)), 1)
    if name in ("fptosi", "fptoui"):
        return float_to_integer(name, x, a.width, width)
    if name == "fneg":
        return Term(
            f"(fp.neg {x})", width, sign=f"(not {a.sign})", has_free_sign=a.has_free_sign, unsigned=a.unsigned or x
        )
    if name == "fabs":
        return Term(f"(fp.abs {x})", width, unsigned=a.unsigned or x)
    if name == "copysign":
        sign = is_negative(operands[1])
        return Term(f"(ite {sign} (fp.neg (fp.abs {x})) (fp.abs {x}))", width, sign=sign)
    poison = both(has(NNEG), bit(x, a.width - 1)) if name == "uitofp" else "false"
    if name in ("sitofp", "uitofp", "fpext", "fptrunc"):
        value = f"((_ to_fp{'_unsigned' if name == 'uitofp' else ''} {FORMATS[width]}) RNE {x})"
    elif name in ROUNDINGS:
        value = f"(fp.roundToIntegral {ROUNDINGS[name]} {x})"
    elif name[:3] in ("min", "max"):
        value = float_extreme(name, x, y)
    elif name in ("fmul", "fdiv", "fma", "fmuladd"):
        value = float_product(name, operands)
    else:
        value = f"(fp.sqrt RNE {x})" if name == "sqrt" else f"(fp.{name[1:]} RNE {x} {y})"
    return Term(value, width, poison, sign=choice, has_free_sign="true")


def excluded_by_flags(has: HasFlag, values: list[str]) -> str:
    return either(
        *(either(both(has(NNAN), f"(fp.isNaN {x})"), both(has(NINF), f"(fp.isInfinite {x})")) for x in values)
    )


def with_free_zero(has: HasFlag, value: str, choice: str) -> str:
    flips = both(has(NSZ), choice, f"(fp.isZero {value})")
    return value if flips == "false" else f"(ite {flips} (fp.neg {value}) {value})"


def real_operation(name: str, values: list[str]) -> str:
    """For rules that fast-math flags allow to change rounding: they must hold of real numbers."""
    x, y, z = (values * 3)[:3]
    if name in ("fma", "fmuladd"):
        return f"(+ (* {x} {y}) {z})"
    if name in ("fneg", "fabs"):
        return f"(- {x})" if name == "fneg" else f"(ite (< {x} 0.0) (- {x}) {x})"
    return f"({ {'fadd': '+', 'fsub': '-', 'fmul': '*', 'fdiv': '/'}[name] } {x} {y})"
