"""What the notebooks need beyond tables and plots: finding a study, and showing sentences."""

from collections.abc import Iterable
from pathlib import Path

from analysis.gathering.gather import gather
from analysis.measures.metrics import METRICS
from analysis.record.folder import read_fit, stored_fits
from analysis.record.study import RECORDED, Study, is_recorded
from analysis.text.absent import NO_CONFIDENCE, NO_GRADES, nothing_to_show, why_uncompared
from analysis.text.answers import find_answers
from analysis.text.comparisons import describe_comparison
from analysis.text.taking import describe_best_trials, describe_choice
from analysis.text.warnings import all_warnings
from analysis.text.wording import escape_markdown
from analysis.verdicts.evidence import Evidence
from trainables.shared.errors import InputError
from trainables.shared.text import printable


class Sentences(list[str]):
    def __init__(self, sentences: Iterable[str], *, title: str, why_empty: str) -> None:
        super().__init__(sentences)
        self.instead = nothing_to_show(title, why_empty)

    def _repr_markdown_(self) -> str:
        return "\n".join(f"- {escape_markdown(sentence)}" for sentence in self) or self.instead


def open_study(name: str | Study | None = None, *, recorded: str = "copa", graded: bool = False) -> Evidence:
    """Opens the study that `name` gives, else the latest under runs/, else the one called `recorded`. It prints which.

    With `graded`, the latest is the latest whose data has more than two grades.
    """
    with_grades = " with grades" if graded else ""
    if isinstance(name, Study):
        folder, which = name.folder, f"the study {name.name}"
    elif name:
        folder = _find(name)
        which = f"the project's recorded study {name}" if is_recorded(folder) else f"your study {name}"
    elif latest := _latest(graded):
        folder, which = latest, f"your latest study{with_grades}, runs/{latest.name}"
    else:
        folder = RECORDED / recorded
        which = f"the project's recorded study {recorded}, since runs/ holds none{with_grades}"
    evidence = gather([folder])
    [study] = evidence.studies
    print(printable(f"Opened {which}: {study.backbone} on {study.info.data.name}."))
    for warning in all_warnings(evidence):
        print(printable(f"Note: {warning}"))
    return evidence


def _roots() -> list[Path]:
    """Where paths are looked for. A notebook runs in its own folder, so that is from there upwards."""
    return [Path.cwd(), *Path.cwd().parents]


def _find(name: str) -> Path:
    path = Path(name).expanduser()
    places = [place for root in _roots() for place in (root / path, root / "runs" / path)]
    for place in [*places, RECORDED / name]:
        if (place / "study.json").is_file():
            return place
    recorded = ", ".join(sorted(path.parent.name for path in RECORDED.glob("*/study.json")))
    raise InputError(f"there is no study at {name}, or under runs/. The project's recorded studies are {recorded}")


def _latest(graded: bool) -> Path | None:
    """The latest study in the nearest runs/. One further up belongs to another project."""
    root = next((root for root in _roots() if (root / "runs").is_dir()), Path.cwd())
    manifests = sorted(root.glob("runs/*/study.json"), key=lambda manifest: -manifest.stat().st_mtime)
    folders = (manifest.parent for manifest in manifests)
    return next((folder for folder in folders if not graded or _has_grades(folder)), None)


def _has_grades(folder: Path) -> bool:
    """Whether the first few of a study's fits scored more than two grades."""
    fits = sorted(stored_fits(folder))[:5]
    return any(len(read_fit(folder, fit).scores["grade"].unique()) > 2 for fit in fits)


def answers(evidence: Evidence) -> Sentences:
    """The answers of the report's first screen."""
    sentences = (f"{answer.question} {answer}" for answer in find_answers(evidence))
    return Sentences(sentences, title="The answers", why_empty="there are no scores")


def verdict(evidence: Evidence, *metrics: str) -> Sentences:
    """The comparisons on these measures in words, or by default those on the paper's claims."""
    needs = METRICS[metrics[0]].needs if metrics else None
    why = {None: NO_CONFIDENCE, "votes": "the data has no votes"}.get(needs, NO_GRADES)
    return Sentences(
        map(describe_comparison, evidence.verdicts(*metrics)),
        title="The verdict",
        why_empty=why_uncompared(evidence, why),
    )


def recommendation(evidence: Evidence) -> Sentences:
    """The best settings and the model to take, in words."""
    choices = filter(None, (describe_choice(evidence, study) for study in evidence.studies))
    sentences = describe_best_trials(evidence) + [" ".join(choice).strip() for choice in choices]
    return Sentences(sentences, title="The recommendation", why_empty="the study has neither a search nor test scores")
