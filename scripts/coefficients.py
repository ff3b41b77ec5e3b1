#!/usr/bin/env python3
"""Derive the approximations and constants of the inline-math pass. Needs mpmath.

    scripts/coefficients.py > src/math/coefficients.rs

Each is a minimax fit by Remez's exchange. A denominator is rounded first. The numerator's
coefficients are then rounded one at a time, and the rest fitted again to make up for it.
"""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from mpmath import mp, mpf  # type: ignore[import-untyped]

mp.prec = 256
SINGLE, DOUBLE = 24, 53
FIT_POINTS, CHECK_POINTS = 400, 3000
MOST_EXCHANGES = 40

Function = Callable[[mpf], mpf]


class Point(NamedTuple):
    x: mpf
    target: mpf
    weight: mpf


class Variant(NamedTuple):
    """One format's interval, and its fits' numbers of coefficients: P's, or P's and Q's."""

    low: float
    high: float
    sizes: list[int] | list[tuple[int, int]]
    weight_floor: float = 0
    skew: float = 1
    """Above 1, crowds the sample points toward `low`, where the weight is."""


@dataclass(frozen=True)
class Problem:
    """Find the P / Q, with Q(0) = 1, that makes `weight * (P / Q - target)` least.

    That is the relative error of the result. `pin` is a point and the error wanted there, in units
    of 2^-precision.
    """

    name: str
    purpose: str
    target: Function
    weight: Function
    single: Variant
    double: Variant
    pin: tuple[mpf, float] | None = None


def after(head: Function, power: int, function: Function) -> tuple[Function, Function]:
    """The target and weight for `function(x) = head(x) + x^power P(x)`."""
    return lambda x: (function(x) - head(x)) / x**power, lambda x: abs(x**power / function(x))


def of_square(pair: tuple[Function, Function]) -> tuple[Function, Function]:
    """The same, for `P(x^2)`."""
    return lambda z: pair[0](mp.sqrt(z)), lambda z: pair[1](mp.sqrt(z))


def odd(function: Function) -> tuple[Function, Function]:
    return of_square(after(lambda x: x, 3, function))


def scaled_erfc(x: mpf) -> mpf:
    return mp.exp(x * x) * mp.erfc(x)


def stirling_rest(x: mpf) -> mpf:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


# The intervals allow for quotients that were rounded before they chose the reduction.
# fmt: off
PROBLEMS = (
    Problem("EXP2", "2^x = 1 + x P(x)", *after(lambda _: 1, 1, lambda x: 2**x),
            Variant(-0.5002, 0.5002, [3, 4, 5, 6]), Variant(-0.5002, 0.5002, [4, 6, 8, 9, 10, 11])),
    Problem("EXP", "e^x = 1 + x P(x)", *after(lambda _: 1, 1, mp.exp),
            Variant(-0.3467, 0.3467, [3, 4, 5, 6]), Variant(-0.3467, 0.3467, [4, 6, 8, 9, 10, 11])),
    Problem("EXPM1", "e^x - 1 = x + x^2 P(x)", *after(lambda x: x, 2, mp.expm1),
            Variant(-0.3467, 0.3467, [2, 3, 4, 5]),
            Variant(-0.3467, 0.3467, [3, 5, 6, 7, 8, 9, 10, 11])),
    Problem("ATANH", "2 atanh(x) = 2x + x^3 P(x^2)",
            *of_square(after(lambda x: 2 * x, 3, lambda x: 2 * mp.atanh(x))),
            Variant(0, 0.02944, [1, 2, 3]), Variant(0, 0.02944, [2, 3, 4, 5, 6, 7])),
    Problem("ATANH_TAIL", "3 atanh(x) = 3x + x^3 + x^5 P(x^2)",
            *of_square(after(lambda x: 3 * x + x**3, 5, lambda x: 3 * mp.atanh(x))),
            Variant(0, 0.02944, [1, 2, 3]), Variant(0, 0.02944, [2, 4, 5, 6, 7])),
    # Pinned so that the roundings at a right angle give at least 1, and a clamp makes cos(0) exact.
    Problem("SIN", "sin(x) = x + x^3 P(x^2), to a right angle", *odd(mp.sin),
            Variant(0, 2.78, [2, 3, 4]), Variant(0, 2.46741, [3, 5, 6, 7, 8]),
            pin=(mp.pi**2 / 4, 0.3)),
    Problem("SIN_TO_ONE", "The same, but with FMA it peaks at exactly 1 and needs no clamp",
            *odd(mp.sin), Variant(0, 2.78, [4]), Variant(0, 2.46741, []), pin=(mp.pi**2 / 4, -0.1)),
    Problem("SIN_OCTANT", "sin(x) = x + x^3 P(x^2), to half a right angle", *odd(mp.sin),
            Variant(0, 0.69, [1, 2, 3]), Variant(0, 0.61686, [2, 4, 5, 6])),
    Problem("COS_OCTANT", "cos(x) = 1 + x^2 P(x^2), to half a right angle",
            *of_square(after(lambda _: 1, 2, mp.cos)),
            Variant(0, 0.69, [2, 3, 4]), Variant(0, 0.61686, [3, 4, 5, 6, 7])),
    Problem("TAN", "tan(x) = x P(x^2) / Q(x^2), where P(0) = 1",
            *of_square(after(lambda _: 0, 1, mp.tan)),
            Variant(0, 0.69, [(2, 1), (2, 2)]),
            Variant(0, 0.61686, [(2, 2), (3, 2), (3, 3), (4, 3)]),
            pin=(mpf(2) ** -80, 0)),
    Problem("ASIN", "asin(x) = x + x^3 P(x^2)", *odd(mp.asin),
            Variant(0, 0.25, [2, 3, 4, 5]), Variant(0, 0.25, [4, 5, 7, 9, 11, 12, 13])),
    Problem("ATAN", "atan(x) = x + x^3 P(x^2), to an eighth of a half turn", *odd(mp.atan),
            Variant(0, 0.1716, [2, 3, 4, 5]), Variant(0, 0.1716, [3, 5, 7, 9, 10, 11])),
    Problem("CBRT", "(1 - x)^(-2/3) = 1 + x P(x)",
            *after(lambda _: 1, 1, lambda x: 1 / mp.cbrt(1 - x) ** 2),
            Variant(-0.11, 0.11, [1]), Variant(-0.11, 0.11, [3])),
    Problem("CBRT_TAIL", "(1 - x)^(-1/3) = 1 + x P(x)",
            *after(lambda _: 1, 1, lambda x: 1 / mp.cbrt(1 - x)),
            Variant(-0.036, 0.036, [4]), Variant(-1e-4, 1e-4, [3])),
    # The floor keeps P's error small in the tail, where its effect would stop being linear.
    Problem("ERF", "erf(x) = 1 - e^(-x - x P(x) / Q(x))",
            lambda x: -mp.log(mp.erfc(x)) / x - 1, lambda x: x * mp.erfc(x) / mp.erf(x),
            Variant(0, 3.95, [(3, 1), (4, 2), (5, 2)], 4e-6, 1.5),
            Variant(0, 5.95, [(6, 4), (7, 5), (8, 6), (9, 7)], 2e-14, 1.5)),
    Problem("ERFC", "erfc(x) = e^(-x^2) / (1 + 7x/4 + x P(x) / Q(x))",
            lambda x: (1 / scaled_erfc(x) - 1) / x - 1.75, lambda x: x * scaled_erfc(x),
            Variant(0, 10.1, [(3, 2), (4, 3), (5, 4)]),
            Variant(0, 27.3, [(5, 4), (6, 5), (7, 6), (9, 8), (10, 9), (11, 10)])),
    Problem("ERF_NEAR_ZERO", "erf(x) = x + x P(x^2)", *of_square(after(lambda x: x, 1, mp.erf)),
            Variant(0, 0.25, []), Variant(0, 0.25, [10])),
    Problem("LGAMMA", "lgamma(x) = (x - 1) (x - 2) P(x) / Q(x)",
            lambda x: mp.loggamma(x) / (x - 1) / (x - 2),
            lambda x: (x - 1) * (x - 2) / mp.loggamma(x),
            Variant(0.5, 8, []), Variant(0.5, 8, [(6, 6), (7, 7), (12, 12)], skew=1.5)),
    Problem("STIRLING", "lgamma(x) = (x - 1/2) (ln x - 1) + (ln 2pi - 1) / 2 + P(1 / x^2) / x",
            *of_square((lambda t: stirling_rest(1 / t) / t, lambda t: t)),
            Variant(0, 1 / 64, []), Variant(0, 1 / 64, [2, 3, 5, 6, 7])),
)
# fmt: on


def rounded(value: mpf, precision: int, rounding: str = "n") -> mpf:
    return mp.fadd(value, 0, prec=precision, rounding=rounding)


def value_of(coefficients: list[mpf], x: mpf) -> mpf:
    return mp.polyval(coefficients[::-1], x)


def error_at(point: Point, numerator: list[mpf], denominator: list[mpf]) -> mpf:
    quotient = value_of(numerator, point.x) / value_of(denominator, point.x)
    return point.weight * (quotient - point.target)


def samples(problem: Problem, variant: Variant, count: int) -> list[Point]:
    """Chebyshev's nodes, which avoid the ends and the middle, where targets may be 0/0."""
    nodes = ((1 - mp.cospi(mpf(2 * k + 1) / (2 * count))) / 2 for k in range(count))
    xs = (variant.low + (mpf(variant.high) - variant.low) * node**variant.skew for node in nodes)
    return [Point(x, problem.target(x), max(problem.weight(x), variant.weight_floor)) for x in xs]


def alternation(errors: list[mpf], level: mpf, count: int) -> list[int]:
    """The indexes of `count` peaks of alternating sign that reach `level`, the largest included."""
    high = (i for i, error in enumerate(errors) if abs(error) >= level)
    runs = groupby(high, key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def levelled(reference: list[Point], above: int, below: int) -> tuple[list[mpf], list[mpf]]:
    """The P and Q whose errors at `reference` are equal in size and alternate in sign."""
    denominator = [mpf(1)]
    # The level multiplies Q, so each round takes that Q from the last.
    for _ in range(6 if below else 1):
        rows = [
            [x**power for power in range(above)]
            + [-target * x ** (power + 1) for power in range(below)]
            + [(-1) ** k * value_of(denominator, x) / weight]
            for k, (x, target, weight) in enumerate(reference)
        ]
        *solution, _ = mp.lu_solve(rows, [point.target for point in reference])
        denominator = [mpf(1), *solution[above:]]
    return solution[:above], denominator


def remez(points: list[Point], above: int, below: int) -> tuple[list[mpf], list[mpf]]:
    count = above + below + 1
    reference = [(2 * k + 1) * len(points) // (2 * count + 1) for k in range(count)]
    for _ in range(MOST_EXCHANGES):
        fitted = levelled([points[i] for i in reference], above, below)
        errors = [error_at(point, *fitted) for point in points]
        level = min(abs(errors[i]) for i in reference)
        if max(map(abs, errors)) < 1.01 * level:
            return fitted
        reference = alternation(errors, level, count)
        if len(reference) < count:
            break
    raise ArithmeticError(f"no fit with {above} and {below} coefficients")


def rounded_fit(
    points: list[Point], above: int, below: int, precision: int
) -> tuple[list[mpf], list[mpf]]:
    denominator = [rounded(c, precision) for c in remez(points, above, below)[1]]
    scales = [value_of(denominator, point.x) for point in points]
    points = [Point(x, t * scale, w / scale) for (x, t, w), scale in zip(points, scales)]
    numerator = []
    for remaining in range(above, 0, -1):
        numerator.append(rounded(remez(points, remaining, 0)[0][0], precision))
        points = [Point(x, (t - numerator[-1]) / x, w * abs(x)) for x, t, w in points]
    return numerator, denominator


def fits(problem: Problem, variant: Variant, precision: int) -> Iterator[tuple[list[mpf], ...]]:
    points = samples(problem, variant, FIT_POINTS)
    if problem.pin:
        x, excess = problem.pin
        target = problem.target(x) + mp.ldexp(excess, -precision) / problem.weight(x)
        points = sorted([*points, Point(x, target, 2**50 * problem.weight(x))])
    for size in variant.sizes:
        above, below = (size, 0) if isinstance(size, int) else size
        yield rounded_fit(points, above, below, precision)


def filled(text: str, indent: int) -> str:
    return textwrap.fill(text, 100, initial_indent=" " * indent, subsequent_indent=" " * indent)


def listed(numbers: list[mpf], precision: int) -> str:
    return ", ".join(repr(float(mp.nstr(n, 9) if precision == SINGLE else n)) for n in numbers)


def print_fit_list(field: str, problem: Problem, variant: Variant, precision: int) -> None:
    print(f"    {field}: &[")
    checks = samples(problem, variant, CHECK_POINTS)
    for p, q in fits(problem, variant, precision):
        worst = max(abs(error_at(point, p, q)) for point in checks)
        ulp = float(mp.nstr(1.006 * mp.ldexp(worst, precision), 3))
        parts = f"p: &[{listed(p, precision)}], q: &[{listed(q, precision)}]"
        print(filled(f"Fit {{ ulp: {ulp!r}, {parts} }},", 8), flush=True)
    print("    ],")


def print_fits(problem: Problem) -> None:
    print(f"\n/// {problem.purpose}\npub const {problem.name}: Fits = Fits {{")
    print_fit_list("single", problem, problem.single, SINGLE)
    print_fit_list("double", problem, problem.double, DOUBLE)
    print("};")


def pieces(value: mpf, precisions: list[int], rounding: str = "n") -> list[mpf]:
    """Numbers of the given precisions that add up to `value`. The last is rounded to nearest."""
    found: list[mpf] = []
    for precision in precisions[:-1]:
        found.append(rounded(value - sum(found), precision, rounding))
    return [*found, rounded(value - sum(found), precisions[-1])]


def print_array(purpose: str, declaration: str, items: str) -> None:
    print(f"\n/// {purpose}\npub const {declaration} = [\n{filled(items, 4)},\n];")


def print_constants() -> None:
    for name, value in (
        ("LN_2", mp.ln2),
        ("LN_10", mp.ln10),
        ("LOG2_E", 1 / mp.ln2),
        ("LOG10_E", 1 / mp.ln10),
        ("LOG10_2", mp.ln2 / mp.ln10),
        ("PI", mp.pi),
        ("STIRLING_OFFSET", (mp.log(2 * mp.pi) - 1) / 2),
    ):
        high, low = map(float, pieces(value, [DOUBLE, DOUBLE]))
        print(f"pub const {name}: Wide = Wide {{ high: {high!r}, low: {low!r} }};")
    for name, purpose, precisions in (
        ("SINGLE_FUSED", "for FMA", [SINGLE] * 3),
        ("DOUBLE_FUSED", "for FMA", [DOUBLE] * 3),
        ("SINGLE", "short enough to multiply exactly by 13 bits", [11] * 4 + [SINGLE]),
        ("DOUBLE", "short enough to multiply exactly by 20 bits", [26, 26, 33, DOUBLE]),
    ):
        # Positive pieces keep the sign of a zero angle.
        items = listed(pieces(+mp.pi, precisions, "d"), DOUBLE)
        print_array(f"Pieces of pi, {purpose}", f"PI_{name}: [f64; {len(precisions)}]", items)
    with mp.workprec(1400):
        words = [int(mp.ldexp(2 / mp.pi, 64 * k)) % 2**64 for k in range(20)]
    items = ", ".join(f"{word:#021_x}" for word in words)
    print_array("The bits of 2/pi, after a word of zeros", "TWO_OVER_PI: [u64; 20]", items)


def main() -> None:
    print("//! Written by scripts/coefficients.py.\n")
    print("#![expect(clippy::approx_constant)]\n")
    print("use super::numerics::{Fit, Fits, Wide};\n")
    print_constants()
    for problem in PROBLEMS:
        print_fits(problem)


if __name__ == "__main__":
    main()
