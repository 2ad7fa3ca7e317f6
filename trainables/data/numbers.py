"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Mapping

from trainables.shared.errors import InputError

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
LIKE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")


def parse_number(text: str, *, decimal_comma: bool = False) -> float | None:
    """The finite number that `text` is, if any. With `decimal_comma`, a comma stands for the point."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if decimal_comma:
        text = text.replace(",", ".")
    return float(text) if NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def parse_together(places: Mapping[str, str]) -> dict[str, float]:
    """The value of each text that is a number or a percentage. One that is unclear beside the others is refused.

    `places` gives each text with where it first stands, as "row 2: score".
    """
    numbers = {}
    for text in places:
        number = parse_number(text.removesuffix("%"), decimal_comma=True)
        if number is not None:
            numbers[text] = number / 100 if text.endswith("%") else number
    unclear, fault = _find_unclear(list(numbers))
    if unclear:
        raise InputError(f"{places[unclear[0]]} is {unclear[0][:40]!r}, {fault}")
    return numbers


def _find_unclear(texts: list[str]) -> tuple[list[str], str]:
    """The numbers that could mean two things, as "1,200" does beside "300", and what to tell the user."""
    commas = [text for text in texts if "," in text]
    points = [text for text in texts if "." in text]
    if commas and commas != texts and (points or all(map(LIKE_THOUSANDS.fullmatch, commas))):
        return commas, "whose comma could mark decimals or thousands; write all numbers with a point or none"
    has_hundreds = any(text.isdecimal() and len(text) > 2 for text in texts)
    if points and has_hundreds and all(map(LIKE_THOUSANDS.fullmatch, points)):
        return points, "whose point could mark decimals or thousands; write thousands without one"
    if any("%" not in text and text != "0" for text in texts):
        return [text for text in texts if "%" in text], "a percentage among plain numbers"
    return [], ""
