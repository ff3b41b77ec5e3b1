"""What a command costs, for all the benchmarks."""

import os
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINADE = str(ROOT / "target/release/binade")


@dataclass(frozen=True, order=True)
class Usage:
    """Of a command and all that it starts."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: Sequence[str]) -> Usage:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], list(command), os.environ), 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    seconds = time.perf_counter() - start
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
