"""Searches replayed on real fits, by the product's own opening, sampler and rule for the winner.

The fits are 48 points for each of two losses, from rates of 1e-5 to 4e-4 and ξ of 0.05 to 8. Each trained the small NLI
model on 333 problems of e-CARE, and scored 1,500 others. A replay validates on some of those. A point's true accuracy
comes from a smooth surface through all the fits, on the rest.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.measures.calibration import fit_temperature
from analysis.measures.pairs import pair_nll
from analysis.measures.search import Search
from tests.analysis.verdicts.whole_studies import run_search

LOSSES = ("margin", "cross_entropy")


class Replayed(NamedTuple):
    search: Search
    regret: float  # how many points the winner lies below the loss's best point
    calibration_loss: float


class Surface:
    """One loss's fits."""

    def __init__(self, path, loss):
        fits = pd.read_parquet(path).query("loss == @loss")
        self.gaps = np.stack(fits["gaps"]).astype(float)
        self.places = {"learning_rate": np.log(fits["rate"].to_numpy())}
        rate = self.places["learning_rate"] - np.log(1e-4)
        terms = [rate**0, rate, rate**2, rate**3]
        if loss == "margin":
            margin = self.places["margin"] = np.log(fits["margin"].to_numpy())
            terms += [margin, margin**2, rate * margin]
        self.smoother = np.column_stack(terms) @ np.linalg.pinv(np.column_stack(terms))

    def nearest(self, point, taken):
        """The fit that stands in for a point. A step in the rate matters about twice as much as one in ξ."""
        distance = sum(
            ((places - np.log(point[name])) / (2 if name == "margin" else 1)) ** 2
            for name, places in self.places.items()
        )
        distance[taken] = np.inf
        return int(distance.argmin())

    def replay(self, design, seed, validation):
        """`validation` marks the problems that the search sees."""
        taken = []

        def validate(point):
            taken.append(self.nearest(point, taken))
            return self.gaps[taken[-1], validation]

        search = run_search(design, list(self.places), seed, validate)
        winner = taken[search.winners["a"].number]
        truth = self.smoother @ (100 * np.mean(self.gaps[:, ~validation] > 0, axis=1))
        gaps = self.gaps[winner, ~validation]
        calibration_loss = np.mean(pair_nll(gaps) - pair_nll(gaps / fit_temperature(gaps)))
        return Replayed(search, truth.max() - truth[winner], calibration_loss)


def replay_searches(path, design, runs, problems=500):
    """For each run, the search of each loss."""
    generator, surfaces = np.random.default_rng(0), [Surface(path, loss) for loss in LOSSES]
    for seed in range(runs):
        validation = generator.permutation(surfaces[0].gaps.shape[1]) < problems
        yield [surface.replay(design, seed, validation) for surface in surfaces]
