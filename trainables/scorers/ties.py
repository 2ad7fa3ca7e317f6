"""Problems that must tie, because the model reads two of their hypotheses as the same tokens."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from trainables.problem import Question
from trainables.scorers.base import Reader
from trainables.scorers.encoding import Pair

SAME_TEXT = "one text has two grades, or two differ only in white space, case or accents"
TEMPLATE = "its chat template leaves out the text in which they differ"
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
        first_with: dict[Pair, int] = {}
        for at, pair in enumerate(pairs):
            twin = first_with.setdefault(pair, at)
            if standing[twin] != standing[at]:
                rivals = {problem.hypotheses[twin], problem.hypotheses[at]}
                causes[_cause(reader, problem, pair, rivals)] += 1
                break
    commonest = causes.most_common(1)[0][0] if causes else ""
    return Ties(causes.total(), len(problems), commonest)


def _cause(reader: Reader, problem: Question, pair: Pair, rivals: set[str]) -> str:
    if len(rivals) == 1:
        return SAME_TEXT
    if reader.template_drops_difference(problem.premise, rivals):
        return TEMPLATE
    if reader.count_cut([problem]):
        return f"they differ only past {reader.max_length} tokens (recipe.max_length)"
    return UNKNOWN if reader.tokenizer.unk_token_id in pair.tokens else SAME_TEXT
