"""What workers need from the driver. It travels through Ray's object store, so they need no shared disk or Hub."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import ray

from trainables.data.catalog import Dataset
from trainables.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Payload:
    """The data and the backbones, as references, so that a trial's helper processes never hold their content."""

    data: Any
    backbones: Mapping[str, Any]  # empty on one machine
    examples: Sequence[Problem] = ()  # every final fit scores these few too

    def with_model(self, folder: Path) -> "Payload":
        """The payload with a model that the study has trained, in place of the backbones."""
        return replace(self, backbones={str(folder): _put(folder.glob("[!.]*"))}) if self.backbones else self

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


def _put(files: Iterable[Path]) -> Any:
    """Stores files as arrays, which are read back without a copy."""
    return ray.put({path.name: np.fromfile(path, np.uint8) for path in files})
