"""What the notebooks need beyond tables and plots: finding a study, and showing sentences."""

from pathlib import Path

from analysis.errors import ResultsError
from analysis.evidence import Evidence, gather
from analysis.record.results import RECORDED
from analysis.render.table import escape_markdown


class Sentences(list[str]):
    def _repr_markdown_(self) -> str:
        return (
            "\n".join(f"- {escape_markdown(sentence)}" for sentence in self) or "*This study has nothing to show here.*"
        )


def open_study(name: str | None = None, *, recorded: str = "copa") -> Evidence:
    """Opens the named study, else the latest under runs/, else a recorded one, and prints which."""
    if name:
        folder, which = _find(name), f"the study {name}"
    elif latest := _latest():
        folder, which = latest, f"your latest study, runs/{latest.name}"
    else:
        folder, which = RECORDED / recorded, f"the recorded study {recorded}, since runs/ holds none of yours"
    evidence = gather([folder])
    [study] = evidence.studies
    print(f"Opened {which}: {study.backbone} on {study.info.data.name}.")
    for warning in evidence.warnings:
        print(f"Note: {warning}")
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
    raise ResultsError(f"there is no study at {name}, under runs/, or recorded by that name")


def _latest() -> Path | None:
    for root in _roots():
        manifests = list(root.glob("runs/*/study.json"))
        if manifests:
            return max(manifests, key=lambda manifest: manifest.stat().st_mtime).parent
    return None


def verdict(evidence: Evidence, *metrics: str) -> Sentences:
    return Sentences(evidence.sentences(*metrics))


def recommendation(evidence: Evidence) -> Sentences:
    return Sentences(evidence.recommendations)
