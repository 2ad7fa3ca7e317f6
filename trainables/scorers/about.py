"""scorer.json, which says how to use the model in a Hugging Face folder. docs/formats.md describes it."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from trainables.shared import upgrade
from trainables.shared.errors import InputError

ABOUT = "scorer.json"


@dataclass(frozen=True, kw_only=True)
class About:
    """What scorer.json holds."""

    format_version: int = upgrade.FORMAT_VERSION
    input_format: str = "pair"
    temperature: float | None = None
    # If the last layer has taken the scale in, its scores are the fit's own minus the centre, over this temperature.
    raw_temperature: float | None = None
    raw_centre: float = 0.0
    fit: str | None = None
    seed: int | str | None = None  # what names its training run; None if it was not trained
    train_pair_accuracy: float | None = None
    columns: dict[str, Any] = field(default_factory=dict)  # the settings that its training data was read with

    def __post_init__(self) -> None:
        if self.temperature is not None and not 0 < self.temperature < math.inf:
            raise InputError("the temperature must be positive")

    def to_json(self) -> bytes:
        return (json.dumps(asdict(self), indent=2) + "\n").encode()


def read_about(model: str) -> About | None:
    """Reads the scorer.json of a folder, or of a model on the Hub. A stock model has none."""
    path = find_file(model, ABOUT)
    if not path:
        return None
    try:
        return About(**upgrade.about(json.loads(path.read_bytes()), model))
    except upgrade.TooNewError:
        raise
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def find_file(model: str, name: str, revision: str | None = None) -> Path | None:
    """A file of a folder or of a model on the Hub, if it has one."""
    if Path(model).is_dir():
        path = Path(model, name)
        return path if path.is_file() else None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, name, revision=revision)  # it remembers a file's absence too
        found = cached or hf_hub_download(model, name, revision=revision)
    except Exception:  # if there is no such model, loading it will say so
        return None
    return Path(found) if isinstance(found, str) else None
