"""Decide SMT-LIB queries with Bitwuzla.

Reads a JSON list of queries from standard input. Prints `unsat` for each until one is not; for that
one it prints `sat` and a model, and stops. The argument is the processor time in seconds that
they may take together, after which a signal ends the process.
"""

import json
import signal
import sys

import bitwuzla  # type: ignore[import-not-found]


def decide(query: str) -> str:
    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(query, True, False)
    solver = parser.bitwuzla()
    result = solver.check_sat()
    if result != bitwuzla.Result.SAT:
        return str(result)
    model = {term.symbol(): solver.get_value(term).value(16) for term in parser.get_declared_funs()}
    return "sat " + " ".join(
        f"{name}={value}" for name, value in model.items() if value is not False
    )


def main() -> None:
    signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
    for query in json.load(sys.stdin):
        answer = decide(query)
        print(answer, flush=True)
        if answer != "unsat":
            return


if __name__ == "__main__":
    main()
