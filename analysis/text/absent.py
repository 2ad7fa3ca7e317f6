"""Why a table, a figure or a verdict has nothing to show."""

from analysis.text.wording import escape_markdown
from analysis.verdicts.evidence import Evidence

NO_SEARCH = "the study has no search, or no trial of it is complete"
NO_CONFIDENCE = "these scores say nothing of confidence"
NO_GRADES = "the data has only right and wrong answers, and no grades between"


def why_untested(evidence: Evidence, otherwise: str = "") -> str:
    """Why a result that needs test scores is empty."""
    return otherwise if evidence.systems else "the study has no test scores"


def why_uncompared(evidence: Evidence, otherwise: str = "") -> str:
    """Why a result that needs two systems is empty."""
    if len(evidence.systems) == 1:
        return f"this study has one {evidence.unit}"
    return why_untested(evidence, otherwise if evidence.comparisons else "no two systems share their problems")


def nothing_to_show(title: str, why: str) -> str:
    """What a notebook says in place of a table or a figure."""
    return f"*{title}: nothing to show, since {escape_markdown(why)}.*"
