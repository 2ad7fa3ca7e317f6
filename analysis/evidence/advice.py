"""What a study recommends: its best settings, the model to take, and the command that would settle it."""

import shlex
from collections.abc import Sequence

from analysis.measures.metrics import METRICS
from analysis.record.folder import exported_fit
from analysis.record.results import Results
from analysis.render.wording import describe_settings
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.tolerance import TOLERANCE


def recommend_settings(study: Results, *, named: bool) -> str:
    """The search's best trial of all, in a sentence. The study must have a winner."""
    best = next(iter(study.winners.values()))
    search = f"The search of {study.name}" if named else "The search"
    system = best.system if study.info.config.systems else f"the {best.system} loss"
    metric = METRICS[study.metric]
    return (
        f"{search} recommends {system} with {describe_settings(best.params)}: "
        f"{metric.describe(best.value)} {metric.label} in validation."
    )


def recommend_model(study: Results, *, named: bool) -> str:
    """The model to take, and why. No test score plays a part, so that the model's stays a fair estimate."""
    models = study.models
    config = study.info.config
    trained_first = sorted(config.names, key=lambda system: not config.is_trained(system))
    best_first, unit = list(dict.fromkeys([*study.winners, *trained_first])), "system" if config.systems else "loss"
    collapsed = set(study.fits["fit"][study.fits["collapsed"]])
    saved = [system for system in best_first if system in models]
    sound = [system for system in saved if exported_fit(models[system]) not in collapsed]
    favourite, chosen = best_first[0], (sound or saved)[0]

    if not sound:
        why = "but every model collapsed in training, so expect little of it"
    elif favourite not in models:
        why = f"since {favourite} has no saved model"
    elif favourite != chosen:
        why = f"since {favourite}'s model collapsed"
    elif len(best_first) == 1:
        why = f"the study's only {unit}"
    elif study.winners:
        why = f"the search's best {unit}"
    else:
        why = f"the first {unit} listed, since no search ranked them"
    folder = f"{study.name}/models" if named else "models"
    return f"Recommended model: {folder}/{chosen}, {why}."


def recommend_seeds(study: Results, comparisons: Sequence[Comparison]) -> str | None:
    """The command that adds seeds, if that alone would settle any of the study's comparisons."""
    needs = [comparison.needs for comparison in comparisons if comparison.needs]
    seeds = max((need.seeds or 0 for need in needs if not need.problems), default=0)
    if seeds <= study.info.config.final.seeds:
        return None
    words = [word for word in shlex.split(study.info.command) if not word.startswith("final.seeds=")]
    words += [f"final.seeds={seeds}", "--out", str(study.folder)]
    tolerance = f"{100 * comparisons[0].tolerance:g}"
    if tolerance != f"{TOLERANCE:g}":
        words += ["--tolerance", tolerance]
    return f"To add the seeds, once, since each further look risks a false alarm: {shlex.join(words)}"
