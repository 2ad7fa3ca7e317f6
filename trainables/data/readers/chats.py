"""Turning a table's chats into plain cells: each last reply is a hypothesis, and what came before it the premise."""

import ast
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from trainables.data.readers.cells import LIST, Cells
from trainables.data.readers.faults import each_row
from trainables.shared.chat import ASSISTANT, USER, Turn, from_turns, parse_transcript, turns_of
from trainables.shared.errors import InputError
from trainables.shared.text import tidy

TURN_KEYS = (("role", "content"), ("from", "value"))
ROLES = {"human": USER, "gpt": ASSISTANT, "model": ASSISTANT, "bot": ASSISTANT}
WRITTEN_CHAT = re.compile(r"""\[?\s*\{\s*['"](role|content|from|value)['"]""")  # as pandas saves one to CSV
SHARED = "(the start that the replies share)"

Chat = list[Turn]


def is_turn(cell: object) -> bool:
    return isinstance(cell, dict) and any(role in cell and content in cell for role, content in TURN_KEYS)


def as_chat(cell: Any) -> Chat:
    """The turns in a cell, or none if it holds no chat."""
    if isinstance(cell, str) and WRITTEN_CHAT.match(cell):
        cell = _parse_written(cell)
    turns = list(cell) if isinstance(cell, LIST) else [cell]
    return list(map(_as_turn, turns)) if all(map(is_turn, turns)) else []


def _parse_written(text: str) -> Any:
    """The value that the text writes out, as JSON or as Python."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, RecursionError, TypeError):
            return parse(text.replace("}\n {", "}, {"))  # numpy writes no commas
    return text


def _as_turn(record: dict[str, Any]) -> Turn:
    role, content = next(
        (record[role], record[content]) for role, content in TURN_KEYS if {role, content} <= set(record)
    )
    if isinstance(content, LIST):  # parts such as {"type": "text", "text": ...}
        content = "\n".join(str(part.get("text") or "") if isinstance(part, dict) else str(part) for part in content)
    role = str(role).strip().lower()
    return Turn(ROLES.get(role, role), "" if content is None else str(content))


def unfold_chats(table: Cells) -> None:
    """Leaves only replies in the hypotheses' columns, and moves what precedes them into the premise's."""
    header = table.header
    rivals = [name for role in ("right", "wrong", "choices") for name in header.roles.get(role, [])]
    rivals = rivals or header.roles.get("hypothesis") or header.usual("hypothesis")[:1]
    chats = [list(map(_as_replied_chat, table.cells(name))) for name in rivals]
    histories: list[Chat] = [[] for _ in table.rows]
    if any(map(any, chats)):
        histories = each_row(table.rows, _shared_history, *chats)
        for name, column in zip(rivals, chats, strict=True):
            table.put(
                name, [chat[-1].content if chat else cell for chat, cell in zip(column, table.cells(name), strict=True)]
            )

    if "premise" not in header.roles and not header.usual("premise"):
        _find_premise(table, rivals, has_histories=any(histories))
    named = header.roles.get("premise") or header.usual("premise")
    if any(histories) or any(as_chat(cell) for name in named for cell in table.cells(name)):
        header.take("premise")
        *_, last = header.roles["premise"]
        table.put(last, each_row(table.rows, _premise, table.cells(last), histories))


def _as_replied_chat(cell: Any) -> Chat:
    return as_chat(cell) or (parse_transcript(cell) if isinstance(cell, str) and "\n\nAssistant:" in cell else [])


def _shared_history(*chats: Chat) -> Chat:
    """The turns before the last, which must be the same in all of a row's chats."""
    given = [chat for chat in chats if chat]
    if any(chat[-1].role != ASSISTANT for chat in given):
        raise InputError("a chat does not end with the assistant's reply")
    if len({from_turns(chat[:-1]) for chat in given}) > 1:
        raise InputError("its chats differ before their last replies, so they have no one premise")
    return given[0][:-1] if given else []


def _find_premise(table: Cells, rivals: Sequence[str], *, has_histories: bool) -> None:
    """Where no column is named like a premise: the only other chat, or else the start of the replies."""
    others = {name: table.cells(name) for name in table.header.free if name not in rivals}
    chats = [name for name, cells in others.items() if any(map(as_chat, cells))]
    has_text = any(isinstance(cell, str) and " " in cell.strip() for cells in others.values() for cell in cells)
    if has_histories:
        table.put(SHARED, [""] * len(table.rows), role="premise")
    elif len(chats) == 1:
        table.header.roles["premise"] = chats
    elif "right" in table.header.roles and not has_text:
        start, *rests = zip(*each_row(table.rows, _split_start, *map(table.cells, rivals)), strict=True)
        table.put(SHARED, start, role="premise")
        for name, rest in zip(rivals, rests, strict=True):
            table.put(name, rest)


def _split_start(*texts: Any) -> list[str]:
    """The whole words that all the texts start with, and then the rest of each."""
    shared = os.path.commonprefix(texts) if all(isinstance(text, str) for text in texts) else ""  # noqa: RUF071
    start = re.match(r".*\s", shared, re.DOTALL)
    if not start or not start[0].strip():
        raise InputError(
            "no column holds the premise, and its hypotheses share no start; name one as columns.premise=NAME"
        )
    return [start[0], *(text[start.end() :] for text in texts)]


def _premise(cell: Any, history: Chat) -> Any:
    """The prompt and then the history, which often repeats it."""
    prompt = as_chat(cell)
    if not prompt and not history:
        return cell
    if not prompt and isinstance(cell, str) and cell.strip():
        prompt = turns_of(cell)
    said = {tidy(turn.content) for turn in history}
    turns = [*(turn for turn in prompt if tidy(turn.content) not in said), *history]
    if turns[-1].role == ASSISTANT:
        raise InputError("the premise is a chat that ends with a reply, which may give the answer away")
    return from_turns(turns)
