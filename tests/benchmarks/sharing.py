"""Whole trials that share one GPU, as plain processes: how many finish in a minute, with 1, 2, 4 and 8 at once."""

import argparse
import subprocess
import sys
import tempfile
import time

from tests.benchmarks.synthetic import problems, save_model
from trainables import Recipe, fit
from trainables.data.splits import split


def trial(backbone, size, folds):
    for fold in range(folds):
        train, held_out = split(problems(size), fold=fold, folds=folds)
        fit(Recipe(backbone=backbone), train, seed=fold).score(held_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", default="bert-base")
    parser.add_argument("--problems", type=int, default=500)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--at-once", type=int, nargs="+", default=[1, 2, 4, 8])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        settings = save_model(folder, args.shape), args.problems, args.folds
        code = f"import torch; torch.set_num_threads(1); from {__spec__.name} import trial; trial{settings}"
        for count in args.at_once:
            start = time.perf_counter()
            processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(count)]
            failed, seconds = sum(process.wait() != 0 for process in processes), time.perf_counter() - start
            print(f"{count} at once: {seconds:.0f} s, {60 * (count - failed) / seconds:.2f} a minute, {failed} failed")


if __name__ == "__main__":
    main()
