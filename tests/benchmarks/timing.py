"""Timing the sides of a comparison, and printing the rows of the table in docs/performance.md."""

import os
import subprocess
import sys
import time


def use_one_core():
    """As a study gives each fit."""
    import torch

    torch.set_num_threads(1)
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run_python(*words):
    subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def race(sides, rounds):
    """Times the sides in turn, and returns each one's best time."""
    times = [{name: seconds_of(side) for name, side in sides.items()} for _ in range(rounds)]
    return {name: min(of_round[name] for of_round in times) for name in sides}


def show(work, ours, compared_with="", result=""):
    print(f"| {work} | {ours} | {compared_with} | {result} |", flush=True)


def show_race(work, ours, peers):
    """`peers` has the seconds of each, by name. The fastest counts."""
    fastest, *others = sorted(peers, key=peers.get)
    compared_with = f"{fastest}, {peers[fastest]:.1f} s"
    if others:
        compared_with += f" ({'; '.join(f'{name}, {peers[name]:.1f}' for name in others)})"
    show(work, f"{ours:.1f} s", compared_with, f"{peers[fastest] / ours:.2f} times as fast")
