"""The scorer F(premise, hypothesis)."""

import tempfile
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from trainables.problem import Question
from trainables.scorers import INPUT_FORMATS
from trainables.scorers.about import ABOUT, About, read_about
from trainables.scorers.backbone import has_chat_template
from trainables.scorers.base import Logits
from trainables.scorers.card import CARD, Card
from trainables.scorers.classifier import Classifier
from trainables.scorers.encoding import Pair, padded_logits, unpadded_logits
from trainables.scorers.history import History
from trainables.scorers.precision import scoring_in
from trainables.scorers.speed.kernels import kernels_for
from trainables.scorers.speed.memory import pairs_to_score_at_once, shrink_to_fit
from trainables.scorers.speed.packing import PACKED_LOGITS
from trainables.scorers.trained_on import TRAINED_ON, read_trained_on, to_bytes
from trainables.shared.errors import InputError
from trainables.shared.files import OwnFiles, Writer
from trainables.shared.hardware import choose_device

SCORING_BATCH = 64
ANY_LENGTH = 100_000  # tokens, so that the model's own limit is the one that counts

Progress = Callable[[int, int], None]  # takes how many pairs are done, and of how many


class Scorer:
    """A model that gives one number for a premise and a hypothesis, which it reads as its input format says.

    `fit` returns one, and `Scorer.load` opens a saved one. `history` tells how its training went, and `trained_on`
    holds hashes of the problems that it, or any model that it started from, was trained on.

    Args:
        backbone: A model's folder, or its name on the Hub.
        max_length: The most tokens of a pair to read, if that is below the model's own limit.
        revision: The commit, branch or tag of a model on the Hub.
        trained: Whether it is to be used as it is. It must then have a trained head.
        input_format: How it reads a pair. By default as it was saved; a stock model reads `chat` if it has a chat
            template, and else `pair`.
        keep_head: Whether a model that is to be trained keeps a head of several outputs, which a random one would
            otherwise replace.
        device: Where it computes. By default on a CUDA GPU, if there is one.
    """

    def __init__(
        self,
        backbone: str | PathLike[str],
        *,
        max_length: int = ANY_LENGTH,
        revision: str | None = None,
        trained: bool = False,
        input_format: str | None = None,
        keep_head: bool = False,
        device: str | None = None,
    ) -> None:
        folder = Path(backbone).expanduser()
        self._source = folder.resolve() if folder.is_dir() else None
        name = str(folder if self._source else backbone)
        must_keep_format = trained or input_format is None  # or it is only a start for training
        input_format = input_format or _own_format(name, revision, trained=trained)
        if input_format not in INPUT_FORMATS:
            raise InputError(f"input_format must be one of {', '.join(INPUT_FORMATS)}, not {input_format!r}")
        self.reader = INPUT_FORMATS[input_format].reader(
            name, max_length=max_length, revision=revision, trained=trained, keep_head=keep_head
        )
        self.model, self.tokenizer = self.reader.model, self.reader.tokenizer
        saved_as = getattr(self.model.config, "input_format", input_format)
        if must_keep_format and saved_as != input_format:
            raise InputError(
                f"{backbone} reads the input format {saved_as}, not {input_format}; "
                "either its scorer.json is missing or out of reach, or the wrong input_format is set"
            )
        self._logits = self._choose_logits()
        self.model.to(device or choose_device())
        self.input_format = input_format
        self.history = History()
        # Only a model that we saved can have them, so the Hub is not asked about any other.
        self.trained_on = set() if self.reader.is_stock else read_trained_on(name, revision)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "Scorer":
        """The scorer in a folder, or of that name on the Hub, with the input format and length of its training."""
        return cls(folder, trained=True)

    def _choose_logits(self) -> Logits:
        family = self.model.config.model_type
        if family in PACKED_LOGITS:
            return PACKED_LOGITS[family]
        return padded_logits if self.reader.ignores_padding() else unpadded_logits

    @property
    def max_length(self) -> int:
        """The most tokens of a pair that it reads."""
        return self.reader.max_length

    def encode(self, problems: Sequence[Question]) -> list[list[Pair]]:
        """The token ids of each problem's pairs."""
        return self.reader.encode(problems)

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        """Differentiable scores, by the quickest way that gives each pair the score that it has alone."""
        with kernels_for(self.model.device):
            return self.reader.score(pairs, self._logits)

    def logits(self, pairs: Sequence[Pair]) -> Tensor:
        """The head's own outputs, by the same way."""
        with kernels_for(self.model.device):
            return self._logits(self.model, pairs, self.tokenizer.pad_token_id)

    def padded(self, pairs: Sequence[Pair]) -> Tensor:
        """Differentiable scores, by the stock model's own way."""
        return self.reader.score(pairs, padded_logits)

    def score(
        self, problems: Sequence[Question], *, precision: str = "fp32", on_progress: Progress | None = None
    ) -> list[NDArray[np.float32]]:
        """One array of raw scores per problem.

        Args:
            problems: Each has a `premise`, `hypotheses` and `asks_for`, and needs no grades.
            precision: "fp32", or "bf16", which is quicker and less exact. Hardware that lacks bf16 computes in fp32.
            on_progress: Is told how many distinct pairs are scored, and of how many.
        """
        encoded = self.encode(problems)
        pairs = {pair for problem in encoded for pair in problem}
        scores = self.read_all(pairs, self.forward, precision=precision, on_progress=on_progress)
        return [np.array([scores[pair].item() for pair in problem], dtype=np.float32) for problem in encoded]

    def read_all(
        self,
        pairs: set[Pair],
        read: Callable[[Sequence[Pair]], Tensor],
        *,
        precision: str = "fp32",
        on_progress: Progress | None = None,
    ) -> dict[Pair, Tensor]:
        """Each pair's row of what `read` gives. Equal pairs are read once, so they tie exactly."""
        by_length = sorted(pairs, key=lambda pair: (-len(pair.tokens), pair))  # so that batches need little padding

        def in_batches(size: int) -> list[Tensor]:
            rows: list[Tensor] = []
            while len(rows) < len(by_length):
                start = len(rows)
                at_once = pairs_to_score_at_once(size, by_length[start], self.model.device)
                rows.extend(read(by_length[start : start + at_once]).cpu())
                if on_progress:
                    on_progress(len(rows), len(by_length))
            return rows

        self.model.eval()
        with scoring_in(precision, self.model.device):
            rows, _ = shrink_to_fit(in_batches, SCORING_BATCH)
        return dict(zip(by_length, rows, strict=True))

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes a Hugging Face folder with a card, for `Scorer.load` and `study.score`. It has no temperature.

        Args:
            folder: Where to write. Only the files of a model that was saved there before are replaced.
        """
        folder = Path(folder).expanduser()
        if folder.resolve() == self._source:
            raise InputError(f"{folder} is the model that this scorer was loaded from; save it to another folder")
        history = self.history
        about = About(
            input_format=self.input_format, seed=history.seed, train_pair_accuracy=history.train_pair_accuracy
        )
        own_files = OwnFiles(folder, Writer.MODEL)
        card = {CARD: self._card().to_markdown()}
        try:
            own_files.check(card)
        except InputError:  # the user's own card stays
            card = {}
        own_files.replace_all(self.files() | card | {ABOUT: about.to_json()})

    def _card(self) -> Card:
        backbone = self._source.name if self._source else self.model.name_or_path
        settings = self.history.settings
        return Card(
            usage=self.reader.usage,
            loss=settings.get("loss"),
            origin=f"It is made from `{backbone}`, whose licence applies.",
            turned=self.history.turned,
            training=f"It was trained with `{settings | {'backbone': backbone}}`." if settings else "",
        )

    @property
    def last_layer(self) -> str | None:
        """The name of the layer that gives the score, if that is a classification head's."""
        if not isinstance(self.reader, Classifier):
            return None
        return next(str(name) for name, module in self.model.named_modules() if module is self.reader.last_layer)

    def files(self) -> dict[str, bytes]:
        """The files of the model and its tokenizer, by name, so that they can travel between machines."""
        self.reader.give_one_output()
        # With these, CrossEncoder cuts texts where we do, and adds no sigmoid.
        self.tokenizer.model_max_length = self.max_length
        self.model.config.sentence_transformers = {"activation_fn": "torch.nn.modules.linear.Identity"}
        self.model.config.input_format = self.input_format  # so that the loss of our own file is noticed
        with tempfile.TemporaryDirectory() as folder:
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
            files = {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
        if self.trained_on:
            files[TRAINED_ON] = to_bytes(self.trained_on)
        return files


def _own_format(name: str, revision: str | None, *, trained: bool) -> str:
    if about := read_about(name):
        return about.input_format
    return "chat" if has_chat_template(name, revision, trained=trained) else "pair"
