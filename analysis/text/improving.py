"""On the user's own data: what would most likely improve the scorer, from what the study saw."""

from typing import NamedTuple

from analysis.record.schema import Phase
from analysis.record.study import Study
from analysis.text.commands import FILE, Step, beside, command_for, describe_cost, seconds_of_study
from analysis.text.warnings import UNDERTRAINED_BELOW
from analysis.text.wording import count
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.recommendation import rank_systems

LABELS_HELP = 0.03  # a gain in accuracy from training that says that more labels would add to it


class Larger(NamedTuple):
    """The next backbone of a family, with the rates that suit it, and its arithmetic over the smaller one's."""

    backbone: str
    rates: tuple[float, float]
    cost: float


NLI = "cross-encoder/nli-deberta-v3-"
LARGER = {
    f"{NLI}xsmall": Larger(f"{NLI}base", (1.5e-5, 8e-5), 4),
    f"{NLI}small": Larger(f"{NLI}base", (1.5e-5, 8e-5), 2),
    f"{NLI}base": Larger(f"{NLI}large", (3e-6, 2e-5), 3.5),
    "FacebookAI/roberta-base": Larger("FacebookAI/roberta-large", (3e-6, 2e-5), 3.5),
}


def to_improve(evidence: Evidence, study: Study, place: str) -> Step | None:
    """More epochs if the finals are undertrained. Else more labels if these helped, and else a larger backbone."""
    systems, measured = study.info.systems, evidence.measured_in(study)
    trained = [name for name in rank_systems(evidence, study) if name in measured and systems[name].is_trained]
    if not trained:
        return None
    best, seconds = systems[trained[0]], seconds_of_study(study)
    finals = study.fits[(study.fits["phase"] == Phase.FINAL) & (study.fits["system"] == best.name)]
    learned = finals["train_pair_accuracy"].mean()
    if learned < UNDERTRAINED_BELOW and "epochs" not in best.space:
        epochs = 2 * best.recipe.epochs
        has_its_own = "epochs" in study.info.config.systems.get(best.name, {})
        key = f"systems.{best.name}.epochs" if has_its_own else "recipe.epochs"
        return Step(
            f"Train for {epochs} epochs, which would most likely improve the scorer.",
            f"It ranks only {learned:.0%} of its training pairs right. {describe_cost(2 * seconds)}",
            command_for(study, {"config": place, "out": beside(study, place, "longer")}, {key: epochs}),
        )

    untrained = [measured[name].accuracy for name in measured if systems[name].recipe.is_used_as_it_is]
    gain = measured[best.name].accuracy - max(untrained, default=0)
    larger = None if study.info.config.systems else LARGER.get(best.recipe.backbone)
    if larger and gain < LABELS_HELP:
        low, high = larger.rates
        settings: dict[str, object] = {
            "recipe.backbone": larger.backbone,
            "recipe.learning_rate": float(f"{(low * high) ** 0.5:.1g}"),
            "search.space.learning_rate": {"low": low, "high": high, "log": True},
        }
        return Step(
            "Take a larger backbone, which would most likely improve the scorer.",
            f"Your labels add little to this one ({100 * gain:+.1f} points). {describe_cost(larger.cost * seconds)}",
            command_for(study, {"config": place, "out": beside(study, place, "larger-model")}, settings),
        )

    if gain < 0:
        return Step(
            "Check your labels, since training on them did no good.",
            "The report's tables/problems.csv shows which problems the systems get wrong.",
        )

    labels = int((study.problems["split"] == "train").sum())
    so_far = f"Your {count(labels, 'problem')} seem to add {100 * gain:.1f} points. " if untrained else ""
    options, settings = {"config": place, "out": beside(study, place, "more")}, {}
    if study.info.config.subsample.get("train"):
        sentence, settings["subsample.train"] = f"Train on {2 * labels:,} of your problems", 2 * labels
    else:
        sentence, options["data"] = f"Get about {2 * labels:,} labelled problems", FILE
    return Step(
        f"{sentence}, which would most likely improve the scorer.",
        so_far + describe_cost(2 * seconds),
        command_for(study, options, settings),
    )
