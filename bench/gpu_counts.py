#!/usr/bin/env python3
"""Count the instructions of GPU kernels under plain clang and under `binade cc`.

Prints the tables of docs/gpu.md. The counts are static: nothing runs on a GPU. A kernel's count
includes each function that it can call, once.
"""

from __future__ import annotations

import argparse
import hashlib
import re
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
WAVEFRONT_SIZES = {"gfx90a": 64, "gfx1100": 32}
MODES = ("strict", "fast")
FAST_FLAG = {"HIP": "-ffast-math", "OpenCL": "-cl-fast-relaxed-math"}

Counts = dict[str, int]
Comparison = dict[str, tuple[int, int]]


def count_kernels(assembly: str) -> Counts:
    bodies = dict(
        re.findall(r"^([\w.$]+): +; @.*?\n(.*?)^\.Lfunc_end", assembly, re.MULTILINE | re.DOTALL)
    )
    counts = {}
    for kernel in re.findall(r"\.amdhsa_kernel (\S+)", assembly):
        reached = [kernel]
        for function in reached:
            callees = set(re.findall(r"([\w.$]+)@(?:gotpc)?rel32@lo", bodies[function]))
            reached += sorted(callees & bodies.keys() - set(reached))
        counts[kernel] = sum(len(re.findall(r"^\t[a-z]", bodies[f], re.MULTILINE)) for f in reached)
    return counts


@dataclass
class Toolchain:
    clang: str
    binade: str
    device_libs: Path
    hip: Path
    cache: Path

    def command(self, source: Path, language: str, processor: str, mode: str) -> list[str]:
        if language == "HIP":
            target = ["-x", "hip", "--cuda-device-only", f"--offload-arch={processor}"]
            # Debian's HIP headers want a macro that clang no longer defines.
            target += [f"-D__AMDGCN_WAVEFRONT_SIZE={WAVEFRONT_SIZES[processor]}"]
            target += [f"--rocm-path={self.hip}"]
        else:
            target = ["-x", "cl", "-cl-std=CL1.2", "--target=amdgcn-amd-amdhsa"]
            target += [f"-mcpu={processor}"]
        fast = [FAST_FLAG[language]] if mode == "fast" else []
        common = ["-O3", "-w", "-S", f"--rocm-device-lib-path={self.device_libs}"]
        return [self.clang, *target, *fast, *common, f"-I{source.parent}", str(source)]

    def compare(self, source: Path, language: str, processor: str, mode: str) -> Comparison:
        """Each kernel's count under plain clang, and under binade."""
        command = self.command(source, language, processor, mode)
        key = hashlib.sha256(repr(command).encode() + source.read_bytes()).hexdigest()[:8]
        stem = f"{source.stem}-{language}-{processor}-{mode}-{key}"
        plain, wrapped = self.cache / f"{stem}.clang.s", self.cache / f"{stem}.binade.s"
        if not plain.exists():
            subprocess.run([*command, "-o", plain], check=True)
        subprocess.run([self.binade, "cc", *command, "-o", wrapped], check=True)
        before, after = count_kernels(plain.read_text()), count_kernels(wrapped.read_text())
        return {kernel: (count, after[kernel]) for kernel, count in before.items()}


def print_table(header: list[str], rows: Iterable[list[object]]) -> None:
    table: list[Sequence[object]] = [header, ["---"] * len(header), *rows]
    for row in table:
        print("|", " | ".join(map(str, row)), "|")
    print()


def arrow(counts: tuple[int, int]) -> str:
    return f"{counts[0]:,} → {counts[1]:,}"


def small_kernels(tools: Toolchain) -> None:
    columns = [(language, processor) for processor in WAVEFRONT_SIZES for language in FAST_FLAG]
    rows: list[list[object]] = []
    for mode in MODES:
        results = [tools.compare(BENCH / "gpu/kernels.h", *column, mode) for column in columns]
        rows += [[f"`{k}`", mode, *(arrow(r[k]) for r in results)] for k in results[0]]
    print_table(["Kernel", "Mode", *(", ".join(column) for column in columns)], rows)


def darktable(tools: Toolchain, folder: Path, jobs: int) -> None:
    totals: list[list[object]] = []
    grown: list[list[object]] = []
    for processor in WAVEFRONT_SIZES:
        for mode in MODES:
            with ThreadPoolExecutor(jobs) as pool:
                files = {
                    source.stem: pool.submit(tools.compare, source, "OpenCL", processor, mode)
                    for source in sorted(folder.glob("*.cl"))
                }
            kernels = {f"{f}/{k}": c for f, job in files.items() for k, c in job.result().items()}
            before, after = (sum(counts) for counts in zip(*kernels.values()))
            larger = {name: (old, new) for name, (old, new) in kernels.items() if new > old}
            smaller = sum(new < old for old, new in kernels.values())
            totals.append(
                [processor, mode, len(kernels), arrow((before, after)), smaller, len(larger)]
            )
            grown += [[f"`{name}`", processor, mode, arrow(c)] for name, c in larger.items()]
    print_table(["Processor", "Mode", "Kernels", "Instructions", "Smaller", "Larger"], totals)
    print_table(["Kernel that grows", "Processor", "Mode", "Instructions"], grown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device-libs", type=Path, required=True, help="folder of ocml.bc")
    parser.add_argument("--hip", type=Path, default=Path("/usr"), help="prefix of HIP's headers")
    parser.add_argument("--darktable", type=Path, help="folder of darktable's .cl files")
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--binade", default="target/release/binade")
    parser.add_argument(
        "--cache", type=Path, default=Path("target/gpu-counts"), help="where assembly is kept"
    )
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    tools = Toolchain(
        options.clang, options.binade, options.device_libs, options.hip, options.cache
    )
    small_kernels(tools)
    if options.darktable:
        darktable(tools, options.darktable, options.jobs)


if __name__ == "__main__":
    main()
