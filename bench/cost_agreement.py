#!/usr/bin/env python3
"""Spearman's rank correlation between binade's and LLVM 22's costs of the same instructions.

Usage: bench/cost_agreement.py BINADE FILE.ll [OPTION]...   (options such as -mcpu go to both)
"""

import bisect
import re
import statistics
import subprocess
import sys


def costs(command: list[str], heading: str, entry: str) -> dict[str, list[tuple[str, str]]]:
    """By function, each instruction's cost and text."""
    done = subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True
    )
    _, *parts = re.split(heading, done.stderr, flags=re.MULTILINE)
    return {
        name: re.findall(entry, body, flags=re.MULTILINE)
        for name, body in zip(parts[::2], parts[1::2])
    }


def ranks(values: tuple[int, ...]) -> list[int]:
    """Twice each value's rank. Ties share the middle of theirs."""
    ordered = sorted(values)
    return [bisect.bisect_left(ordered, it) + bisect.bisect_right(ordered, it) for it in values]


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    arguments = ["-passes=print<cost-model>", *sys.argv[2:]]
    ours = costs([sys.argv[1], "opt", *arguments], r'^costs of @"?(.*?)"?:$', r"^ *(\d+)  (.*)")
    theirs = costs(
        ["opt-22", "-disable-output", *arguments],
        r"^Printing analysis .* for function '(.*)':$",
        r"^Cost Model: (?:Found an estimated cost of )?(\S+) .*?instruction: (.*)",
    )
    pairs = [
        (int(own), int(other))
        for name, listed in ours.items()
        if len(listed) == len(theirs.get(name, []))
        for (own, _), (other, _) in zip(listed, theirs[name])
        if other.isdigit()
    ]
    first, second = zip(*pairs)
    agreement = statistics.correlation(ranks(first), ranks(second))
    print(f"{agreement:.2f} over {len(pairs)} of {sum(map(len, ours.values()))} instructions")


if __name__ == "__main__":
    main()
