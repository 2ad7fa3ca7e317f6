"""Loading a pretrained model, and finding out what it is."""

import hashlib
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging
from transformers.utils.hub import cached_file
from transformers.utils.peft_utils import ADAPTER_CONFIG_NAME, find_adapter_config_file

from trainables.scorers.about import ABOUT
from trainables.shared import upgrade
from trainables.shared.environment import environment
from trainables.shared.errors import InputError

T = TypeVar("T")

OTHER_FRAMEWORKS = (".h5", ".msgpack", ".onnx", ".ot", ".pt")
HEADS = ("classifier.", "score.")  # how the weights of a classification head are named


def load_backbone(
    name: str, revision: str | None, load_model: Callable[..., PreTrainedModel], *, trained: bool
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """Loads a model and its tokenizer from a folder or the Hub. A new head is drawn from torch's generator."""

    def load(**source: Any) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
        return load_model(name, **source), _load_tokenizer(name, **source)

    return _cache_first(load, name, revision, trained=trained)


def has_chat_template(name: str, revision: str | None, *, trained: bool) -> bool:
    return bool(_cache_first(partial(_load_tokenizer, name), name, revision, trained=trained).chat_template)


def _cache_first(load: Callable[..., T], name: str, revision: str | None, *, trained: bool) -> T:
    """The cache comes first, so that an offline machine waits for nothing."""
    load = partial(load, revision=revision, trust_remote_code=False)  # or a worker would be asked, and wait
    logging.set_verbosity_error()  # every load would announce its new head
    logging.disable_progress_bar()
    generator = torch.get_rng_state()
    try:
        # Or, for .bin weights, transformers calls the Hub even from the cache, and may have a pull request opened.
        with environment(DISABLE_SAFETENSORS_CONVERSION="1"):
            try:
                return load(local_files_only=True)
            except Exception:  # It is absent, or half downloaded.
                if Path(name).is_dir():
                    raise
                logging.enable_progress_bar()
                torch.set_rng_state(generator)  # The head must not depend on whether the model was cached.
                return load()
    except Exception as error:  # A broken checkpoint can raise anything.
        reason = str(error).strip().partition("\n")[0]
        what = "model" if trained else "backbone"
        raise InputError(f"cannot load the {what} {name!r} from a folder or the Hub: {reason}") from error


def load_weights(kind: Any, name: str, **options: Any) -> tuple[PreTrainedModel, set[str]]:
    """Loads with one of transformers' Auto classes. Also returns the names of the head's weights that are new."""
    source = {"revision": options.get("revision"), "local_files_only": options.get("local_files_only", False)}
    adapter = find_adapter_config_file(name, **source)
    if adapter:
        return _load_with_adapter(kind, name, Path(adapter), options)
    # Or an Auto class asks the Hub for an adapter, whatever local_files_only says.
    options["adapter_kwargs"] = {"local_files_only": source["local_files_only"]}
    # With kernels on, a model on CUDA fetches one from the Hub in train() and eval(), which fails offline.
    model, loading = kind.from_pretrained(
        name, dtype=torch.float32, use_kernels=False, output_loading_info=True, **options
    )
    new = {*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])}
    lost = [key for key in new if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key]
    if lost:
        raise InputError(f"its checkpoint lacks {len(lost)} of the encoder's weights, such as {min(lost)}")
    return model, new


def _load_with_adapter(
    kind: Any, name: str, adapter_config: Path, options: dict[str, Any]
) -> tuple[PreTrainedModel, set[str]]:
    """An adapter, merged into its base model. transformers would load one too, but not say that its head is new."""
    from peft import PeftConfig, PeftModel, load_peft_weights

    if any(adapter_config.parent.glob("model*.safetensors")):
        raise InputError(f"it holds both a whole model and an adapter; move {ADAPTER_CONFIG_NAME} or the model away")
    source = {"revision": options.get("revision"), "local_files_only": options.get("local_files_only", False)}
    config = PeftConfig.from_pretrained(str(adapter_config.parent))
    saved = load_peft_weights(name, device="cpu", **source)
    shapes = {key.removeprefix("base_model.model."): weights.shape for key, weights in saved.items()}
    head_sizes = [shape[0] for key, shape in shapes.items() if key.startswith(HEADS) and "lora_" not in key]
    if head_sizes:
        options = options | {"num_labels": min(head_sizes), "ignore_mismatched_sizes": True}
    base, new = load_weights(kind, str(config.base_model_name_or_path), **options | {"revision": config.revision})
    merged = PeftModel.from_pretrained(base, name, config=config, **source).merge_and_unload()
    return merged.requires_grad_(), new - shapes.keys()


def _load_tokenizer(name: str, **source: Any) -> PreTrainedTokenizerBase:
    # A "[SEP]" in the user's text is text.
    tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(name, split_special_tokens=True, **source)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError("its tokenizer's files are missing")
    return tokenizer


def find_revision(name: str, revision: str | None = None, *, known: Collection[str] = ()) -> str:
    """What a loaded backbone is, wherever it lies: a Hub model's commit, or a hash of a folder's files.

    `known` holds the revisions that a study has already.
    """
    if find_adapter_config_file(name, revision=revision, local_files_only=True):
        raise InputError(
            f"{name} is an adapter, and a study can neither track nor ship its base model; merge the two with peft's "
            "merge_and_unload(), and give the folder that you save that to"
        )
    if not Path(name).is_dir():
        return _folder(name, revision).name
    digests = {}
    for path in backbone_files(name):
        if path.suffix in (".safetensors", ".bin", ".json", ".txt", ".model", ".jinja"):
            with path.open("rb") as file:
                digests[path.name] = hashlib.file_digest(file, "sha256").digest()
    of_model = b"".join(digest for file_name, digest in digests.items() if file_name != ABOUT)
    current = hashlib.sha256(of_model).hexdigest()
    if current in known:
        return current
    return upgrade.revision(digests, known) or current


def backbone_files(name: str, revision: str | None = None) -> list[Path]:
    """The files of a loaded backbone: in its folder, or in the Hub's cache."""
    visible = sorted(_folder(name, revision).glob("[!.]*"))
    return [path for path in visible if path.is_file() and path.suffix not in OTHER_FRAMEWORKS]


def _folder(name: str, revision: str | None) -> Path:
    if Path(name).is_dir():
        return Path(name)
    return Path(str(cached_file(name, "config.json", revision=revision, local_files_only=True))).parent


def first_position(model: PreTrainedModel) -> int:
    """The position id of a text's first token. RoBERTa and its kin start just after the padding token's id."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else int(padding) + 1


def length_limit(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> int:
    """The most tokens that the model can read."""
    positions = getattr(model.config, "max_position_embeddings", 0) - first_position(model)
    return int(min(positions, tokenizer.model_max_length) if positions > 0 else tokenizer.model_max_length)
