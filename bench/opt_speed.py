#!/usr/bin/env python3
"""Time `binade opt` beside LLVM's `opt-22` on two large modules, which this builds.

Needs Debian's llvm-22, clang-22, libclc-22 and libeigen3-dev, and `cargo build --release`.
Exits 1 if binade is less than 8 times as fast on text, or needs over 0.7 of LLVM's memory.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INPUTS = ROOT / "target/bench"
OUTPUT = INPUTS / "out.ll"
LEAST_SPEEDUP, MOST_MEMORY = 8.0, 0.7

EIGEN_PROGRAM = """
#include <Eigen/Dense>
using namespace Eigen;
VectorXd least_squares(const MatrixXd& a, const VectorXd& b) {
    return a.jacobiSvd(ComputeThinU | ComputeThinV).solve(b);
}
MatrixXf inverse_root(const MatrixXf& a) {
    return SelfAdjointEigenSolver<MatrixXf>(a).operatorInverseSqrt();
}
"""


@dataclass(frozen=True, order=True)
class Usage:
    seconds: float
    megabytes: float


def build_inputs() -> tuple[Path, Path]:
    libclc, eigen = INPUTS / "libclc.ll", INPUTS / "eigen.ll"
    INPUTS.mkdir(parents=True, exist_ok=True)
    if not libclc.exists():
        files = subprocess.check_output(["dpkg", "-L", "libclc-22"], text=True).split()
        bitcode = next(name for name in files if name.endswith("/amdgcn-amd-amdhsa.bc"))
        subprocess.run(["llvm-dis-22", bitcode, "-o", libclc], check=True)
    if not eigen.exists():
        flags = "-O2 -g -ffast-math -w -Xclang -disable-llvm-passes -I/usr/include/eigen3"
        command = ["clang++-22", *flags.split(), "-S", "-emit-llvm", "-xc++", "-", "-o", str(eigen)]
        subprocess.run(command, input=EIGEN_PROGRAM, text=True, check=True)
    return libclc, eigen


def measure(command: list[str]) -> Usage:
    # Replacing the last output would wait for the disk to take it.
    OUTPUT.unlink(missing_ok=True)
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Usage(time.perf_counter() - start, usage.ru_maxrss / 1024)


def compare(binade: str, module: Path, passes: str, runs: int) -> bool:
    """The two take turns, so that noise falls on both; each keeps its best run."""
    arguments = ["-S", f"-passes={passes}", str(module), "-o", str(OUTPUT)]
    pairs = [
        (measure(["opt-22", *arguments]), measure([binade, "opt", *arguments])) for _ in range(runs)
    ]
    llvm, ours = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    speedup, memory = llvm.seconds / ours.seconds, ours.megabytes / llvm.megabytes
    print(
        f"{module.name} ({module.stat().st_size / 1e6:.0f} MB):"
        f" opt-22 {llvm.seconds:.2f} s, {llvm.megabytes:.0f} MB;"
        f" binade {ours.seconds:.2f} s, {ours.megabytes:.0f} MB;"
        f" {speedup:.1f} times as fast in {memory:.2f} of the memory"
    )
    return speedup >= LEAST_SPEEDUP and memory <= MOST_MEMORY


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binade", default=str(ROOT / "target/release/binade"))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    libclc, eigen = build_inputs()
    cases = [
        (libclc, "inferattrs,function(amdgpu-simplifylib,instsimplify)"),
        (eigen, "inferattrs,function(instsimplify)"),
    ]
    results = [compare(options.binade, module, passes, options.runs) for module, passes in cases]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
