"""The report's terms in plain words."""

import re

from analysis.record.schema import COLLAPSED_BELOW

# Each term's pattern, and what it means.
TERMS = {
    r"\b[Ss]eeds?\b": "A seed is one run's luck: it sets the data's order, the dropout and any random head.",
    r"[Pp]air accuracy": "Pair accuracy is how often the better of two hypotheses gets the higher score.",
    r"95% interval": (
        "An interval allows for the luck of the test problems and the seeds. "
        "It does not cover the luck of the training set."
    ),
    r"\brecipes?\b": "A recipe is a loss with its tuned settings. Another search could have chosen others.",
    "orrected": "A corrected interval is wider, to allow for several pairs of systems or several looks.",
    r"\blooks?\b": "A look is one test of the study's question, after a round of seeds.",
    "[Cc]onfidence|sharper|softer": "Confidence is the probability of the preferred order. Sharper scores have more.",
    r"[Ii]nconclusive": "Inconclusive does not mean equal.",
    r"[Cc]alibration loss": "Calibration loss is what too much or too little confidence costs; lower is better.",
    r"\bfits?\b": "A fit is one model, trained once and scored.",
    r"\b[Tt]rials?\b": "A trial is one choice of settings that the search tried.",
    r"[Vv]alidation|\b[Ff]olds?\b": "Validation scores one part of the training data, a fold, and trains on the rest.",
    r"[Cc]ollapsed": f"A collapsed fit ranks under {COLLAPSED_BELOW:.0%} of its own training pairs right.",
    "ξ": "ξ is the margin: the lead that the margin loss asks of the better hypothesis.",
    r"\bSD\b": "SD is the standard deviation.",
    r"\bNLL\b": "NLL is the mean of minus the log of the probability given to the right order; lower is better.",
    r"\bBrier\b": "Brier is the mean squared error of the probability given to the right order.",
    r"\bECE\b": "ECE is the mean gap between confidence and accuracy, and its floor is what luck alone would give.",
    r"[Tt]emperature": "A temperature is one number that all scores are divided by, to make their confidence right.",
    r"\bhard\b": "COPA's easy problems can be answered without reading the premise, and its hard ones cannot.",
}


def explain(*texts: str) -> list[str]:
    """The meanings of the terms in these texts."""
    return [meaning for pattern, meaning in TERMS.items() if re.search(pattern, " ".join(texts))]
