#!/usr/bin/env python3
"""Time `binade opt` beside LLVM's `opt-22` on large modules, which this builds.

Needs Debian's llvm-22, clang-22, libclc-22 and libeigen3-dev, and `cargo build --release`.
Exits 1 if the default pipeline is less than 6 times as fast on text as LLVM's passes for the same
job, or less than twice on bitcode, or if it needs more memory.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from usage import BINADE, ROOT, Usage, measure

INPUTS = ROOT / "target/bench"
OUTPUT = INPUTS / "out.ll"
LLVM_PASSES = "mem2reg,instcombine<no-verify-fixpoint>,dce"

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


def build_inputs() -> tuple[Path, Path, Path]:
    files = subprocess.check_output(["dpkg", "-L", "libclc-22"], text=True).split()
    bitcode = Path(next(name for name in files if name.endswith("/amdgcn-amd-amdhsa.bc")))
    libclc, eigen = INPUTS / "libclc.ll", INPUTS / "eigen.ll"
    INPUTS.mkdir(parents=True, exist_ok=True)
    if not libclc.exists():
        subprocess.run(["llvm-dis-22", bitcode, "-o", libclc], check=True)
    if not eigen.exists():
        flags = "-O2 -g -ffast-math -w -Xclang -disable-llvm-passes -I/usr/include/eigen3"
        command = ["clang++-22", *flags.split(), "-S", "-emit-llvm", "-xc++", "-", "-o", str(eigen)]
        subprocess.run(command, input=EIGEN_PROGRAM, text=True, check=True)
    return libclc, eigen, bitcode


def write_anew(command: list[str]) -> Usage:
    # Replacing the last output would wait for the disk to take it.
    OUTPUT.unlink(missing_ok=True)
    return measure(command)


def compare(binade: str, module: Path, runs: int) -> bool:
    """The two take turns, so that noise falls on both; each keeps its best run."""
    arguments = ["-S", str(module), "-o", str(OUTPUT)]
    commands = (["opt-22", f"-passes={LLVM_PASSES}", *arguments], [binade, "opt", *arguments])
    pairs = [[write_anew(command) for command in commands] for _ in range(runs)]
    llvm = min(pair[0] for pair in pairs)
    ours = min(pair[1] for pair in pairs)
    speedup = llvm.seconds / ours.seconds
    memory = ours.megabytes / llvm.megabytes
    print(
        f"{module.name} ({module.stat().st_size / 1e6:.0f} MB):"
        f" opt-22 {llvm.seconds:.2f} s, {llvm.megabytes:.0f} MB;"
        f" binade {ours.seconds:.2f} s, {ours.megabytes:.0f} MB;"
        f" {speedup:.1f} times as fast, {llvm.cpu_seconds / ours.cpu_seconds:.1f} by processor time,"
        f" in {memory:.2f} of the memory"
    )
    return speedup >= (2 if module.suffix == ".bc" else 6) and memory <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binade", default=BINADE)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    results = [compare(options.binade, module, options.runs) for module in build_inputs()]
    return int(not all(results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
