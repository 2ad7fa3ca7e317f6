"""COPA's XML format."""

import unicodedata
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

from trainables.problem import Problem


def parse_copa(text: str) -> list[Problem]:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"not valid XML ({error}); COPA's XML format is expected") from error
    problems = [_parse_item(item, number) for number, item in enumerate(root.iterfind(".//{*}item"), 1)]
    if not problems:
        raise ValueError("it holds no <item>; COPA's XML format is expected")
    if repeated := [name for name, count in Counter(problem.id for problem in problems).items() if count > 1]:
        raise ValueError(f"more than one item has the id {repeated[0]}")
    return _group_relatives(problems)


def _parse_item(item: ElementTree.Element, number: int) -> Problem:
    if not (name := item.get("id", "").strip()):
        raise ValueError(f"item number {number} has no id")

    def text_of(tag: str) -> str:
        found = item.findall(f"{{*}}{tag}")
        if len(found) != 1 or not (words := "".join(found[0].itertext()).split()):
            raise ValueError(f"item {name} needs exactly one <{tag}>, with text in it")
        return unicodedata.normalize("NFC", " ".join(words))

    def choice(attribute: str, allowed: list[str]) -> str:
        if (value := item.get(attribute, "").strip().lower()) not in allowed:
            raise ValueError(f"item {name}: {attribute} must be {' or '.join(allowed)}, not {value!r}")
        return value

    count = sum(child.tag.rpartition("}")[2].removeprefix("a").isdigit() for child in item)
    labels = [str(label) for label in range(1, max(2, count) + 1)]
    answer = choice("most-plausible-alternative", labels)
    asks_for = choice("asks-for", ["cause", "effect"])
    return Problem(
        id=name,
        premise=text_of("p"),
        hypotheses=tuple(text_of(f"a{label}") for label in labels),
        grades=tuple(int(label == answer) for label in labels),
        asks_for=asks_for,
        tags={"asks_for": asks_for},
    )


def _group_relatives(problems: list[Problem]) -> list[Problem]:
    """Items with the same premise, or with the same alternatives as mirrored items have, share a group."""
    parents = list(range(len(problems)))

    def root(index: int) -> int:
        while parents[index] != index:
            index = parents[index]
        return index

    first: dict[object, int] = {}
    for index, problem in enumerate(problems):
        for key in (problem.premise, frozenset(problem.hypotheses)):
            earlier, later = sorted((root(first.setdefault(key, index)), root(index)))
            parents[later] = earlier
    return [replace(problem, group=problems[root(index)].id) for index, problem in enumerate(problems)]
