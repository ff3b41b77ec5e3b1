#!/usr/bin/env python3
"""Check that time and memory grow linearly, on modules of many shapes that this generates.

Each shape is optimized at a quarter of its size and at its full size: a function of a million
instructions, one of 100,000 blocks, or 700 MB of text. Exits 1 if four times the input takes over
eight times the CPU time, or over six times the memory.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from usage import BINADE, Usage, measure

Lines = Iterator[str]
INSTRUCTIONS, BLOCKS = 1_000_000, 100_000
MOST_TIME, MOST_MEMORY = 8.0, 6.0
# Below this, start-up and noise decide the ratio.
SHORTEST_SECONDS = 0.05

PRELUDE = """target triple = "{triple}"
declare double @llvm.sin.f64(double)
declare double @llvm.cos.f64(double)
declare double @llvm.exp.f64(double)
declare void @use(double)
define internal double @wrapper(double %x) {{
  %y = fmul fast double %x, %x
  ret double %y
}}
"""
HEADER = "define double @f(double %v0, ptr noalias %p, ptr noalias %q, i1 %c, i64 %n) {\nentry:"
RUNS = {
    "default": ("x86_64-linux-gnu", []),
    "others": (
        "x86_64-linux-gnu",
        ["-passes=mem2reg,slp-vectorizer,expand-reductions,partial-inliner,instsimplify"],
    ),
    "gpu": (
        "amdgcn-amd-amdhsa",
        ["-passes=amdgpu-simplifylib,amdgpu-propagate-attributes-late,amdgpu-codegenprepare"],
    ),
}


def function(body: Lines, result: str = "%v0") -> Lines:
    yield HEADER
    yield from body
    yield f"ret double {result}\n}}"


def chain(count: int) -> Lines:
    steps = ["fadd fast double {}, %v0", "fmul fast double {}, 1.0", "fneg double {}"]
    steps += ["fdiv fast double {}, 3.0", "fsub fast double {}, %v0"]
    body = (f"%v{i + 1} = {steps[i % len(steps)].format(f'%v{i}')}" for i in range(count))
    return function(body, f"%v{count}")


def constants(count: int) -> Lines:
    body = (f"%v{i + 1} = fadd fast double %v{i}, {i}.5" for i in range(count))
    return function(body, f"%v{count}")


def one_value_used_everywhere(count: int) -> Lines:
    def body() -> Lines:
        for i in range(count // 4):
            yield f"%a{i} = fmul fast double %v0, 1.0\n%t{i} = fcmp fast uno double %a{i}, %v0"
            yield f"%s{i} = select i1 %t{i}, double 0.0, double %a{i}\ncall void @use(double %s{i})"

    return function(body())


def neighbouring_stores(count: int) -> Lines:
    def body() -> Lines:
        for i in range(count // 5):
            yield f"%p{i} = getelementptr double, ptr %p, i64 {i}\n%l{i} = load double, ptr %p{i}"
            yield f"%q{i} = getelementptr double, ptr %q, i64 {i}\n%m{i} = fmul double %l{i}, %v0"
            yield f"store double %m{i}, ptr %q{i}"

    return function(body())


def wrapper_calls(count: int) -> Lines:
    body = (f"%v{i + 1} = call double @wrapper(double %v{i})" for i in range(count))
    return function(body, f"%v{count}")


def sines_and_cosines(count: int) -> Lines:
    def body() -> Lines:
        for i in range(count // 3):
            yield f"%s{i} = call fast double @llvm.sin.f64(double %v{i})"
            yield f"%c{i} = call fast double @llvm.cos.f64(double %v{i})"
            yield f"%v{i + 1} = fadd fast double %s{i}, %c{i}"

    return function(body(), f"%v{count // 3}")


def different_callees(count: int) -> Lines:
    def body() -> Lines:
        for i in range(count // 10):
            yield f"call void @llvm.unknown.i{i + 1}(double %v0)"

    return function(body())


def diamonds(count: int) -> Lines:
    def body() -> Lines:
        for i in range(count // 2):
            yield f"%x{i} = alloca double"
        for i in range(count // 2):
            yield f"store double %v{i}, ptr %x{i}\n%t{i} = fcmp olt double %v{i}, %v0"
            yield f"br i1 %t{i}, label %a{i}, label %b{i}\na{i}:\n%n{i} = fneg fast double %v{i}"
            yield f"store double %n{i}, ptr %x{i}\nbr label %b{i}\nb{i}:"
            yield f"%v{i + 1} = load double, ptr %x{i}"

    return function(body(), f"%v{count // 2}")


def exits_to_one_block(count: int) -> Lines:
    def body() -> Lines:
        for i in range(count):
            yield f"%x{i} = alloca double"
        for i in range(count):
            yield f"store double %v{i}, ptr %x{i}\nbr i1 %c, label %out, label %b{i}\nb{i}:"
            yield f"%l{i} = load double, ptr %x{i}\n%v{i + 1} = fmul fast double %l{i}, %v0"
        yield f"call void @use(double %v{count})\nbr label %out\nout:"

    return function(body())


def switch(count: int) -> Lines:
    def body() -> Lines:
        yield "switch i64 %n, label %out ["
        yield from (f"i64 {i}, label %b{i}" for i in range(count))
        yield "]"
        for i in range(count):
            yield f"b{i}:\n%r{i} = fmul fast double %v0, 1.0\nbr label %out"
        arms = ", ".join(f"[%r{i}, %b{i}]" for i in range(count))
        yield f"out:\n%r = phi double [0.0, %entry], {arms}"

    return function(body(), "%r")


def nested_loops(count: int) -> Lines:
    def body() -> Lines:
        yield "%x = alloca double\nstore double %v0, ptr %x"
        for i in range(count // 2):
            yield f"br label %h{i}\nh{i}:"
        yield "%l = load double, ptr %x\n%e = call fast double @llvm.sin.f64(double %l)"
        yield "store double %e, ptr %x"
        for i in reversed(range(count // 2)):
            yield f"br i1 %c, label %h{i}, label %e{i}\ne{i}:"

    return function(body())


def loops_in_a_row(count: int) -> Lines:
    def body() -> Lines:
        for i in range(count // 2):
            yield f"br label %h{i}\nh{i}:"
            yield f"%i{i} = phi i64 [0, %{f'e{i - 1}' if i else 'entry'}], [%j{i}, %h{i}]"
            yield f"%p{i} = getelementptr double, ptr %p, i64 %i{i}\n%l{i} = load double, ptr %p{i}"
            yield f"%r{i} = call fast double @llvm.{'exp' if i % 2 else 'sin'}.f64(double %l{i})"
            yield f"store double %r{i}, ptr %q\n%j{i} = add i64 %i{i}, 1"
            yield f"%t{i} = icmp ult i64 %j{i}, %n\nbr i1 %t{i}, label %h{i}, label %e{i}\ne{i}:"

    return function(body())


def call_chain(count: int) -> Lines:
    for i in range(count):
        yield f"%t{i} = type {{ double, {f'%t{i + 1}' if i + 1 < count else 'i8'} }}"
    for i in range(count):
        callee = f"g{i + 1}" if i + 1 < count else "wrapper"
        yield f"define double @g{i}(double %x) {{\n%a = alloca %t{i}\nstore double %x, ptr %a"
        yield f"%y = call fast double @{callee}(double %x)\n%t = fcmp fast uno double %y, %y"
        yield "%z = select i1 %t, double 0.0, double %y\nret double %z\n}"


def many_functions(size: int) -> Lines:
    before, _, after = "\n".join(neighbouring_stores(200)).partition("@f")
    for i in range(size // len(before + after)):
        yield f"{before}@f{i}{after}"


SHAPES: list[tuple[Callable[[int], Lines], int]] = [
    (chain, INSTRUCTIONS),
    (constants, INSTRUCTIONS),
    (one_value_used_everywhere, INSTRUCTIONS),
    (neighbouring_stores, INSTRUCTIONS),
    (wrapper_calls, INSTRUCTIONS),
    (sines_and_cosines, INSTRUCTIONS),
    (different_callees, INSTRUCTIONS),
    (diamonds, BLOCKS),
    (exits_to_one_block, BLOCKS),
    (switch, BLOCKS),
    (nested_loops, BLOCKS),
    (loops_in_a_row, BLOCKS),
    (call_chain, BLOCKS),
    (many_functions, 700_000_000),
]


def optimize(binade: str, lines: Lines, run: str) -> Usage:
    triple, arguments = RUNS[run]
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "in.ll")
        with module.open("w") as file:
            file.write(PRELUDE.format(triple=triple))
            file.writelines(f"{line}\n" for line in lines)
        return measure([binade, "opt", "--no-config", *arguments, str(module), "-o", "/dev/null"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help="the default is all")
    parser.add_argument("--binade", default=BINADE)
    parser.add_argument("--scale", type=float, default=1, help="of every size")
    parser.add_argument("--run", choices=list(RUNS), help="only these passes")
    options = parser.parse_args()
    shapes = [it for it in SHAPES if it[0].__name__ in options.shapes or not options.shapes]
    if len(shapes) < len(options.shapes):
        parser.error(f"the shapes are {', '.join(shape.__name__ for shape, _ in SHAPES)}")
    failures = 0
    for shape, size in shapes:
        for run in [options.run] if options.run else RUNS:
            sizes = (int(size * options.scale * part) for part in (0.25, 1))
            small, large = (optimize(options.binade, shape(count), run) for count in sizes)
            time = large.cpu_seconds / max(small.cpu_seconds, SHORTEST_SECONDS)
            memory = large.megabytes / small.megabytes
            has_failed = time > MOST_TIME or memory > MOST_MEMORY
            failures += has_failed
            print(
                f"{shape.__name__:26}{run:8}{large.cpu_seconds:7.2f} s ({time:4.1f} times)"
                f"{large.megabytes:7.0f} MB ({memory:3.1f} times){'  FAILED' * has_failed}",
                flush=True,
            )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
