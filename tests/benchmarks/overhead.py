"""What a preset costs from the command to its answer, and where the time outside fits goes."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.synthetic import usual_precision


def run_preset(preset, folder, precision):
    """The times at which the command began, had shown its plan, and ended."""
    command = [sys.executable, "-m", "study.search", "--config", preset, "--out", folder, "keep_text=false"]
    began = time.time()
    with subprocess.Popen([*command, f"recipe.precision={precision}"], stdout=subprocess.PIPE, text=True) as study:
        shown = {line.partition(" ")[0]: time.time() for line in study.stdout}
    if study.returncode:
        sys.exit(study.returncode)
    return began, shown["Folder"], time.time()


def seconds_in_fits(folder):
    """How long a study's average worker spent in fits."""
    import analysis  # late, so that a peer's process does not pay for it

    results = analysis.load(folder)
    return results.fits["seconds"].sum() / results.manifest["hardware"]["workers"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="sample")
    parser.add_argument("--precision", choices=["fp32", "bf16"], default=usual_precision())
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        began, planned, ended = run_preset(args.preset, folder, args.precision)
        fitting = seconds_in_fits(folder)
        first_trial = min(file.stat().st_mtime for file in Path(folder).glob("trials/*.json"))
        [answer, *_] = json.loads(Path(folder, "summary.json").read_text())["comparisons"]
        last_fit = max(file.stat().st_mtime for file in Path(folder).glob("fits/*"))
    seconds = ended - began
    core_minutes = seconds * os.cpu_count() / 60
    print(f"{args.preset}, {args.precision}: {seconds:.0f} s to the report, or {core_minutes:.0f} core-minutes")
    print(f"  {answer['sentence']}")
    print(f"  A worker spends {fitting:.0f} s in fits, and {1 - fitting / seconds:.1%} of its time outside them:")
    parts = {
        "from the command to the plan": planned - began,
        "from the plan to the first trial": first_trial - planned,
        "starting its trials, and waiting for the others": last_fit - first_trial - fitting,
        "after the last fit": ended - last_fit,
    }
    for part, spent in parts.items():
        print(f"  {spent:7.1f} s  {part}")


if __name__ == "__main__":
    main()
