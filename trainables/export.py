"""A scorer as a standard Hugging Face folder, with one file of our own that docs/formats.md describes."""

import json
import math
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trainables.errors import InputError
from trainables.scorers import INPUT_FORMATS

if TYPE_CHECKING:
    from trainables.scorers.scorer import Scorer

FORMAT_VERSION = 2
ABOUT = "scorer.json"


@dataclass(frozen=True, kw_only=True)
class About:
    """What scorer.json holds. A stock cross-encoder, which has no such file, gets these defaults."""

    format_version: int = FORMAT_VERSION
    input_format: str = "pair"
    temperature: float | None = None
    fit: str | None = None
    # Version 1 has none of the rest.
    seed: int | None = None  # None if it was not trained
    train_pair_accuracy: float | None = None
    columns: dict[str, Any] = field(default_factory=dict)  # the settings that its training data was read with
    reading_rules: int = 2

    def __post_init__(self) -> None:
        if self.temperature is not None and not 0 < self.temperature < math.inf:
            raise InputError("the temperature must be positive")
        if self.input_format not in INPUT_FORMATS:
            raise InputError(f"this release knows no input format {self.input_format!r}")

    def to_json(self) -> bytes:
        return (json.dumps(asdict(self), indent=2) + "\n").encode()


def read_about(model: str) -> About:
    """Reads the scorer.json of a folder, or of a model on the Hub."""
    path = Path(model, ABOUT) if Path(model).is_dir() else _from_hub(model)
    if not path or not path.is_file():
        return About()
    try:
        saved = json.loads(path.read_bytes())
        version = saved["format_version"]
        if version in range(1, FORMAT_VERSION + 1):
            return About(**{"reading_rules": 1} | saved)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    raise InputError(
        f"{model} has format version {version}, and this release reads up to {FORMAT_VERSION}; "
        "upgrade plausibility-study"
    )


def _from_hub(model: str) -> Path | None:
    """Fetches the file, if there is one. The cache comes first, and remembers a file's absence too."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        found = try_to_load_from_cache(model, ABOUT) or hf_hub_download(model, ABOUT)
    except Exception:  # if there is no such model, loading it will say so
        return None
    return Path(found) if isinstance(found, str) else None


def save_model(scorer: "Scorer", folder: Path) -> None:
    """Writes the model and its tokenizer."""
    scorer.reader.give_one_output()
    # With these, CrossEncoder cuts texts where we do, and adds no sigmoid.
    scorer.tokenizer.model_max_length = scorer.max_length
    scorer.model.config.sentence_transformers = {"activation_fn": "torch.nn.modules.linear.Identity"}
    scorer.model.config.input_format = scorer.input_format  # so that the loss of our own file is noticed
    scorer.model.save_pretrained(folder)
    scorer.tokenizer.save_pretrained(folder)


def model_files(scorer: "Scorer") -> dict[str, bytes]:
    """The folder's content by file name, so that it can travel between machines."""
    with tempfile.TemporaryDirectory() as folder:
        save_model(scorer, Path(folder))
        return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
