#!/usr/bin/env python3
"""Time `binade opt` and `opt-22` from bitcode to text, and fail unless binade is twice as fast in
no more memory. The figures in docs/bitcode.md are for amdgcn-amd-amdhsa.bc of Debian's libclc-22.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
import time

PASSES = "-passes=inferattrs,function(amdgpu-simplifylib,instsimplify)"
LEAST_SPEEDUP = 2


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU and peak MB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bitcode")
    parser.add_argument("--binade", default="target/release/binade")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    programs = {"binade": [options.binade, "opt"], "opt-22": ["opt-22"]}
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["-S", PASSES, options.bitcode, "-o", f"{folder}/out.ll"]
        # Taking turns spreads other load over both.
        rounds = [[measure(p + arguments) for p in programs.values()] for _ in range(options.runs)]
    ours, theirs = ([statistics.median(f) for f in zip(*runs)] for runs in zip(*rounds))
    for name, (wall, cpu, memory) in zip(programs, (ours, theirs)):
        print(f"{name}: {wall:.2f} s, {cpu:.2f} s of CPU, {memory:.0f} MB")
    speedup, share = theirs[0] / ours[0], ours[2] / theirs[2]
    print(f"{speedup:.1f} times as fast, in {share:.2f} of the memory")
    return int(speedup < LEAST_SPEEDUP or share > 1)


if __name__ == "__main__":
    sys.exit(main())
