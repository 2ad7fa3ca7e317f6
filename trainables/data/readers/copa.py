"""COPA's XML format."""

from collections.abc import Sequence
from xml.etree import ElementTree

from trainables.data.readers.items import UNLABELLED, Item, check_length
from trainables.problem import ASKS_FOR
from trainables.shared.errors import InputError
from trainables.shared.text import tidy


def parse_copa(text: str) -> list[Item]:
    """The items in the `text` of an XML file."""
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"not valid XML ({error}); COPA's XML format is expected") from error
    items = [_parse_item(item, number) for number, item in enumerate(root.iterfind(".//{*}item"), 1)]
    if not items:
        raise InputError("it holds no <item>; COPA's XML format is expected")
    return items


def _parse_item(item: ElementTree.Element, number: int) -> Item:
    name = item.get("id", "").strip()
    if not name:
        raise InputError(f"item number {number} has no id")

    def text_of(tag: str) -> str:
        found = item.findall(f"{{*}}{tag}")
        text = tidy("".join(found[0].itertext())) if len(found) == 1 else ""
        if not text:
            raise InputError(f"item {name} needs exactly one <{tag}>, with text in it")
        return check_length(text, f"item {name}: <{tag}>")

    def choice(attribute: str, allowed: Sequence[str], absent: tuple[str, ...] = ()) -> str:
        value = item.get(attribute, "").strip().lower()
        if value not in (*allowed, *absent):
            raise InputError(f"item {name}: {attribute} must be {' or '.join(allowed)}, not {value!r}")
        return value

    count = sum(child.tag.rpartition("}")[2].removeprefix("a").isdigit() for child in item)
    labels = [str(label) for label in range(1, max(2, count) + 1)]
    answer = choice("most-plausible-alternative", labels, UNLABELLED)
    hypotheses = [text_of(f"a{label}") for label in labels]
    return Item(
        id=name,
        asks_for=choice("asks-for", ASKS_FOR),
        premise=text_of("p"),
        hypotheses=hypotheses,
        kin=[frozenset(hypotheses)],  # mirrored items have the same alternatives
        grades=[int(label == answer) for label in labels if answer in labels],
        rows=[(number, index) for index in range(len(labels))],
    )
