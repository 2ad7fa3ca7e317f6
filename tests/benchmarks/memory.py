"""A worker's memory over 30 short BERT-base fits, each on other problems."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import replace

from tests.benchmarks.synthetic import PUBLISHED, problems, save_model


def work(backbone, precision, fits):
    from study.execution.fitting import run_fit
    from study.record.protocol import Fit

    recipe, peaks = replace(PUBLISHED, backbone=backbone, epochs=1, precision=precision), []
    for seed in range(fits):
        fit = Fit(id="", system="margin", recipe=recipe, revision="", trial=0, fold=0, seed=seed)
        run_fit(fit, problems(50, seed), {"": problems(4, seed)})
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20))
    print(f"A worker's peak memory in GB: bert-base, {precision}")
    print("  " + ", ".join(f"fit {n}: {peaks[n - 1]:.2f}" for n in (1, 2, 5, 10, 20, 30) if n <= fits))


def main():
    from study.memory import allocator_settings

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--fits", type=int, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        code = f"from {__spec__.name} import work; work{save_model(folder, 'bert-base'), args.precision, args.fits}"
        subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | allocator_settings())


if __name__ == "__main__":
    main()
