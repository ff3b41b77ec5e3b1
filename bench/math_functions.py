#!/usr/bin/env python3
"""Measure the accuracy and speed of inline-math's expansions, as `binade cc` compiles them.

    bench/math_functions.py sample [--count N] [--max-ulp N] [--builds NAME,...] [CASE...]
    bench/math_functions.py exhaustive [--exponents=LOW,HIGH] [--max-ulp N] [--builds NAME,...] [CASE...]
    bench/math_functions.py speed [--max-ulp N] [--march NAME] [--icx PATH] [CASE...]

`sample` and `exhaustive` exit 1 if an error exceeds the bound that binade states for the call, or
another promise is broken. They need an x86-64 processor with AVX2 and FMA, clang, MPFR and, for
`exhaustive` and `speed`, SLEEF. The `aarch64` build needs lld and qemu-user, and `speed` needs gcc.
"""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().with_name("math")
FORMATS = {32: "float", 64: "double"}
AVX2 = "-march=x86-64-v3"
STRICT = "-fno-math-errno"
AARCH64 = f"--target=aarch64-linux-gnu -nostdlibinc {STRICT}"
BUILDS = {
    "fma": f"{AVX2} {STRICT}",
    "plain": STRICT,
    "flushing": STRICT,
    "serial": f"{AVX2} {STRICT} -DSERIAL",
    "serial-plain": f"{STRICT} -DSERIAL",
    "avx512": f"-march=x86-64-v4 -mprefer-vector-width=512 {STRICT}",
    "aarch64": AARCH64,
}
DEFAULT_BUILDS = "fma,plain,flushing,serial,serial-plain"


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
        """The loops as an object file, and the bounds."""
        binade, source = self.options.binade, SOURCES / "loops.c"
        limit = f"--max-ulp {self.options.max_ulp}"
        command = f"{self.options.clang} -O3 -fPIC -DBITS={self.bits} {flags}"
        run(binade, "cc", limit, command, "-c", source, "-o", self.folder / f"{name}.o")
        report = json.loads(run(binade, "explain --format json", limit, source, "--", command))
        bounds = {
            function.removeprefix("loop_"): finding["effect"].get("ulp", 0)
            for finding in report["findings"]
            if finding["pass"] == "inline-math" and finding["kind"] == "applied"
            for function in finding["functions"]
        }
        return self.folder / f"{name}.o", bounds

    def build(self, name: str) -> Build:
        """The checker reads from the library's name what it may excuse."""
        if name == "aarch64":
            return self.emulated()
        return self.native(name + "-loose" * (self.options.max_ulp > 4), BUILDS[name])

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
    return re.findall(r"^(?:UNARY|BINARY|CASE|POWER)\((\w+),", text, re.MULTILINE)


def has_one_argument(case: str) -> bool:
    return not re.search("pow|atan2|hypot|fmod|remainder", case)


def check_accuracy(shop: Workshop) -> int:
    """Prints `error/bound` for each case and build, and returns the number of failures."""
    options, is_exhaustive = shop.options, shop.options.mode == "exhaustive"
    builds = {name: shop.build(name) for name in options.builds.split(",")}
    extra = f"{AVX2} -DEXHAUSTIVE={options.exponents}" if is_exhaustive else ""
    checker = shop.compile(options.clang, "accuracy.c", "accuracy", "-O3 -lmpfr -lm -ldl", extra)
    print(f"{FORMATS[shop.bits]:14}" + "".join(f"{name:>20}" for name in builds), flush=True)
    failures = 0
    for case in options.cases or [c for c in cases() if has_one_argument(c) or not is_exhaustive]:
        count = min(options.count, 20_000) if is_exhaustive else options.count
        lines = run(checker, case, count, *(build.library for build in builds.values()))
        cells, notes = "", ""
        for (name, build), line in zip(builds.items(), lines.splitlines()):
            error, where = line.split(maxsplit=1)
            bound = build.bounds.get(case)
            cells += f"{f'{error}/{bound:g}' if bound is not None else 'not expanded':>20}"
            is_slow = (case, shop.bits) == ("lgamma", 64) and name in ("plain", "flushing")
            must_expand = not name.startswith("serial") and not (is_slow and options.max_ulp >= 4)
            is_within = bound is not None and float(error) <= bound <= options.max_ulp
            if must_expand if bound is None else not is_within or float(error) >= options.max_ulp:
                failures, notes = failures + 1, f"{notes}  FAILED: {name}, {where}"
        print(f"{case:14}{cells}{notes}", flush=True)
    return failures


def compare_speed(shop: Workshop) -> None:
    """Prints nanoseconds per element."""
    options = shop.options
    is_faithful = options.max_ulp <= 1
    target = f"-march={options.march} -mprefer-vector-width=512"

    def peer(name: str, compiler: str, source: str, *libraries: object) -> Path:
        """Linking is apart, since a fast-math link would flush subnormals in the whole process."""
        built = shop.compile(compiler, source, f"{name}.o", target, "-fPIC -c -DPEER")
        linker = f"{options.clang} -shared -Wl,-Bsymbolic,--exclude-libs,ALL"
        run(linker, built, *libraries, "-lm -o", built.with_suffix(".so"))
        return built.with_suffix(".so")

    sleef = f"{options.clang} -O3 -DFAITHFUL={int(is_faithful)}"
    builds = {
        "glibc": peer("glibc", f"{options.clang} -O3 {STRICT} -fno-vectorize", "loops.c"),
        "libmvec": peer("mvec", "gcc -Ofast -D_GNU_SOURCE -include math.h", "loops.c", "-lmvec"),
        "SLEEF": peer("sleef", sleef, "sleef.c", "-lsleef"),
    }
    if options.icx:
        accuracy = "-fimf-precision=high" if is_faithful else ""
        icx = f"{options.icx} -O3 -ffast-math -fimf-use-svml=true {accuracy}"
        runtime = [options.icx.parents[1] / f"lib/lib{name}.a" for name in ("svml", "imf", "irc")]
        builds["icx"] = peer("icx", icx, "loops.c", *runtime)
    builds["binade"] = shop.native("binade", f"{target} {STRICT}").library
    timer = shop.compile(options.clang, "speed.c", "speed", "-O2 -lm -ldl")
    for line in [
        " ".join([FORMATS[shop.bits], *builds]),
        *run(timer, ",".join(options.cases or cases()), *builds.values()).splitlines(),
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
    parser.add_argument("--builds", default=DEFAULT_BUILDS, help=f"from {', '.join(BUILDS)}")
    parser.add_argument("--exponents", default="-127,129", help="LOW,HIGH: those of `exhaustive`")
    parser.add_argument("--march", default="native", help="the processor that `speed` builds for")
    parser.add_argument("--icx", type=Path, help="Intel's compiler, as a further peer")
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
