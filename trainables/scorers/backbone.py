"""A pretrained encoder under a stock head: a classifier with one output, or its own masked-word head."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import logging
from transformers.utils.hub import cached_file

from trainables.scorers.cloze import word_ids


def load_backbone(
    name: str, revision: str | None = None, *, trained: bool = False, cloze: bool = False
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """Loads a Hub model or a folder. A trained one keeps its head; a new head is drawn from torch's generator."""
    logging.set_verbosity_error()  # every load would announce its new head
    logging.disable_progress_bar()
    generator = torch.get_rng_state()
    try:
        try:  # The cache comes first, so that an offline machine waits for nothing.
            return _load(name, trained, cloze, revision=revision, local_files_only=True)
        except Exception:  # It is absent, or half downloaded.
            if Path(name).is_dir():
                raise
            logging.enable_progress_bar()
            torch.set_rng_state(generator)  # The head must not depend on whether the model was cached.
            return _load(name, trained, cloze, revision=revision)
    except Exception as error:  # A broken checkpoint can raise anything.
        reason = str(error).strip().partition("\n")[0]
        what = "model" if trained else "backbone"
        raise ValueError(f"cannot load the {what} {name!r} from a folder or the Hub: {reason}") from error


def _load(name: str, trained: bool, cloze: bool, **source: Any) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    # A head that has another number of outputs is replaced.
    head: dict[str, Any] = {"num_labels": 1, "problem_type": None, "ignore_mismatched_sizes": True}
    model, loading = (AutoModelForMaskedLM if cloze else AutoModelForSequenceClassification).from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, **({} if trained or cloze else head), **source
    )
    fresh = {*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])}
    if lost := sorted(key for key in fresh if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key):
        raise OSError(f"its checkpoint lacks {len(lost)} of the encoder's weights, such as {lost[0]}")
    if cloze and fresh:
        raise OSError(f"its checkpoint lacks the masked-word head that a cloze starts from, such as {min(fresh)}")
    if trained and fresh:
        raise OSError("it has no trained classification head, so its scores would be random")
    # A "[SEP]" in the user's text is text.
    tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True, **source)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise OSError("its tokenizer's files are missing")
    if tokenizer.pad_token is None:
        raise OSError("its tokenizer has no padding token, so it is not an encoder")
    if cloze:
        word_ids(tokenizer)
    return model, tokenizer


def readout(model: PreTrainedModel) -> list[float]:
    """The weights that make one score of a head's outputs: of several, the log-odds of the best class to the worst."""
    labels = [str(label).lower() for _, label in sorted((model.config.id2label or {}).items())]
    if {"entailment", "contradiction"} <= set(labels):
        return [float(label == "entailment") - float(label == "contradiction") for label in labels]
    if len(labels) > 2:
        raise ValueError(f"{model.name_or_path} has the classes {', '.join(labels[:10])}, which give no one score")
    return [1.0] if len(labels) == 1 else [1.0, -1.0] if labels[0] == "entailment" else [-1.0, 1.0]


def find_revision(name: str, revision: str | None = None) -> str:
    """What a loaded backbone is, wherever it lies: a Hub model's commit, or a hash of a folder's files."""
    if not Path(name).is_dir():
        return _folder(name, revision).name
    content = hashlib.sha256()
    for path in backbone_files(name):
        if path.suffix in (".safetensors", ".bin", ".json", ".txt", ".model"):
            with path.open("rb") as file:
                content.update(hashlib.file_digest(file, "sha256").digest())
    return content.hexdigest()


def backbone_files(name: str, revision: str | None = None) -> list[Path]:
    """Those of a loaded backbone: in its folder, or in the Hub's cache."""
    paths = sorted(_folder(name, revision).iterdir())
    return [
        p
        for p in paths
        if p.is_file() and p.name[0] != "." and p.suffix not in (".h5", ".msgpack", ".onnx", ".ot", ".pt")
    ]


def _folder(name: str, revision: str | None) -> Path:
    if Path(name).is_dir():
        return Path(name)
    return Path(str(cached_file(name, "config.json", revision=revision, local_files_only=True))).parent


def first_position(model: PreTrainedModel) -> int:
    """RoBERTa and its kin number positions from just after the padding token's id."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else int(padding) + 1


def length_limit(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> int:
    """The most tokens that the model can read."""
    positions = getattr(model.config, "max_position_embeddings", 0) - first_position(model)
    return int(min(positions, tokenizer.model_max_length) if positions > 0 else tokenizer.model_max_length)
