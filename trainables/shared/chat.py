"""Texts that remember their layout, and the turns of a chat. Only a chat template reads either."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from trainables.shared.text import tidy

SYSTEM, USER, ASSISTANT = "system", "user", "assistant"
SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant):")  # as in Anthropic's preference data


class Turn(NamedTuple):
    """What one speaker says. `role` is such as SYSTEM, USER or ASSISTANT."""

    role: str
    content: str


class Written(str):
    """A tidy text, with the turns that it stands for. They keep their line breaks and indentation."""

    turns: tuple[Turn, ...]


def keep_layout(text: str) -> str:
    """The tidy text, which remembers its layout if that was more than single spaces."""
    return text if text == tidy(text) else from_turns([Turn(USER, text)])


def from_turns(turns: Sequence[Turn]) -> str:
    """A chat as one text. The user's only turn needs no speaker."""
    turns = [Turn(role, unicodedata.normalize("NFC", content.strip())) for role, content in turns]
    has_speakers = [turn.role for turn in turns] != [USER]
    said = [f"{role.title()}: {content}" if has_speakers else content for role, content in turns]
    text = Written(tidy(" ".join(said)))
    text.turns = tuple(turns)
    return text


def join_texts(texts: Sequence[str]) -> str:
    """The texts that are not empty, with spaces between. Turns of one speaker that then meet become one."""
    texts = list(filter(None, texts))
    if len(texts) == 1:
        return texts[0]
    if not any(isinstance(text, Written) for text in texts):
        return " ".join(texts)
    turns: list[Turn] = []
    for text in texts:
        turns += text.turns if isinstance(text, Written) else [Turn(USER, text)]
    joined = Written(" ".join(texts))
    by_role = groupby(turns, key=lambda turn: turn.role)
    joined.turns = tuple(Turn(role, " ".join(turn.content for turn in said)) for role, said in by_role)
    return joined


def as_written(text: str) -> str:
    """A tidy `text` with the line breaks and indentation that it had. A chat of several turns stays as it is."""
    return text.turns[0].content if isinstance(text, Written) and len(text.turns) == 1 else text


def parse_transcript(text: str) -> list[Turn]:
    """The turns of "Human: ... Assistant: ...", or none if the text is no such transcript."""
    before, *parts = SPEAKER.split(text)
    if before or parts[:1] != ["Human"]:
        return []
    roles = [USER if speaker == "Human" else ASSISTANT for speaker in parts[::2]]
    return list(map(Turn, roles, map(str.strip, parts[1::2])))


def turns_of(premise: str) -> list[Turn]:
    """The chat that a hypothesis replies to. Any plain text is the user's one turn."""
    turns = list(premise.turns) if isinstance(premise, Written) else [Turn(USER, premise)]
    if len(turns) == 1:  # a transcript may end by opening the reply
        return [turn for turn in parse_transcript(turns[0].content) if turn.content] or turns
    return turns
