"""What the notebooks need beyond tables and plots: finding a study, and showing sentences."""

from pathlib import Path

from analysis.evidence import Evidence, gather
from analysis.record.results import RECORDED
from analysis.render.table import escape_markdown


class Sentences(list[str]):
    def _repr_markdown_(self) -> str:
        return (
            "\n".join(f"- {escape_markdown(sentence)}" for sentence in self) or "*This study has nothing to show here.*"
        )


def open_study(name: str | None = None, *, recorded: str = "copa") -> Evidence:
    """Opens the named study, else the latest under runs/, else a recorded one, and prints which.

    A notebook runs in its own folder, so paths are looked for from there upwards.
    """
    roots = [Path.cwd(), *Path.cwd().parents]
    if name:
        places = [root / folder / Path(name).expanduser() for root in roots for folder in ("", "runs")] + [
            RECORDED / name
        ]
        if not (folder := next((place for place in places if (place / "study.json").is_file()), None)):
            raise ValueError(f"there is no study at {name}, under runs/, or recorded by that name")
        which = f"the study {name}"
    elif manifests := next(filter(None, (list(root.glob("runs/*/study.json")) for root in roots)), None):
        folder = max(manifests, key=lambda manifest: manifest.stat().st_mtime).parent
        which = f"your latest study, runs/{folder.name}"
    else:
        folder, which = RECORDED / recorded, f"the recorded study {recorded}, since runs/ holds none of yours"
    evidence = gather([folder])
    [study] = evidence.studies
    print(f"Opened {which}: {study.backbone} on {study.manifest['data']['name']}.")
    for warning in evidence.warnings:
        print(f"Note: {warning}")
    return evidence


def verdict(evidence: Evidence, *metrics: str) -> Sentences:
    return Sentences(evidence.sentences(*metrics))


def recommendation(evidence: Evidence) -> Sentences:
    return Sentences(evidence.recommendations)
