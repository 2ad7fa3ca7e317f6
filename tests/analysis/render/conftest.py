import numpy as np
import pandas as pd
import pytest

from analysis.gathering.gather import gather
from analysis.render.page import write_report
from tests.simulated import calibrated_gaps, simulate, table, toy_plan
from tests.tiny import toy_problems
from trainables.data.catalog import Dataset

NAMES = ["_α ≥ é 猫", "\x1b[2J=<b>$x^$ & 100%|", *(f"a-rather-long-name-of-system-{n}" for n in range(18))]  # noqa: RUF001


@pytest.fixture(scope="package")
def graded_report(tmp_path_factory):
    """A searched study of graded problems, on two test sets."""
    folder = tmp_path_factory.mktemp("graded")
    train, test, other = (toy_problems(30, seed=seed, graded=True) for seed in range(3))
    data = Dataset(name="toy", train=train, test=test, other_tests={"other": other})
    simulate(toy_plan(folder, "systems={_first: {}, β ≤ 2: {loss: ranknet}}", data=data))
    write_report(gather([folder]), folder)
    return folder


@pytest.fixture(scope="package")
def crowded(tmp_path_factory):
    """Twenty systems in a file, and their report. They give only choices, which spares the figures of calibration."""
    folder, generator = tmp_path_factory.mktemp("crowded"), np.random.default_rng(0)
    gaps = (calibrated_gaps(generator, 200, mean) > 0 for mean in np.linspace(4, 0.1, 20))
    scores = pd.concat(table(name, np.where(own, 1, -1), seeds=[""]) for name, own in zip(NAMES, gaps, strict=True))
    scores["score"] = scores["score"].eq(scores.groupby(["system", "problem"])["score"].transform("max")).astype(int)
    scores.assign(tag_kind=scores["problem"] % 2).to_csv(folder / "scores.csv", index=False)
    evidence = gather([folder / "scores.csv"])
    write_report(evidence, folder)
    return folder, evidence
