"""Which way round an untrained model ranks. A stock head cannot know whether its high scores are the user's best."""

import math
from collections.abc import Callable, Sequence

from trainables.problem import Problem, digest
from trainables.scorers.classifier import Classifier
from trainables.scorers.scorer import Scorer
from trainables.training.head import draw_rivals, pairs_in

MOST_PROBLEMS = 400
LEVEL = 0.01  # how often a model at chance is taken to rank the wrong way round


def set_direction(scorer: Scorer, problems: Sequence[Problem], on_batch: Callable[[], None]) -> None:
    """Turns a classification head if it clearly ranks these training problems the wrong way round.

    A language model's score is a log-probability, or a ratio of two, which no change of its weights would negate for
    the programs that load it. It stays as it is, and its history tells of it.
    """
    if not _ranks_backwards(scorer, _sample(problems), on_batch):
        return
    if isinstance(scorer.reader, Classifier):
        scorer.reader.turn()
        scorer.history.turned = True
    else:
        scorer.history.ranks_backwards = True


def _sample(problems: Sequence[Problem]) -> list[Problem]:
    """One problem for each premise, since several would not be separate evidence. No seed plays a part."""
    by_premise = {digest(problem.premise): problem for problem in problems if problem.is_ordered}
    return [by_premise[key] for key in sorted(by_premise)[:MOST_PROBLEMS]]


def _ranks_backwards(scorer: Scorer, problems: Sequence[Problem], on_batch: Callable[[], None]) -> bool:
    """A one-sided sign test, in which each problem goes by most of its pairs."""
    rivals = draw_rivals(scorer, problems)
    scores = scorer.read_all(pairs_in(rivals), scorer.forward, on_progress=lambda *_: on_batch())
    right = wrong = 0
    for of_problem in rivals:
        lead = sum(float((scores[better] - scores[worse]).sign()) for better, worse in of_problem)
        right += lead > 0
        wrong += lead < 0
    decided = right + wrong
    ways_to_do_as_badly = sum(math.comb(decided, count) for count in range(right + 1))
    return bool(ways_to_do_as_badly / 2**decided < LEVEL)
