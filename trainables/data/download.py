"""Finding public data: in the user's folder, then in the cache, then on the web."""

import contextlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import requests

from trainables.shared.errors import InputError

PATIENCE = 4  # seconds for a server to answer


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where public files come from. They lie in `folder` under a data folder; a download is one, or an archive."""

    folder: str
    files: tuple[str, ...]
    urls: tuple[str, ...]
    sha256: str


class UnavailableError(InputError):
    """The data is neither on this machine nor within reach."""


def find(data_dir: Path | None, folder: str, names: Sequence[str]) -> list[Path]:
    """The paths of these `names`, in `folder` under `data_dir`. Empty unless all are there."""
    paths = [data_dir / folder / name for name in names] if data_dir else []
    return paths if all(path.exists() for path in paths) else []


def fetch(source: Source, data_dir: Path | None) -> list[Path]:
    """The paths of the files of `source`, in order. They are looked for in `data_dir` first."""
    import pooch  # only here, since in a notebook its import warns of progress bars

    cache = Path(pooch.os_cache("plausibility-study")) / source.folder
    # Files may lie in the data folder itself, but there a train.jsonl could be anything.
    loose = None if source.files[0].endswith(".jsonl") else data_dir
    for root, folder in ((data_dir, source.folder), (loose, ""), (cache, "")):
        paths = find(root, folder, source.files)
        if paths:
            return paths
    pooch.get_logger().setLevel("WARNING")
    faults = []
    for url in source.urls:
        try:
            return _download(source, url, cache / "download")
        except (OSError, ValueError) as error:
            faults.append(f"  {url}: {error}\n")
    place = data_dir / source.folder if data_dir else f"DIR/{source.folder}, then pass --data-dir DIR"
    raise UnavailableError(
        f"{' and '.join(source.files)} cannot be found or downloaded.\n{''.join(faults)}"
        f"Fetch one of these on another machine, unpack it, and put the files in {place}."
    )


def _download(source: Source, url: str, folder: Path) -> list[Path]:
    import pooch

    name = source.urls[0].rpartition("/")[2]
    if not (folder / name).is_file() and not answers(url):
        raise ConnectionError("no answer")
    downloader = pooch.HTTPDownloader(timeout=PATIENCE)
    path = pooch.retrieve(url, f"sha256:{source.sha256}", fname=name, path=folder, downloader=downloader)
    if not name.endswith((".tgz", ".zip")):
        return [Path(path)]
    # Unpacked anew each time, since an interruption may have left half a file.
    unpack = pooch.Unzip() if name.endswith(".zip") else pooch.Untar()
    members = {Path(member).name: Path(member) for member in unpack(path, "download", None)}
    return [members[file] for file in source.files]


def answers(url: str) -> bool:
    """Whether a server answers in time. A thread bounds the wait, since a request's timeout leaves out name lookup."""
    answered = threading.Event()

    def ask() -> None:
        with contextlib.suppress(OSError):
            requests.head(url, timeout=PATIENCE)
            answered.set()

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(PATIENCE)
    return answered.is_set()
