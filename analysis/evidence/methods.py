"""A paragraph on how a study was run, made from its record, for a paper."""

from collections import Counter
from pathlib import Path
from typing import Any

from analysis.evidence.evidence import Evidence
from analysis.measures.metrics import METRICS
from analysis.record.results import Results
from analysis.record.schema import LATER_FIELDS, OPENING_TRIALS, Phase, SavedConfig, SavedRange
from analysis.render.wording import NAMES, count, describe_settings, duration, listed

STATED = ("optimizer", "learning_rate", "margin", "batch_size", "epochs")  # even where they are the usual ones
OF_ONE_LOSS = {"margin": "margin"}  # by setting
IN_A_PAPER = ("weight_decay", "warmup", "max_length")


def fixed_settings(config: SavedConfig, system: str) -> dict[str, Any]:
    """What a system sets, and its other main settings, but for those that its search chose."""
    recipe, searched = config.recipe_of(system), config.space_of(system)
    names = [name for name, usual in LATER_FIELDS.items() if recipe[name] != usual]
    names += STATED if config.is_trained(system) else ["epochs"]
    options = {}
    if config.systems:
        own, options = config.systems[system].model_extra or {}, config.systems[system].loss_options
        names = ["loss", *own, *names] if config.is_trained(system) else [*own, *names]
    names = [name for name in names if name not in searched and OF_ONE_LOSS.get(name, recipe["loss"]) == recipe["loss"]]
    return {name: _without_folder(recipe[name]) for name in names} | options


def _without_folder(value: Any) -> Any:
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def describe_methods(evidence: Evidence, study: Results) -> str:
    parts = (_data(study), _models(study), _search(study), _finals(study), _compute(study), _test(evidence, study))
    return " ".join(filter(None, parts))


def _data(study: Results) -> str:
    sizes, data = Counter(study.problems["test"]), study.info.data
    tests = listed([f"{count(sizes[name], 'test problem')} of {name}" for name in data.benchmarks])
    tested = f"tested on {tests}" if study.info.config.final.seeds else "scored no test set"
    return f"We used {count(sizes[''], 'training problem')} of {data.name}, and {tested}. {data.caveat}".strip()


def _models(study: Results) -> str:
    config = study.info.config
    backbones = [
        f"{_without_folder(name)} (revision {revision[:8]})" for name, revision in study.info.revisions.items()
    ]
    systems = [f"{system} ({describe_settings(fixed_settings(config, system))})" for system in config.names]
    searched_by_any = {name for params in study.trials["params"] for name in params}
    shared = describe_settings({name: config.recipe[name] for name in IN_A_PAPER if name not in searched_by_any})
    return (
        f"The scorer was {listed(backbones)}, with these {'systems' if config.systems else 'losses'}: "
        f"{listed(systems)}. The learning rate warmed up and then fell, both linearly; other settings were {shared}."
    )


def _search(study: Results) -> str:
    config = study.info.config
    if study.trials.empty:
        return "No setting was tuned."
    spans: dict[str, None] = {}
    for trial in study.trials.to_dict("records"):
        space = config.space_of(trial["system"])
        spans |= {_describe_span(name, space[name]): None for name in trial["params"]}
    trials = max(Counter(study.trials["system"]).values())
    sampler = ", with Optuna's TPE sampler after the first few" if trials > OPENING_TRIALS else ""
    folds = config.search.folds
    validation = f"{folds}-fold cross-validation on" if folds > 1 else "a held-out fifth of"
    over = f" over {listed(list(spans))}" if spans else ""
    chosen = [f"{describe_settings(best.params)} for {name}" for name, best in study.winners.items() if best.params]
    outcome = f" The best had {'; '.join(chosen)}." if chosen else ""
    return (
        f"Each trained system had {count(trials, 'trial')}{over}, judged by {METRICS[study.metric].label} in "
        f"{validation} the training problems{sampler}.{outcome}"
    )


def _describe_span(name: str, span: SavedRange | list[Any]) -> str:
    if isinstance(span, SavedRange):
        return f"{NAMES.get(name, name)} from {span.low:g} to {span.high:g}{' (log scale)' if span.log else ''}"
    return f"{NAMES.get(name, name)} {' or '.join(str(_without_folder(choice)) for choice in span)}"


def _finals(study: Results) -> str:
    finals = study.fits[study.fits["phase"] == Phase.FINAL]
    if finals.empty:
        return ""
    if not study.info.config.trains_any:
        return "Each system was scored once, and none was fitted to the training problems."
    seeds = count(study.info.config.final.seeds, "seed")
    collapsed, failed = finals["collapsed"].sum(), finals["failed"].sum()
    troubles = "None of these runs collapsed or failed."
    if collapsed or failed:
        troubles = f"Of these {len(finals)} runs, {collapsed} collapsed and were kept, and {failed} failed."
    return (
        f"Each trained system was fitted to all training problems under the same {seeds}. {troubles} "
        "No choice was made by a test score."
    )


def _compute(study: Results) -> str:
    fits, versions = study.fits.drop_duplicates("fit"), study.info.versions
    if fits["device"].isna().all():
        return ""
    devices, precisions = (listed(list(fits[column].dropna().unique())) for column in ("device", "precision"))
    libraries = listed([f"{name} {version}" for name, version in versions.items() if name != "python"])
    return (
        f"The study's {count(len(fits), 'run')} took {duration(fits['seconds'].sum())} of workers' time on {devices}"
        f"{f' in {precisions}' if precisions else ''}{f', with {libraries}' if libraries else ''}."
    )


def _test(evidence: Evidence, study: Results) -> str:
    if not evidence.within(study):
        return ""
    terms = ["the test problems", "the seeds (paired between systems)"]
    if len(study.trials) > len(study.winners):
        terms.append("the search (by resampling its trials)")
    return (
        "Differences are tested with a two-sided t test at 5%. Its variance is the sum of terms for "
        f"{listed(terms)}, with Welch-Satterthwaite degrees of freedom. p-values are "
        "Holm-corrected over the pairs of systems. Two systems count as equivalent if the 95% interval of their "
        f"difference lies within {evidence.tolerance:g} points of zero."
    )
