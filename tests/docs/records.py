"""The recorded studies' figures, written as the manual writes them."""

from functools import cache

import analysis
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.measures.metrics import METRICS
from analysis.record.study import RECORDED

NAMES = {"cross_entropy": "cross-entropy", "ranknet": "RankNet"}


@cache
def evidence(*studies):
    return gather([RECORDED / study for study in studies])


@cache
def results(study):
    return analysis.load(RECORDED / study)


def measured(study, system):
    """A system's entry in summary.json."""
    return to_json(evidence(study))["systems"][system]


def as_tuned(entry):
    return entry | (entry["as_tuned"] or {})


def compared(summary, a, b, metric, *, with_search=False):
    """The entry of summary.json for a minus b, in either order. By default it is of the tuned recipes."""
    [entry] = (each for each in summary["comparisons"] if {each["a"], each["b"]} == {a, b} and each["metric"] == metric)
    entry = entry if with_search else as_tuned(entry)
    if entry["a"] == a:
        return entry
    verdict = {"better": "worse", "worse": "better"}.get(entry["verdict"], entry["verdict"])
    return entry | {
        "difference": -entry["difference"],
        "low": -entry["high"],
        "high": -entry["low"],
        "verdict": verdict,
    }


def label(system):
    return NAMES.get(system, system)


def percent(share):
    return f"{100 * share:.1f}"


def accuracy(system, metric="accuracy"):
    """The mean, with the standard deviation between seeds if there are several."""
    if system["seeds"] < 2:
        return percent(system[metric])
    return f"{percent(system[metric])} ± {percent(system['sd'][metric])}"


def interval(system):
    return " to ".join(map(percent, system["interval"]["accuracy"]))


def difference(comparison):
    """With more digits where an end would round to zero."""
    measure, ends = METRICS[comparison["metric"]], (comparison["low"], comparison["high"])
    places = next(
        places for places in range(measure.places, 7) if all(round(measure.scale * end, places) for end in ends)
    )
    low, high = (measure.amount(end, "+", places) for end in ends)
    return f"{measure.amount(comparison['difference'], '+')} ({low} to {high})"


def verdict(comparison):
    if comparison["verdict"] == "inconclusive" and comparison["equivalent"]:
        return "equivalent"
    return comparison["verdict"]


def judged(comparison):
    bound = "; a lead of 2 is ruled out" if comparison["gain_ruled_out"] == "margin" else ""
    return f"{difference(comparison)}, {verdict(comparison)}{bound}"


def flagged(share, collapsed):
    return f"{percent(share)} †" if collapsed else percent(share)


def seeds(study, system):
    """Each seed's accuracy, and whether it collapsed."""
    fits = results(study).fits.query("phase == 'final' and system == @system")
    collapsed = set(fits["seed"][fits["collapsed"]])
    return [(seed["accuracy"], seed["seed"] in collapsed) for seed in measured(study, system)["per_seed"]]


def by_seed(study, system):
    return ", ".join(flagged(*seed) for seed in seeds(study, system))


def range_of_seeds(study, system):
    each = seeds(study, system)
    return f"{flagged(*min(each))}, {flagged(*max(each))}" if len(each) > 1 else ""


def gaps_by_fold(study, trial=0):
    """For each fold of a trial on COPA: the right alternatives' scores minus the wrong ones', and if it collapsed."""
    scores = results(study).scores
    for fit in results(study).fits.query("phase == 'search' and trial == @trial").itertuples():
        of_fit = scores[scores["fit"] == fit.fit].pivot(index="problem", columns="grade", values="score")
        yield (of_fit[1] - of_fit[0]).to_numpy(float), fit.collapsed


def noise_of(study):
    """The parts of one seed's difference between the losses, from the mean squares of its seeds by problems."""
    finals = results(study).scores.query("phase == 'final'")
    scores = finals.pivot(index=["system", "seed", "problem"], columns="grade", values="score")
    right = 100.0 * (scores[1] > scores[0])
    table = (right["margin"] - right["cross_entropy"]).unstack().to_numpy()
    seeds, problems = table.shape
    rest = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    of_answers = (rest**2).sum() / (seeds - 1) / (problems - 1)
    of_problems = (table.mean(axis=0).var(ddof=1) - of_answers / seeds) / problems
    of_seeds = table.mean(axis=1).var(ddof=1) - of_answers / problems
    return tuple(max(0, variance) ** 0.5 for variance in (of_problems, of_seeds, of_answers / problems))
