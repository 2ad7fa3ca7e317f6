"""Which problems are related: the groups that no split divides, and what one split gives away of another."""

import re
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Protocol

from trainables.problem import GROUP_PREFIX, Problem, digest
from trainables.shared.chat import as_written
from trainables.shared.text import loosely, tidy

PASSAGE_PREFIX = "passage "  # starts the name of a group of questions on one passage
# What more problems share is a fixed form, such as the choices yes and no, and does not make them relatives.
MOST_RELATIVES = 10
WHOLE_SENTENCES = re.compile(r".*([.?!]\s|\n)", re.DOTALL)


class Ungrouped(Protocol):
    """A problem as it was read."""

    id: str
    premise: str
    passage: str
    hypotheses: list[str]
    group: str  # the one that the user gave, if any
    kin: list[Hashable]  # what else its source says that it shares with its relatives


def find_groups(problems: Sequence[Ungrouped], *, by_choices: bool, premises_are_starts: bool) -> list[str]:
    """Each problem's group, which is named after its first member.

    Problems share one if they share a given group, a premise or any of their `kin`, and with `by_choices`, all their
    hypotheses. If no group is given, so do questions on one passage. `premises_are_starts` is as in `premise_keys`.
    """
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and a trial's helper processes read no file

    named = _named_groups(problems)
    premises = premise_keys([problem.premise for problem in problems], premises_are_starts)
    uses = Counter(frozenset(problem.hypotheses) for problem in problems)
    relatives = DisjointSet(range(len(problems)))
    first_with: dict[Hashable, int] = {}
    for at, problem in enumerate(problems):
        keys: list[Hashable] = [("premise", premises[at]), *problem.kin]
        if named[at]:
            keys.append(("group", named[at]))
        if by_choices and uses[frozenset(problem.hypotheses)] <= MOST_RELATIVES:  # as Balanced COPA's mirrored items
            keys.append(frozenset(problem.hypotheses))
        for key in keys:
            relatives.merge(first_with.setdefault(key, at), at)
    names: dict[int, str] = {}
    return [names.setdefault(relatives[at], named[at] or problem.id) for at, problem in enumerate(problems)]


def _named_groups(problems: Sequence[Ungrouped]) -> list[str]:
    """The groups that the user gave, or else those of the passages."""
    passages = {problem.passage for problem in problems}
    is_an_instruction = len(passages) == 1
    if is_an_instruction or any(problem.group for problem in problems):
        return [problem.group for problem in problems]
    names = {passage: PASSAGE_PREFIX + digest(loosely(passage)) for passage in passages if passage}
    return [names.get(problem.passage, "") for problem in problems]


def premise_keys(premises: Sequence[str], premises_are_starts: bool) -> list[str]:
    """A key for each premise, which is equal for those that are the same.

    With `premises_are_starts`, each is what a pair of texts start with: a prompt, and any words that open both replies.
    """
    prompts = _prompts(premises) if premises_are_starts else premises
    return [loosely(tidy(prompt)) for prompt in prompts]


def _prompts(starts: Sequence[str]) -> list[str]:
    """The prompt in each start: the shortest start, or run of a start's whole sentences, that it begins with."""
    sentences = {}  # each text ends with a space, so that only whole words match
    for start in starts:
        found = WHOLE_SENTENCES.match(as_written(start) + " ")
        sentences[start + " "] = tidy(found[0]) + " " if found else ""
    ordered = sorted(sentences)
    prompts: dict[str, str] = {}
    for candidate in sorted({*sentences, *sentences.values()} - {""}):  # a text sorts before those that extend it
        first, end = bisect_left(ordered, candidate), bisect_left(ordered, candidate + chr(sys.maxunicode))
        is_a_whole_prompt = sentences.get(candidate) == candidate
        if is_a_whole_prompt or end - first <= MOST_RELATIVES:
            for start in ordered[first:end]:
                prompts.setdefault(start, candidate)
    return [prompts.get(start + " ", start) for start in starts]


def occur_in(problems: Sequence[Problem], others: Sequence[Problem]) -> list[bool]:
    """Whether each of the `problems` is given away by one of the `others`."""
    known = {key for other in others for key in _giveaways(other)}
    return [not known.isdisjoint(_giveaways(problem)) for problem in problems]


def count_shared_premises(test: Sequence[Problem], train: Sequence[Problem], *, premises_are_starts: bool) -> int:
    """How many problems of `test` share a premise or a passage with one of `train`."""
    keys = premise_keys([problem.premise for problem in (*test, *train)], premises_are_starts)
    premises = set(keys[len(test) :])
    passages = {problem.passage for problem in train if problem.passage}
    return sum(keys[at] in premises or problem.passage in passages for at, problem in enumerate(test))


def _giveaways(problem: Problem) -> Iterator[Hashable]:
    """The whole problem, and the premise with each best hypothesis."""
    premise, best = loosely(problem.premise), max(problem.grades)
    yield "whole", frozenset([premise, *map(loosely, problem.hypotheses)])
    for hypothesis, grade in zip(problem.hypotheses, problem.grades, strict=True):
        if grade == best:
            yield "pair", frozenset([premise, loosely(hypothesis)])  # cause and effect may swap places
            yield "text", premise + loosely(hypothesis)  # one text may be divided at another word


def without_overlap(borrowed: Sequence[Problem], scored: Sequence[Problem]) -> list[Problem]:
    """`borrowed`, less each group that shares a premise, choices, a right pair or a group's name with `scored`."""

    def choices(problem: Problem) -> tuple[str, ...]:
        return tuple(sorted(map(loosely, problem.hypotheses)))

    uses = Counter(map(choices, [*borrowed, *scored]))

    def keys(problem: Problem) -> Iterator[Hashable]:
        yield "premise", loosely(problem.premise)
        yield from _giveaways(problem)
        if problem.group.startswith((GROUP_PREFIX, PASSAGE_PREFIX)):  # any other is named by a problem's id
            yield "group", problem.group
        if uses[choices(problem)] <= MOST_RELATIVES:
            yield "choices", choices(problem)

    secret = {key for problem in scored for key in keys(problem)}
    tainted = {problem.group for problem in borrowed if not secret.isdisjoint(keys(problem))}
    return [problem for problem in borrowed if problem.group not in tainted]


def extend(train: Sequence[Problem], extra: Sequence[Problem], *, held_out: Sequence[Problem]) -> list[Problem]:
    """`train`, and those of `extra` that are new to it and give away nothing of `held_out`."""
    known = {problem.fingerprint for problem in train}
    new = [problem for problem in without_overlap(extra, held_out) if problem.fingerprint not in known]
    return [*train, *new]
