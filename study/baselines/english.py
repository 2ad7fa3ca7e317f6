"""English for the count-based baselines: the terms of a text, and the cause and effect of a sentence."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import snowballstemmer

WORD = re.compile(r"[^\W\d_]+")
SENTENCE_END = re.compile(r"[.!?][\"'\u201d\u2019)]*\s|\n\s*\n")
NEGATED = re.compile(r"\b\w+n['\u2019]t\b")  # or "won't" would leave "won"
EFFECT_FIRST = r"because|due to|owing to|as a result of|caused by|thanks to"
CAUSE_FIRST = (
    r"(?<=[,;] )so|and so(?! on| forth)|therefore|thus|hence|consequently|as a result|"
    r"(?:leads?|led) to|result(?:s|ed) in|caus(?:es|ed)"
)
CONNECTIVE = re.compile(rf"\b(?:({EFFECT_FIRST})|{CAUSE_FIRST})\b")
LEADING = re.compile(rf"\W*(?:if|{EFFECT_FIRST})\b([^,]+),(.+)")
_STOP_WORDS = """
a about after all also am an and any are as at be been before being but by can could d did do does for from had has
have he her hers herself him himself his i if in into is it its itself ll m me my myself no not of off on or our out
over re s she should so some t than that the their them themselves then there these they this those to up us ve was
we were what when which who will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
stem = cache(snowballstemmer.stemmer("english").stemWord)


class Terms:
    """Turns text into terms. `forms` are lines such as "woke wake", and `predicates` lines such as "wake up"."""

    def __init__(self, forms: Iterable[str] = (), predicates: Iterable[str] = ()) -> None:
        self.bases = {words[0]: words[1] for words in map(str.split, forms) if len(words) > 1}
        self.predicates = {tuple(self._stems(WORD.findall(line.lower()))) for line in predicates}

    def _stems(self, words: list[str]) -> list[str]:
        return [stem(self.bases.get(word, word)) for word in words]

    def __call__(self, text: str) -> list[str]:
        """The stems of the content words, then each predicate in the text as one more term."""
        words = WORD.findall(NEGATED.sub("not", text.lower()))
        stems = self._stems(words)
        terms = [stemmed for word, stemmed in zip(words, stems, strict=True) if word not in STOP_WORDS]
        if not self.predicates:
            return terms
        for size in (2, 3, 4):
            for at in range(len(stems) - size + 1):
                span = tuple(stems[at : at + size])
                if span in self.predicates:
                    terms.append(" ".join(span))
        return terms


def causal_spans(text: str) -> Iterator[tuple[str, str]]:
    """The cause and the effect of each sentence that has a causal connective."""
    for part in SENTENCE_END.split(text.lower()):
        sentence = " ".join(part.split())
        if leading := LEADING.match(sentence):
            yield leading[1], leading[2]
        elif cue := CONNECTIVE.search(sentence):
            before, after = sentence[: cue.start()], sentence[cue.end() :]
            is_effect_first = bool(cue[1])
            yield (after, before) if is_effect_first else (before, after)
