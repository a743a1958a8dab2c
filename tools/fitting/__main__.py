"""Fits the embedded back end's heads again, writes their files, and prints cross-validated figures."""

import argparse
from pathlib import Path

from tools.fitting.grader import fit_grader
from tools.fitting.labels import fit_labels
from tools.fitting.points import fit_points
from tools.fitting.threads import graded_threads, labelled_threads
from wardround.models.local.encoders import LocalModels
from wardround.warehouse.home import Home


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.fitting")
    parser.add_argument("data", type=Path, help="The folder of public data: see docs/benchmarks.md.")
    parser.add_argument("--only", choices=("threads", "grader"), help="The grader takes half an hour on two cores.")
    parser.add_argument("--home", type=Path, default=Path(".fitting"), help="Keeps the models' outputs between runs.")
    parser.add_argument("--verdicts", type=Path, help="Write the grader's cross-validated verdicts to this file.")
    options = parser.parse_args()
    models = LocalModels(Home(options.home))
    if options.only != "grader":
        threads = list(labelled_threads(options.data))
        print(*fit_points(threads, list(graded_threads(options.data)), models), *fit_labels(threads), sep="\n")
    if options.only != "threads":
        for line in fit_grader(options.data, models, options.verdicts):
            print(line, flush=True)


if __name__ == "__main__":
    main()
