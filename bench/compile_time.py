#!/usr/bin/env python3
"""Time `binade cc` against plain clang on Debian's libstb-dev and libeigen3-dev, and on one small
function. Fails if it takes over 1.3 times as long, or 1.6 on the small one. Prints rows of the table
in docs/cc.md.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from usage import BINADE, measure

MOST_SLOWDOWN = 1.3
SMALL = "one_function.c"
MOST_SLOWDOWN_IF_SMALL = 1.6
MORE_RUNS_IF_SMALL = 10
SOURCES = {
    SMALL: "#include <math.h>\ndouble f(double x) { return sin(x) * x + 1; }\n",
    "stb_image.c": "#define STB_IMAGE_IMPLEMENTATION\n#include <stb/stb_image.h>\n",
    "stb_truetype.c": "#define STB_TRUETYPE_IMPLEMENTATION\n#include <stb/stb_truetype.h>\n",
    "stb_vorbis.c": "#include <stb/stb_vorbis.h>\n",
    "eigen.cpp": """#include <eigen3/Eigen/Dense>
using namespace Eigen;
VectorXd solve(const MatrixXd& a, const VectorXd& b) { return a.partialPivLu().solve(b); }
ArrayXf activate(const ArrayXf& x) { return x.tanh() * x.exp() + x.pow(2.2f); }
""",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binade", default=BINADE)
    parser.add_argument("--compile", default="clang-22 -O2 -ffast-math")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    is_too_slow = False
    with tempfile.TemporaryDirectory() as folder:
        for name, text in SOURCES.items():
            source = Path(folder, name)
            source.write_text(text)
            clang = [*options.compile.split(), "-w", "-c", str(source), "-o", f"{folder}/out.o"]
            commands = (clang, [options.binade, "cc", *clang])
            runs = options.runs * (MORE_RUNS_IF_SMALL if name == SMALL else 1)
            rounds = [[measure(each).cpu_seconds for each in commands] for _ in range(runs)]
            plain, wrapped = (min(times) for times in zip(*rounds))
            ratio = wrapped / plain
            is_too_slow |= ratio > (MOST_SLOWDOWN_IF_SMALL if name == SMALL else MOST_SLOWDOWN)
            print(f"| `{name}` | {plain:.2f} | {wrapped:.2f} | {ratio:.2f} |", flush=True)
    return int(is_too_slow)


if __name__ == "__main__":
    sys.exit(main())
