"""What workers need from the driver. It travels through Ray's object store, so they need no shared disk or Hub."""

import io
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

from trainables.data.catalog import Dataset
from trainables.problem import Problem
from trainables.shared.files import write_atomically


@dataclass(frozen=True, kw_only=True)
class Payload:
    """The data and the backbones, as references, so that a trial's helper processes never hold their content."""

    data: Any
    backbones: Mapping[str, Any]  # empty on one machine
    examples: Sequence[Problem] = ()  # every final fit scores these few too
    features: Mapping[str, Any] = field(default_factory=dict)  # those that earlier fits have read, by their ids

    def with_model(self, folder: Path) -> "Payload":
        """The payload with a model that the study has trained."""
        if not self.backbones or str(folder) in self.backbones:
            return self
        return replace(self, backbones={**self.backbones, str(folder): _put(folder.glob("[!.]*"))})

    def with_features(self, name: str, scratch: Path) -> "Payload":
        """The payload with these features, if a fit of this run has read them."""
        path = _features_file(scratch, name)
        if name in self.features or not path.exists():
            return self
        return replace(self, features={**self.features, name: ray.put(np.load(path))})

    @contextmanager
    def unpacked(self, backbone: str) -> Iterator[str]:
        """Yields where this node can load the backbone from."""
        if backbone not in self.backbones:
            yield backbone
            return
        with tempfile.TemporaryDirectory(prefix="backbone") as folder:
            for name, content in ray.get(self.backbones[backbone]).items():
                Path(folder, name).write_bytes(content)
            yield folder


def pack(data: Dataset, revisions: Mapping[str, str], examples: Sequence[Problem]) -> Payload:
    """Puts the data, and the backbones that `revisions` names, into Ray's object store."""
    from trainables.scorers.backbone import backbone_files

    backbones = {name: _put(backbone_files(name, revision)) for name, revision in revisions.items()}
    return Payload(data=ray.put(data), backbones=backbones, examples=examples)


def save_features(name: str, rows: NDArray[np.float32], scratch: Path) -> None:
    content = io.BytesIO()
    np.save(content, rows)
    write_atomically(_features_file(scratch, name), content.getvalue())


def _features_file(scratch: Path, name: str) -> Path:
    return scratch / "features" / f"{name}.npy"


def _put(files: Iterable[Path]) -> Any:
    """Stores files as arrays, which are read back without a copy."""
    return ray.put({path.name: np.fromfile(path, np.uint8) for path in files})
