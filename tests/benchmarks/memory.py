"""A worker's memory over 30 short BERT-base fits, each on other problems."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile

from tests.benchmarks.synthetic import problems, save_model, usual_precision
from trainables import Recipe


def work(backbone, precision, fits):
    from analysis.record.schema import Phase
    from study.execution.fitting import run_fit
    from study.record.protocol import Fit

    recipe, peaks = Recipe(backbone=backbone, epochs=1, precision=precision), []
    for seed in range(fits):
        fit = Fit(id="", system="margin", recipe=recipe, revision="", trial=0, phase=Phase.SEARCH, seed=seed)
        run_fit(fit, problems(50, seed), {"": problems(4, seed)})
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20))
    print(f"A worker's peak memory in GB: bert-base, {precision}")
    print("  " + ", ".join(f"fit {n}: {peaks[n - 1]:.2f}" for n in (1, 2, 5, 10, 20, 30) if n <= fits))


def main():
    from study.memory import allocator_settings

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--precision", default=usual_precision())
    parser.add_argument("--fits", type=int, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        code = f"from {__spec__.name} import work; work{save_model(folder, 'bert-base'), args.precision, args.fits}"
        subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | allocator_settings())


if __name__ == "__main__":
    main()
