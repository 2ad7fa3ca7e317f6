"""A paragraph on how a study was run, made from its record, for a paper."""

from collections import Counter
from typing import Any

from analysis.measures.metrics import METRICS
from analysis.record.schema import OPENING_TRIALS, Phase
from analysis.record.study import Study
from analysis.text.answers import describe_seeds
from analysis.text.wording import count, describe_settings, describe_space, describe_value, duration, joined, listed
from analysis.verdicts.evidence import Evidence
from trainables.recipe import Recipe
from trainables.system import System, in_common

STATED = ("optimizer", "learning_rate", "margin", "batch_size", "epochs")  # even where they are the usual ones


def fixed_settings(study: Study, name: str) -> dict[str, Any]:
    """A system's main settings, and any others that set it apart, but for those that its search chose."""
    systems, usual = study.info.systems, Recipe().to_json()
    system = systems[name]

    def is_notable(setting: str, value: object) -> bool:
        differs = any(other.fixed.get(setting, value) != value for other in systems.values())
        if setting == "loss":
            return value != name
        return differs or (setting != "backbone" and (setting in STATED or value != usual.get(setting)))

    return {setting: value for setting, value in system.fixed.items() if is_notable(setting, value)}


def describe_backbones(*systems: System) -> str:
    names = (name for system in systems for name in system.choices("backbone"))
    return " or ".join(map(describe_value, dict.fromkeys(names)))


def describe_methods(evidence: Evidence, study: Study) -> str:
    parts = (
        _data(study),
        _models(study),
        _search(study),
        _finals(evidence, study),
        _compute(study),
        _test(evidence, study),
    )
    return joined(parts)


def _data(study: Study) -> str:
    sizes, data = Counter(study.problems["test"]), study.info.data

    def of(name: str) -> str:
        """Data that came from memory has no name of its own."""
        return "" if study.info.is_from_python and name in (data.name, "test") else f" of {name}"

    tests = listed([count(sizes[name], "test problem") + of(name) for name in data.tests])
    tested = f"tested on {tests}" if study.info.config.final.seeds else "scored no test set"
    used = f"We used {count(sizes[''], 'training problem')}{of(data.name)}, and {tested}."
    if study.info.is_cross_validated:
        folds, others = study.info.config.final.folds, list(data.tests)[1:]
        used = f"We tested on all {count(sizes[''], 'problem')}{of(data.name)}, by {folds}-fold cross-validation"
        used += f", and on {listed(others)}." if others else "."
    return " ".join([used, *map(str, data.caveats)])


def _models(study: Study) -> str:
    """Every setting that has an effect: once if all trained systems share it, and else with each system."""
    systems, revisions = study.info.systems.values(), study.info.revisions
    backbones = [f"{describe_value(name)} (revision {revision[:8]})" for name, revision in revisions.items()]
    shared = in_common([system.fixed for system in systems if system.is_trained])
    shared.pop("backbone", None)

    def describe(system: System) -> str:
        plain = {"loss": system.name} | (shared if system.is_trained else {})
        if len(revisions) == 1:
            plain["backbone"] = next(iter(revisions))
        own = {name: value for name, value in system.fixed.items() if (name, value) not in plain.items()}
        return f"{system.name} ({describe_settings(own)})" if own else system.name

    units = "losses" if all(system.name == system.loss for system in systems) else "systems"
    sentences = [f"The scorer was {listed(backbones)}, with these {units}: {listed(list(map(describe, systems)))}."]
    if shared:
        sentences.append(f"Each trained system had {describe_settings(shared)}.")
    if not all(system.recipe.is_used_as_it_is for system in systems):
        sentences.append("The learning rate warmed up and then fell, both linearly.")
    return " ".join(sentences)


def _search(study: Study) -> str:
    if study.trials.empty:
        return "No setting was tuned."
    searchers: dict[str, list[str]] = {}  # by what they searched
    for name, system in study.info.systems.items():
        if system.is_trained:
            searchers.setdefault(describe_space(system.space) if system.space else "nothing", []).append(name)
    trials = max(Counter(study.trials["system"]).values())
    has_tpe = trials > OPENING_TRIALS and not study.info.is_cross_validated
    sampler = ", with Optuna's TPE sampler after the first few" if has_tpe else ""
    folds = study.info.config.search.folds
    validation = f"{folds}-fold cross-validation on" if folds > 1 else "a held-out fifth of"
    searched = "; ".join(f"{listed(names)} searched {space}" for space, names in searchers.items())
    chosen = [
        f"{describe_settings(best.params)} for {name}" for name, best in study.search.winners.items() if best.params
    ]
    outcome = f" The best had {'; '.join(chosen)}." if chosen else ""
    return (
        f"Each trained system had {count(trials, 'trial')}, judged by {METRICS[study.metric].label} in "
        f"{validation} the training problems{sampler}: {searched}.{outcome}"
    )


def _finals(evidence: Evidence, study: Study) -> str:
    finals = study.fits[study.fits["phase"] == Phase.FINAL]
    if finals.empty:
        return ""
    if not study.info.trains_any:
        return "Each system was scored once, and none was fitted to the training problems."
    seeds = describe_seeds(evidence, study)
    collapsed, failed = finals["collapsed"].sum(), finals["failed"].sum()
    troubles = "None of these runs collapsed or failed."
    if collapsed or failed:
        troubles = f"Of these {len(finals)} runs, {collapsed} collapsed and were kept, and {failed} failed."
    if study.info.is_cross_validated:
        fitted = f"Each fold was scored under {seeds}, by models that were trained on the other folds"
        chosen = " with the settings that did best on those" if study.search.winners else ""
        return f"{fitted}{chosen}. {troubles}"
    fitted = f"Each trained system was fitted to all training problems under the same {seeds}."
    return f"{fitted} {troubles} No setting or seed was chosen by a test score."


def _compute(study: Study) -> str:
    fits, versions = study.fits.drop_duplicates("fit"), study.info.versions
    if fits["device"].isna().all():
        return ""
    devices, precisions = (listed(list(fits[column].dropna().unique())) for column in ("device", "precision"))
    libraries = listed([f"{name} {version}" for name, version in versions.items() if name != "python"])
    took = f"The study's {count(len(fits), 'run')} took {duration(fits['seconds'].sum())} of workers' time on {devices}"
    return took + (f" in {precisions}" if precisions else "") + (f", with {libraries}" if libraries else "") + "."


def _test(evidence: Evidence, study: Study) -> str:
    if not evidence.within(study):
        return ""
    with_luck = ""
    if any(comparison.whatever_the_search for comparison in evidence.within(study)):
        with_luck = (
            " That compares the recipes as they were tuned. For a claim that holds whatever the search, a third term "
            "comes from resampling the trials."
        )
    has_both = len({system.recipe.is_used_as_it_is for system in study.info.systems.values()}) > 1
    apart = ""
    if has_both:
        apart = ". The system that won in validation is tested against the untrained one alone, and the others together"
    return (
        f"Differences are tested with a two-sided t test at 5%.{_looks(study)} The variance has terms for the test "
        "problems and the seeds (paired between systems), with their shared noise counted once, and "
        f"Welch-Satterthwaite degrees of freedom.{with_luck} No term covers the choice of training data. "
        f"p-values and intervals are Holm-corrected over the pairs of systems{apart}. Two systems count as equivalent "
        f"if the interval of their difference lies within {evidence.tolerance:g} points of zero."
    )


def _looks(study: Study) -> str:
    info = study.info
    rounds = info.config.final.rounds
    if info.looks == 1:
        return ""
    planned = f", with {listed(list(map(str, rounds)))} seeds until the answer was settled" if len(rounds) > 1 else ""
    extended = ", counting those before it was extended" if info.looks > len(rounds) else ""
    return f" That level is split evenly over {info.looks} possible looks at the test scores{planned}{extended}."
