#!/usr/bin/env python3
"""Derive the tables of the inline-math pass, and the fits that go with them. Needs mpmath.

scripts/tables.py > src/math/tables.rs
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from coefficients import (
    DOUBLE,
    SINGLE,
    Function,
    Problem,
    Variant,
    after,
    error_at,
    filled,
    listed,
    print_fit_list,
    rounded,
    rounded_fit,
    samples,
    scaled_erfc,
)
from mpmath import mp, mpf  # type: ignore[import-untyped]

PIECE_POINTS = 60


@dataclass(frozen=True)
class Size:
    """The tables of 2^bits rows in one format, and the lengths of their fits."""

    name: str
    precision: int
    bits: int
    exp: list[int]
    ln: list[int]
    ln_tail: list[int]


SIZES = (
    Size("FLOAT_8", SINGLE, 3, [2, 3, 4], [2, 3, 4, 5], [3, 4, 5]),
    Size("FLOAT_32", SINGLE, 5, [2, 3], [1, 2, 3, 4], [2, 3, 4]),
    Size("DOUBLE_16", DOUBLE, 4, [3, 4, 5, 6], [3, 4, 5, 6, 7, 8, 9], [4, 6, 8, 9, 10]),
)


def print_table(field: str, name: str, rows: list[list[mpf]], precision: int) -> None:
    print(f'    {field}: Table {{ name: "{name.lower()}", width: {len(rows[0])}, values: &[')
    print(filled(listed([value for row in rows for value in row], precision) + ",", 8))
    print("    ] },")


def print_field(
    field: str, pair: tuple[Function, Function], variant: Variant, precision: int
) -> None:
    print_fit_list(field, Problem(field, "", *pair, variant, variant), variant, precision)


def print_steps(size: Size) -> None:
    precision = size.precision
    exact = [2 ** mp.ldexp(step, -size.bits) for step in range(2**size.bits)]
    rows = [
        [rounded(x, precision), rounded(x / rounded(x, precision) - 1, precision)] for x in exact
    ]
    print(f"\npub const STEPS_{size.name}: Steps = Steps {{")
    print_table("powers", f"steps_{size.name}", rows, precision)
    half = 0.501 / 2**size.bits
    reach = half * float(mp.ln2)
    print_field("exp", after(lambda _: 1, 1, mp.exp), Variant(-reach, reach, size.exp), precision)
    exp2 = after(lambda _: 1, 1, lambda x: 2**x)
    print_field("exp2", exp2, Variant(-half, half, size.exp), precision)
    print("};")


def short_reciprocal(low: mpf, high: mpf, precision: int) -> mpf:
    """The c that keeps m c - 1 least between `low` and `high`, among those that keep it exact."""

    def reach(c: mpf) -> mpf:
        return max(abs(low * c - 1), abs(high * c - 1))

    digits = precision if low < 1 else precision - 1
    exact = (
        c
        for bits in range(1, 10)
        for c in (mp.ldexp(mp.floor(mp.ldexp(2 / (low + high), bits)) + up, -bits) for up in (0, 1))
        if reach(c) <= mp.ldexp(1, precision - digits - bits)
    )
    return mpf(1) if low < 1 < high else min(exact, key=reach)


def print_knots(size: Size) -> None:
    """Equal ranges of encodings from about sqrt(1/2) to sqrt(2), with 1 in the middle of its own."""
    precision, rows = size.precision, 2**size.bits
    below = int((1 - mp.sqrt(0.5)) * 2 * rows)
    distances = (mpf(row - below - 0.5) / rows for row in range(rows + 1))
    edges = [1 + (distance / 2 if distance < 0 else distance) for distance in distances]
    # The short reciprocals are the farther from the middle, and so decide the fits' interval.
    grid = precision - (8 if precision == SINGLE else 11)
    table, rests = [], []
    for low, high in pairwise(edges):
        reciprocal = short_reciprocal(low, high, precision)
        ln = -mp.log(reciprocal)
        head = mp.ldexp(mp.nint(mp.ldexp(ln, grid)), -grid)
        span = (1 / high, 1 / low)
        near = mpf(1) if low < 1 < high else accurate_centre(mp.log, span, precision)
        quick = [near, rounded(-mp.log(near), precision)]
        table.append([*quick, reciprocal, head, rounded(ln - head, precision)])
        rests += [float(low * reciprocal - 1), float(high * reciprocal - 1)]
    print(f"\npub const KNOTS_{size.name}: Knots = Knots {{\n    start: {float(edges[0])!r},")
    print_table("logarithms", f"knots_{size.name}", table, precision)
    for field, pair, sizes in (
        ("series", after(lambda x: x, 2, mp.log1p), size.ln),
        ("tail", after(lambda x: x - x * x / 2, 3, mp.log1p), size.ln_tail),
    ):
        print_field(field, pair, Variant(min(rests), max(rests), sizes), precision)
    print("};")


def piece(
    function: Function, centre: mpf, span: tuple[mpf, mpf], degree: int, precision: int
) -> tuple[list[mpf], mpf]:
    """The polynomial in x - centre, and its error in ULP before its constant was rounded."""
    value = function(centre)
    low, high = (float(end - centre) for end in span)
    variant = Variant(low, high, [degree])
    pair = after(lambda _: value, 1, lambda t: function(centre + t))
    points = samples(Problem("", "", *pair, variant, variant), variant, PIECE_POINTS)
    p, q = rounded_fit(points, degree, 0, precision)
    worst = max(abs(error_at(point, p, q)) for point in points)
    return [rounded(value, precision), *p], 1.02 * mp.ldexp(worst, precision)


def accurate_centre(function: Function, span: tuple[mpf, mpf], precision: int) -> mpf:
    """A number near the middle at which the function's value needs almost no rounding."""
    low, high = span
    tries = (
        rounded((low + high) / 2 + (high - low) * k / 4099, precision) for k in range(-99, 100)
    )
    return min(tries, key=lambda x: abs(rounded(function(x), precision) / function(x) - 1))


def spans(offset: float, bits: int, limit: float) -> Iterator[tuple[int, mpf, mpf]]:
    """The ranges of x in which x + offset has the same exponent and `bits` leading bits, each
    after those bits of the encoding. The bias is one less than a power of two."""
    low = mpf(offset)
    while low - offset <= limit:
        exponent = mp.frexp(low)[1] - 1
        step = mp.ldexp(1, exponent - bits)
        key = ((exponent - 1) << bits) + int(low / step) - 2**bits
        yield key, low - offset, min(low + step - offset, mpf(limit))
        low += step


def print_pieces(
    name: str, function: Function, offset: float, bits: int, limit: float, degree: int
) -> None:
    """The ends of the domain are centres, so that the results there are correctly rounded."""
    precision, row_count = (SINGLE, 32) if name.endswith("FLOAT") else (DOUBLE, 16)
    ranges = list(spans(offset, bits, limit))
    assert len(ranges) <= row_count
    rows = [[mpf(0)] * (degree + 2) for _ in range(row_count)]
    worst = mpf(0)
    for key, low, high in ranges:
        if low == 0 or high == limit and function(high) > 0.5:
            centre = rounded(high, precision) if low else low
        else:
            centre = accurate_centre(function, (low, high), precision)
        coefficients, error = piece(function, centre, (low, high), degree, precision)
        rows[key % row_count] = [centre, *coefficients]
        worst = max(worst, error)
    print(f"\npub const {name}: Pieces = Pieces {{")
    print(f"    offset: {offset!r}, bits: {bits}, limit: {limit!r}, ulp: {mp.nstr(worst, 3)},")
    print_table("rows", name, rows, precision)
    print("};")


def print_grid(name: str, function: Function, bits: int, limit: float, degree: int) -> None:
    precision = SINGLE if name.endswith("FLOAT") else DOUBLE
    half = mp.ldexp(1, -bits - 1)
    centres = [2 * half * row for row in range(int(limit * 2**bits) + 1)]
    fitted = [piece(function, c, (max(c - half, 0), c + half), degree, precision) for c in centres]
    worst = max(error for _, error in fitted)
    print(f"\npub const {name}: Grid = Grid {{\n    bits: {bits}, ulp: {mp.nstr(worst, 3)},")
    print_table("rows", name, [row for row, _ in fitted], precision)
    print("};")


def main() -> None:
    print("//! Written by scripts/tables.py.\n")
    print("#![expect(clippy::approx_constant)]\n")
    print("use super::lookup::{Grid, Knots, Pieces, Steps, Table};\nuse super::numerics::Fit;")
    for size in SIZES:
        print_steps(size)
        print_knots(size)
    print_pieces("ERF_PIECES_FLOAT", mp.erf, 1.3125, 4, 3.93, 4)
    print_pieces("ERF_PIECES_DOUBLE", mp.erf, 2.0, 3, 5.95, 12)
    print_pieces("ERFC_PIECES_FLOAT", scaled_erfc, 1.0, 3, 10.1, 5)
    print_pieces("ERFC_PIECES_DOUBLE", scaled_erfc, 2.0, 2, 27.3, 14)
    print_pieces("TANH_PIECES_FLOAT", mp.tanh, 0.625, 3, 9.03, 4)
    print_grid("TANH_GRID_FLOAT", mp.tanh, 4, 9.0625, 3)


if __name__ == "__main__":
    main()
