"""What each running trial tells the driver of its current fit, through a small file in the scratch folder."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from analysis.record.schema import Phase
from trainables.problem import digest
from trainables.shared.files import write_atomically

STARTING = "starting"


@dataclass(frozen=True, kw_only=True)
class FitStatus:
    """How far a running fit has come, and where it runs. Until its pace is known, `steps` is 0."""

    fit: str
    name: str
    phase: Phase
    nodes: list[str] = field(default_factory=list)
    placement_group: str = ""
    before_steps: str = STARTING
    step: int = 0
    steps: int = 0
    step_seconds: float = 0.0


def status_file(scratch: Path, params: dict[str, Any]) -> Path:
    """The file of the trial that has these Tune parameters."""
    return scratch / "progress" / f"{digest(params)}.json"


def write_status(path: Path, status: FitStatus) -> None:
    write_atomically(path, json.dumps(asdict(status)).encode())


def read_status(path: Path) -> FitStatus | None:
    """A trial's status, or None if the trial has no fit running."""
    with suppress(FileNotFoundError):
        saved = json.loads(path.read_bytes())
        return FitStatus(**saved | {"phase": Phase(saved["phase"])})
    return None


def running_fits(scratch: Path) -> list[FitStatus]:
    return [status for status in map(read_status, scratch.glob("progress/*.json")) if status]
