"""The report's terms in plain words."""

from analysis.record.schema import COLLAPSED_BELOW
from analysis.verdicts.evidence import Evidence

LOSSES = {
    "margin": "asks the better hypothesis for a lead of ξ, and for no more",
    "cross_entropy": "asks for all the probability on the better hypothesis",
    "ranknet": "is cross-entropy on one pair at a time",
    "pointwise": "predicts each hypothesis's grade, with no regard to its rivals",
}
TERMS = {
    "Accuracy": "How often the top-scored hypothesis has the top grade.",
    "Pair accuracy": "How often the better of two hypotheses gets the higher score.",
    "Confidence": "The probability of the preferred order. Sharper scores have more of it, and softer ones less.",
    "NLL": "The mean of minus the log of the probability given to the right order. Lower is better.",
    "Scaling": "Dividing all scores by one number, the temperature, to make their confidence right.",
    "Calibration loss": "The NLL that scaling would remove: what too much or too little confidence costs.",
    "Brier": "The mean squared error of the probability given to the right order.",
    "ECE": "The mean gap between confidence and accuracy. Its floor is what luck alone would give.",
    "Distance from the votes": "The Jensen-Shannon distance of our probabilities from people's shares of the votes.",
    "95% interval": (
        "It allows for the luck of the test problems and the seeds, but not of the training set. "
        "A corrected one is wider, to allow for several pairs of systems or several looks."
    ),
    "Inconclusive": "The interval neither excludes zero nor lies within the tolerance. That does not mean equal.",
    "Look": "One test of the study's question, after a round of seeds.",
    "Fit": f"One model, trained once. A collapsed one ranks under {COLLAPSED_BELOW:.0%} of its training pairs right.",
    "Seed": "One fit's luck: the order of the data, the dropout and any random head. SD is the spread between seeds.",
    "Trial": "One choice of settings that the search tried.",
    "Validation": "Scoring one part of the training data, a fold, after training on the rest.",
    "Recipe": "A loss with its tuned settings. Another search could have chosen others.",
}


def define_terms(evidence: Evidence) -> dict[str, str]:
    """The losses that the studies used, and then the other terms."""
    used = {system.loss for study in evidence.studies for system in study.info.systems.values()}
    return {loss: f"This loss {meaning}." for loss, meaning in LOSSES.items() if loss in used} | TERMS


def explain_losses(evidence: Evidence) -> str:
    """A line on each built-in loss that the studies used, beyond the paper's two."""
    others = define_terms(evidence).keys() & {"ranknet", "pointwise"}
    return " ".join(f"{loss} {LOSSES[loss]}." for loss in sorted(others))
