"""Problems that must tie, because the model reads two of their hypotheses as the same tokens."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from trainables.problem import Question
from trainables.scorers.base import Reader
from trainables.scorers.encoding import Pair

SAME_TEXT = "one text has two grades, or two differ only in white space, case or accents"
UNKNOWN = "its vocabulary lacks their words, so try a multilingual backbone, such as FacebookAI/xlm-roberta-base"


class Ties(NamedTuple):
    """How many of some problems tie, and the commonest cause."""

    tied: int
    problems: int
    cause: str

    @property
    def are_most(self) -> bool:
        return 2 * self.tied > self.problems

    def describe(self, model: str, kind: str = "problems") -> str:
        return f"{model} cannot tell the rivals apart in {self.tied:,} of {self.problems:,} {kind}: {self.cause}"


def find_ties(reader: Reader, problems: Sequence[Question], standings: Sequence[Sequence[Hashable]]) -> Ties:
    """Two hypotheses of a problem are rivals if their `standings` differ, which are their grades if they have any."""
    causes: Counter[str] = Counter()
    for problem, pairs, standing in zip(problems, reader.encode(problems), standings, strict=True):
        first: dict[Pair, int] = {}
        for at, pair in enumerate(pairs):
            twin = first.setdefault(pair, at)
            if standing[twin] != standing[at]:
                causes[_cause(reader, problem, pair, {problem.hypotheses[twin], problem.hypotheses[at]})] += 1
                break
    return Ties(causes.total(), len(problems), max(causes, key=causes.__getitem__, default=""))


def _cause(reader: Reader, problem: Question, pair: Pair, texts: set[str]) -> str:
    if len(texts) > 1 and reader.count_cut([problem]):
        return f"they differ only past {reader.max_length} tokens (recipe.max_length)"
    return UNKNOWN if len(texts) > 1 and reader.tokenizer.unk_token_id in pair.tokens else SAME_TEXT
