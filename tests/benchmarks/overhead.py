"""What a preset costs from the command to its answer, and where the time outside fits goes."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.synthetic import usual_precision
from tests.benchmarks.timing import show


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
        last_fit = max(file.stat().st_mtime for file in Path(folder).glob("fits/*"))
    seconds = ended - began
    parts = {
        "planning": planned - began,
        "until the first trial": first_trial - planned,
        "starting trials and waiting for others": last_fit - first_trial - fitting,
        "after the last fit": ended - last_fit,
    }
    outside = "; ".join(f"{spent:.0f} {part}" for part, spent in parts.items())
    show(
        f"A worker's time outside fits in the preset `{args.preset}`, {args.precision}",
        f"{seconds - fitting:.0f} s ({outside})",
        f"The whole study, {seconds:.0f} s",
        f"{1 - fitting / seconds:.0%}",
    )


if __name__ == "__main__":
    main()
