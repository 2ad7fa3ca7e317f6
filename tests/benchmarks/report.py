"""The report's time and peak memory on one core, for large reranking tables and for a recorded study."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.record.study import RECORDED

# Queries, candidates, grades and seeds. Each table has two systems.
TABLES = {"1,000 queries of 1,000": (1000, 1000, 4, 3), "one premise of 5,000": (1, 5000, 5000, 5)}


def write_table(path, queries, candidates, grades, seeds):
    generator = np.random.default_rng(0)
    problem, hypothesis = np.indices((queries, candidates)).reshape(2, -1)
    rows = pd.DataFrame(
        {"problem": problem, "hypothesis": hypothesis, "grade": generator.integers(grades, size=len(problem))}
    )
    tables = (
        rows.assign(system=system, seed=seed, score=generator.normal(rows["grade"] / grades).astype(np.float32))
        for system in "ab"
        for seed in range(seeds)
    )
    table = pd.concat(tables, ignore_index=True)
    table.to_csv(path, index=False) if path.suffix == ".csv" else table.to_parquet(path)


def measure(name, path, out):
    start = time.perf_counter()
    command = [sys.executable, "-m", "analysis.report", path, "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"})
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    peak = usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
    print(f"  {name:36} {time.perf_counter() - start:6.1f} s  {peak:5.2f} GB", flush=True)


def main():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("The report, on one core")
    with tempfile.TemporaryDirectory() as folder:
        measure("the recorded study copa", RECORDED / "copa", folder)
        for name, size in TABLES.items():
            for path in (Path(folder, "scores.parquet"), Path(folder, "scores.csv")):
                # In a process of its own, since a child's peak memory starts from its parent's.
                code = f"from {__spec__.name} import *; write_table(Path({str(path)!r}), *{size})"
                subprocess.run([sys.executable, "-c", code], check=True)
                measure(f"{name}, as {path.suffix[1:]}", path, folder)


if __name__ == "__main__":
    main()
