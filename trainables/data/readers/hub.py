"""Data sets on the Hugging Face Hub, or in a folder laid out like one."""

import re
from pathlib import Path

import pandas as pd

from trainables.data.download import UnavailableError, answers
from trainables.data.formats import from_arrow, is_like_a_file

NAME = re.compile(r"[\w-][\w.-]*/[\w.-]+(:[\w.-]+)?")
# A test split often has no labels, and then the next of these serves.
TEST_SPLITS = ("test", "validation", "validation_matched", "dev")


def is_hub_data(name: str) -> bool:
    """Whether the name is that of a data set on the Hub or of a folder, and not that of a file."""
    path = Path(name).expanduser()
    return Path(str(path).partition(":")[0]).is_dir() or (bool(NAME.fullmatch(name)) and not is_like_a_file(path))


def load_splits(name: str) -> dict[str, pd.DataFrame]:
    """Loads a data set's splits. `name` is OWNER/NAME or a folder, with :CONFIG if it has several."""
    import datasets

    path, config = name, ""
    if ":" in name and not Path(name).is_dir():
        path, _, config = name.rpartition(":")
    datasets.disable_progress_bars()
    datasets.logging.set_verbosity_error()
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # it would call home even for a folder
    was_offline = datasets.config.HF_HUB_OFFLINE
    try:
        # Offline, the library goes to its cache only after many retries.
        datasets.config.HF_HUB_OFFLINE = was_offline or Path(path).is_dir() or not answers(datasets.config.HF_ENDPOINT)
        splits = datasets.load_dataset(path, config or None)
    except Exception as error:  # the library has many errors of its own
        reason = " ".join(str(error).split())[:400]
        raise UnavailableError(f"cannot load the data set {name} from a folder or the Hub: {reason}") from error
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline
    return {split: from_arrow(splits[split].data.table) for split in ("train", *TEST_SPLITS) if split in splits}
