"""What a study recommends: its best settings, the model to take, and the command that would settle it."""

import shlex
from collections.abc import Sequence

from analysis.measures.metrics import METRICS
from analysis.record.folder import exported_fit
from analysis.record.results import Results
from analysis.render.wording import describe_settings, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.tolerance import TOLERANCE

ONCE = "Add them once, since each further look risks a false alarm"


def describe_best_trial(study: Results, *, named: bool) -> str:
    """The search's best trial of all, in a sentence. The study must have a winner."""
    best = next(iter(study.winners.values()))
    search = f"In the search of {study.name}" if named else "In the search"
    system = best.system if study.info.config.systems else f"the {best.system} loss"
    metric = METRICS[study.metric]
    return (
        f"{search}, {system} did best, with {describe_settings(best.params)}: {metric.describe(best.value)} "
        f"{metric.label} in validation. That is no verdict, since the best of several trials is partly luck."
    )


def choose_model(study: Results) -> tuple[str, str]:
    """The system whose model to take, and why. No test score plays a part, so that its own stays a fair estimate."""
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
        why = "which did best in validation"
    else:
        trained = "" if chosen == config.names[0] else "trained "
        why = f"the first {trained}{unit} listed, since no search ranked them"
    return chosen, why


def describe_support(system: str, comparisons: Sequence[Comparison], study: Results) -> str:
    """What the test says of a choice that was made without it."""
    own = [comparison for comparison in comparisons if system in (comparison.a, comparison.b)]
    stronger = [each.b if each.a == system else each.a for each in own if each.loser == system]
    if stronger:
        return f"But on the test, {listed(stronger, 3)} did better."
    if own and all(comparison.loser for comparison in own):
        return "The test bears that out."
    return "The test does not show that it is the best." if len(study.info.config.names) > 1 else ""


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
    return f"About {seeds} seeds should settle it. {ONCE}: {shlex.join(words)}"
