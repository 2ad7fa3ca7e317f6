"""A scorer as a standard Hugging Face folder, with one file of our own that docs/formats.md describes."""

import json
import math
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trainables.recipe import INPUT_FORMATS

if TYPE_CHECKING:
    from trainables.scorers.scorer import Scorer

FORMAT_VERSION = 1
ABOUT = "scorer.json"


@dataclass(frozen=True, kw_only=True)
class About:
    """A stock cross-encoder, which has no such file, gets these defaults."""

    format_version: int = FORMAT_VERSION
    input_format: str = "pair"
    temperature: float | None = None
    fit: str | None = None

    def to_json(self) -> bytes:
        return (json.dumps(asdict(self), indent=2) + "\n").encode()


def read_about(model: str) -> About:
    """`model` is a folder, or a name on the Hub."""
    if not (path := Path(model, ABOUT) if Path(model).is_dir() else _from_hub(model)) or not path.is_file():
        return About()
    try:
        saved: dict[str, Any] = dict(json.loads(path.read_bytes()))
        about = About(**saved) if saved["format_version"] == FORMAT_VERSION else None
        if about and about.temperature is not None and not 0 < about.temperature < math.inf:
            raise ValueError("the temperature must be positive")
        if about and about.input_format not in INPUT_FORMATS:
            raise ValueError(f"this release knows no input format {about.input_format!r}")
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    if not about:
        raise ValueError(
            f"{model} has format version {saved['format_version']}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade plausibility-study"
        )
    return about


def _from_hub(model: str) -> Path | None:
    """The cache comes first, and remembers a file's absence too. If there is no such model, loading it will say so."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        found = try_to_load_from_cache(model, ABOUT) or hf_hub_download(model, ABOUT)
    except Exception:
        return None
    return Path(found) if isinstance(found, str) else None


def model_files(scorer: "Scorer") -> dict[str, bytes]:
    """The folder's content by file name, so that it can travel between machines."""
    # With these, CrossEncoder cuts texts where we do, and adds no sigmoid.
    scorer.tokenizer.model_max_length = scorer.max_length
    scorer.model.config.sentence_transformers = {"activation_fn": "torch.nn.modules.linear.Identity"}
    scorer.model.config.input_format = scorer.input_format  # so that the loss of our own file is noticed
    with tempfile.TemporaryDirectory() as folder:
        scorer.model.save_pretrained(folder)
        scorer.tokenizer.save_pretrained(folder)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
