"""Counting terms that occur together in a corpus, and scoring a cause and an effect by those counts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from study.baselines.english import Terms, causal_spans

ALPHA, LAMBDA = 0.66, 0.9  # of causal strength, as in Luo et al. (2016)


class Counts:
    """How often each term comes as a cause and as an effect, and how often each pair does that will be asked about."""

    def __init__(self, questions: Iterable[tuple[str, str]], terms: Terms) -> None:
        self.terms = terms
        self.wanted: dict[str, set[str]] = defaultdict(set)  # the effects that will be asked about, by cause
        self.pairs: Counter[tuple[str, str]] = Counter()
        self.causes: Counter[str] = Counter()
        self.effects: Counter[str] = Counter()
        self.total = 0
        for cause, effect in questions:
            for term in self.terms(cause):
                self.wanted[term].update(self.terms(effect))

    def _add(self, cause: str, effects: Sequence[str]) -> None:
        self.causes[cause] += len(effects)
        self.total += len(effects)
        if cause in self.wanted:
            self.pairs.update((cause, effect) for effect in effects if effect in self.wanted[cause])

    def add_windows(self, text: str, window: int) -> None:
        """Counts each content word as a cause of the next `window`."""
        words = self.terms(text)
        for at, word in enumerate(words):
            self._add(word, words[at + 1 : at + 1 + window])
            self.effects[word] += min(at, window)

    def add_connectives(self, text: str) -> None:
        for spans in causal_spans(text):
            causes, effects = (self.terms(span) for span in spans)
            for cause in causes:
                self._add(cause, effects)
            for effect in effects:
                self.effects[effect] += len(causes)

    def _shares(self, cause: str, effect: str) -> Iterator[tuple[float, float, float]]:
        """Of all pairs in the corpus, the shares with both terms, with the cause and with the effect."""
        total = self.total
        for i in self.terms(cause):
            for j in self.terms(effect):
                if self.pairs[i, j]:
                    yield self.pairs[i, j] / total, self.causes[i] / total, self.effects[j] / total

    def pmi(self, cause: str, effect: str) -> float:
        total = 0.0
        for with_both, with_cause, with_effect in self._shares(cause, effect):
            total += max(0, math.log(with_both / (with_cause * with_effect)))
        return total / max(1, len(self.terms(cause)) * len(self.terms(effect)))

    def causal_strength(self, cause: str, effect: str) -> float:
        total = 0.0
        for with_both, with_cause, with_effect in self._shares(cause, effect):
            necessity = with_both / (with_cause**ALPHA * with_effect)
            sufficiency = with_both / (with_cause * with_effect**ALPHA)
            total += necessity**LAMBDA * sufficiency ** (1 - LAMBDA)
        return total / max(1, len(self.terms(cause)) + len(self.terms(effect)))
