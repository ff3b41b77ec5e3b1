#!/usr/bin/env python3
"""Measure the accuracy and speed of inline-math's expansions, as clang compiles them.

    bench/math_functions.py sample [--count N] [--max-ulp N] [--aarch64] [CASE...]
    bench/math_functions.py exhaustive [CASE...]
    bench/math_functions.py speed

`sample` and `exhaustive` exit 1 if an error exceeds the bound that binade states for the call.
They need an x86-64 processor with AVX2 and FMA, clang, MPFR and, for `exhaustive` and `speed`,
SLEEF. `--aarch64` needs lld and qemu-user, and `speed` needs gcc.
"""

from __future__ import annotations

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().with_name("math")
FORMATS = {32: "float", 64: "double"}
AVX2 = "-march=x86-64-v3"
STRICT = "-fno-math-errno"
TARGETS = {"fma": f"{AVX2} {STRICT}", "plain": STRICT, "fast": f"{AVX2} -ffast-math"}
AARCH64 = f"--target=aarch64-linux-gnu -nostdlibinc {STRICT}"


def run(*words: object) -> str:
    """Runs a command. A word that is a `str` may hold several, separated by spaces."""
    command = [part for w in words for part in (shlex.split(w) if isinstance(w, str) else [str(w)])]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass
class Build:
    library: Path
    bounds: dict[str, float]
    """What binade states, for each case that it expanded."""


@dataclass
class Workshop:
    """Compiles for one format, in a scratch folder."""

    options: argparse.Namespace
    folder: Path
    bits: int

    def compile(self, compiler: str, source: str, output: str, *flags: object) -> Path:
        run(compiler, f"-DBITS={self.bits}", SOURCES / source, *flags, "-o", self.folder / output)
        return self.folder / output

    def expanded(self, name: str, flags: str) -> tuple[Path, dict[str, float]]:
        """The loops as an object file, and the bounds. No other rewrite adds its error."""
        clang, flags = self.options.clang, f"-O3 -fPIC {flags}"
        front = self.compile(
            clang, "loops.c", f"{name}.ll", flags, "-S -emit-llvm -Xclang -disable-llvm-passes"
        )
        remarks, result = self.folder / "remarks.json", self.folder / f"{name}.o"
        run(
            self.options.binade,
            "opt -passes=mem2reg,inline-math",
            front,
            "-o",
            front,
            f"--max-ulp {self.options.max_ulp} --remarks",
            remarks,
        )
        run(
            clang, flags, "-Qunused-arguments -mllvm -misched-regpressure=0 -c", front, "-o", result
        )
        bounds: dict[str, float] = {}
        for remark in json.loads(remarks.read_text())["remarks"]:
            if remark["pass"] == "inline-math" and remark["kind"] == "applied":
                bounds[remark["function"].removeprefix("loop_")] = remark["effect"]["ulp"]
        return result, bounds

    def native(self, name: str, flags: str) -> Build:
        loops, bounds = self.expanded(name, flags)
        run(self.options.clang, "-shared", loops, "-lm -o", loops.with_suffix(".so"))
        return Build(loops.with_suffix(".so"), bounds)

    def emulated(self) -> Build:
        """A library that passes each call on to qemu. The program there has no C library."""
        loops, bounds = self.expanded("aarch64", AARCH64)
        linking = "-O1 -nostdlib -static -fuse-ld=lld -DGUEST"
        guest = self.compile(self.options.clang, "emulated.c", "guest", AARCH64, linking, loops)
        where = shlex.quote(f"-DGUEST_PATH={json.dumps(str(guest))}")
        return Build(
            self.compile(self.options.clang, "emulated.c", "aarch64.so", "-shared -fPIC", where),
            bounds,
        )


def cases() -> list[str]:
    text = (SOURCES / "cases.h").read_text()
    return re.findall(r"^(?:UNARY|BINARY|CASE|POWER|WITHIN)\((\w+),", text, re.MULTILINE)


def has_one_argument(case: str) -> bool:
    return not re.search("pow|atan2|hypot|within|scaled", case)


def check_accuracy(shop: Workshop) -> int:
    """Prints `error/bound` for each case and build, and returns the number of failures."""
    options, is_exhaustive = shop.options, shop.options.mode == "exhaustive"
    builds = {name: shop.native(name, flags) for name, flags in TARGETS.items()}
    if not is_exhaustive:
        flushing = shutil.copy(builds["fast"].library, shop.folder / "fast-flush.so")
        builds["flushing"] = Build(Path(flushing), builds["fast"].bounds)
    if options.aarch64:
        builds["aarch64"] = shop.emulated()
    extra = f"{AVX2} -DEXHAUSTIVE" if is_exhaustive else ""
    checker = shop.compile(options.clang, "accuracy.c", "accuracy", "-O3 -lmpfr -lm -ldl", extra)
    print(f"{FORMATS[shop.bits]:14}" + "".join(f"{name:>20}" for name in builds), flush=True)
    failures = 0
    for case in options.cases or [c for c in cases() if has_one_argument(c) or not is_exhaustive]:
        count = "all" if is_exhaustive else options.count
        lines = run(checker, case, count, *(build.library for build in builds.values()))
        cells, notes = "", ""
        for (name, build), line in zip(builds.items(), lines.splitlines()):
            error, where = line.split(maxsplit=1)
            bound = build.bounds.get(case)
            cells += f"{f'{error}/{bound:g}' if bound is not None else 'not expanded':>20}"
            must_expand = options.max_ulp >= 4 and name not in ("fast", "flushing")
            if must_expand if bound is None else not float(error) <= bound <= options.max_ulp:
                failures, notes = failures + 1, f"{notes}  FAILED: {name} at {where}"
        print(f"{case:14}{cells}{notes}", flush=True)
    return failures


def compare_speed(shop: Workshop) -> None:
    """Prints nanoseconds per element."""
    clang, shared = shop.options.clang, "-march=native -fPIC -shared"
    vectorized = "-Ofast -march=native -fPIC -c -D_GNU_SOURCE -include math.h"
    # Linking with -Ofast would turn on flush-to-zero for the whole process.
    run(
        clang,
        "-shared",
        shop.compile("gcc", "loops.c", "libmvec.o", vectorized),
        "-lmvec -lm -o",
        shop.folder / "libmvec.so",
    )
    builds = {
        "glibc": shop.compile(
            clang, "loops.c", "glibc.so", shared, f"-O3 {STRICT} -fno-vectorize -lm"
        ),
        "libmvec": shop.folder / "libmvec.so",
        "SLEEF": shop.compile(clang, "sleef.c", "sleef.so", shared, "-O3 -lsleef"),
        "strict": shop.native("strict", f"-march=native {STRICT}").library,
        "fast": shop.native("fast", "-march=native -ffast-math").library,
    }
    timer = shop.compile(clang, "speed.c", "speed", "-O2 -lm -ldl")
    for line in [
        " ".join([FORMATS[shop.bits], *builds]),
        *run(timer, *builds.values()).splitlines(),
    ]:
        name, *cells = line.split()
        print(f"{name:14}" + "".join(f"{cell:>10}" for cell in cells))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["sample", "exhaustive", "speed"])
    parser.add_argument("cases", nargs="*", metavar="CASE", help="names from bench/math/cases.h")
    parser.add_argument("--count", type=int, default=10_000_000, help="inputs for each case")
    parser.add_argument("--max-ulp", type=float, default=4)
    parser.add_argument("--bits", type=int, choices=list(FORMATS), help="only this format")
    parser.add_argument("--aarch64", action="store_true", help="also run under qemu")
    parser.add_argument("--binade", type=Path, default=Path("target/release/binade"))
    parser.add_argument("--clang", default="clang-22")
    options = parser.parse_intermixed_args()

    failures = 0
    for bits in (
        [32] if options.mode == "exhaustive" else [options.bits] if options.bits else FORMATS
    ):
        with tempfile.TemporaryDirectory() as folder:
            shop = Workshop(options, Path(folder), bits)
            if options.mode == "speed":
                compare_speed(shop)
            else:
                failures += check_accuracy(shop)
    return int(failures > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
