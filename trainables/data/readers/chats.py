"""Chats in a table: each last reply is a hypothesis, and every turn before it belongs to the premise."""

import ast
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from trainables.data.readers.cells import LIST, Cells, is_filled
from trainables.data.readers.faults import each_row, refuse_rows
from trainables.data.readers.header import last_word
from trainables.shared.chat import ASSISTANT, SYSTEM, USER, Turn, as_written, from_turns, parse_transcript, turns_of
from trainables.shared.errors import InputError
from trainables.shared.text import tidy

TURN_KEYS = (("role", "content"), ("from", "value"), ("role", "tool_calls"))
SPEAKERS = {"human": USER, "gpt": ASSISTANT, "model": ASSISTANT, "bot": ASSISTANT}
# Fields of a turn, or columns, that bear on which reply is better, and that no input format reads.
TOOLS = ("tools", "functions", "toolcalls", "functioncall")
UNREAD = (*TOOLS, "reasoning", "reasoningcontent", "thinking", "refusal")
WRITTEN_CHAT = re.compile(r"""\[\s*\[\s*['"]|\[?\s*\{\s*['"](role|content|from|value)['"]""")  # as saved to CSV
LIKE_AN_ORDER = re.compile(r"(\S+\s+){3}\S|[.!\N{IDEOGRAPHIC FULL STOP}]$")  # and not like a model's name
SHARED = "(the start that the replies share)"

Chat = list[Turn]


def is_turn(cell: object) -> bool:
    return isinstance(cell, dict) and any(role in cell and content in cell for role, content in TURN_KEYS)


def turn_records(cell: Any) -> list[dict[str, Any]]:
    """The records of the turns in a cell, or none if it holds no chat."""
    cell = _parse_written(cell)
    records = list(cell) if isinstance(cell, LIST) else [cell]
    return records if all(map(is_turn, records)) else []


def as_chat(cell: Any) -> Chat:
    """The turns in a cell, or none if it holds no chat. A part that would be lost is refused."""
    return list(map(_as_turn, turn_records(cell)))


def _parse_written(cell: Any) -> Any:
    """The chat that a cell writes out, as JSON or as Python, or else the cell."""
    if isinstance(cell, str) and WRITTEN_CHAT.match(cell):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, RecursionError, TypeError):
                return parse(cell.replace("}\n {", "}, {"))  # numpy writes no commas
    return cell


def _as_turn(record: dict[str, Any]) -> Turn:
    for key, value in record.items():
        if last_word(key) in UNREAD and is_filled(value):
            raise InputError(f"a turn has {key}, which the model would not see; write that into the turn's text")
    speaker = str(record.get("role") or record.get("from")).strip().lower()
    content = record.get("value") if record.get("content") is None else record["content"]
    parts = content if isinstance(content, LIST) else [content]
    return Turn(SPEAKERS.get(speaker, speaker), "\n".join(map(_text_of_part, parts)).strip())


def _text_of_part(part: Any) -> str:
    """A part of a turn is a text, or a record such as {"type": "text", "text": ...}."""
    if not isinstance(part, dict):
        return "" if part is None else str(part)
    kind = str(part.get("type") or "text")
    for key in ("text", "value", "content"):
        if kind.endswith("text") and isinstance(part.get(key), str):
            return str(part[key])
    raise InputError(f"a turn has a part of the type {kind}, with {' and '.join(part)}; only plain text can be read")


def separate_replies(cells: Cells) -> None:
    """Leaves only replies in the hypotheses' columns, and moves what precedes them into the premise's."""
    header = cells.header
    rivals = header.of("right", "wrong", "choices") or header.of("hypothesis") or header.usual("hypothesis")[:1]
    chats = [cells.map(_as_replied_chat, name) for name in rivals]
    histories: list[Chat] = [[] for _ in cells.rows]
    if any(map(any, chats)):
        histories = each_row(cells.rows, _shared_history, *chats)
        for name, column in zip(rivals, chats, strict=True):
            given = cells.column(name)
            cells.put(name, [chat[-1].content if chat else given[at] for at, chat in enumerate(column)])

    if "premise" not in header.roles and not header.usual("premise"):
        _find_premise(cells, rivals, has_histories=any(histories))
    named = header.of("premise") or header.usual("premise")
    if any(histories) or any(turn_records(cell) for name in named for cell in cells.column(name)):
        header.take("premise")
        *_, last = header.roles["premise"]
        cells.put(last, each_row(cells.rows, _premise, cells.column(last), histories))


def _as_replied_chat(cell: Any) -> Chat:
    is_transcript = isinstance(cell, str) and "\n\nAssistant:" in cell
    return as_chat(cell) or (parse_transcript(cell) if is_transcript else [])


def _shared_history(*chats: Chat) -> Chat:
    """The turns before the last, which must be the same in all of a row's chats."""
    given = [chat for chat in chats if chat]
    if any(chat[-1].role != ASSISTANT for chat in given):
        raise InputError("a chat does not end with the assistant's reply")
    if len({from_turns(chat[:-1]) for chat in given}) > 1:
        raise InputError("its chats differ before their last replies, so they have no one premise")
    return given[0][:-1] if given else []


def _find_premise(cells: Cells, rivals: Sequence[str], *, has_histories: bool) -> None:
    """Where no column is named like a premise: the only other chat, or else the start of the replies."""
    others = {name: cells.column(name) for name in cells.header.free if name not in rivals}
    chats = [name for name, column in others.items() if any(map(turn_records, column))]
    has_text = any(isinstance(cell, str) and " " in cell.strip() for column in others.values() for cell in column)
    if has_histories:
        cells.put(SHARED, [""] * len(cells.rows), role="premise")
    elif len(chats) == 1:
        cells.header.roles["premise"] = chats
    elif "right" in cells.header.roles and not has_text:
        starts, *rests = zip(*each_row(cells.rows, _split_start, *map(cells.column, rivals)), strict=True)
        cells.put(SHARED, starts, role="premise")
        cells.premises_are_starts = True
        for name, rest in zip(rivals, rests, strict=True):
            cells.put(name, rest)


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
    turns = [turn for turn in prompt if tidy(turn.content) not in said] + history
    if turns[-1].role == ASSISTANT:
        raise InputError("the premise is a chat that ends with a reply, which may give the answer away")
    return from_turns(turns)


def with_earlier_turns(cells: Cells, premises: list[str]) -> list[str]:
    """Each row's premise, after any system prompt and history that have columns of their own. Tools are refused."""
    header = cells.header
    for name in sorted(header.unused, key=last_word):  # the history first, as the system prompt goes before it
        word = last_word(name)
        if word in TOOLS:
            fault = f"it has {name}, which the model would not see; write them into the prompt, and drop the column"
            by_row = zip(cells.rows, cells.column(name), strict=True)
            refuse_rows({row: fault for row, cell in by_row if "{" in str(cell)})
        elif word in ("history", "chathistory") and any(map(_holds_history, cells.column(name))):
            header.roles.setdefault("history", []).append(name)
            premises = each_row(cells.rows, _after_history, premises, cells.column(name))
        elif word in ("system", "systemprompt", "systemmessage"):
            orders = cells.texts(name)
            if word != "system" or "right" in header.roles or any(map(LIKE_AN_ORDER.search, orders)):
                header.roles.setdefault("system", []).append(name)
                premises = list(map(_after_system_prompt, premises, orders))
    return premises


def _holds_history(cell: Any) -> bool:
    cell = _parse_written(cell)
    return isinstance(cell, LIST) and any(isinstance(part, (*LIST, dict)) for part in cell)


def _after_history(premise: str, cell: Any) -> str:
    """The cell holds turns, or pairs of what the user and the assistant said."""
    history = as_chat(cell)
    if not history and is_filled(cell):
        for pair in _parse_written(cell) if _holds_history(cell) else [cell]:
            if not isinstance(pair, LIST) or len(pair) != 2:
                raise InputError("its history is neither turns, nor pairs of a prompt and a reply")
            history += as_chat([{"role": USER, "content": pair[0]}, {"role": ASSISTANT, "content": pair[1]}])
    turns = turns_of(premise)
    start = 1 if turns[0].role == SYSTEM else 0
    if not history or history in (turns[: len(history)], turns[start : start + len(history)]):
        return premise
    return from_turns([*turns[:start], *history, *turns[start:]])


def _after_system_prompt(premise: str, order: str) -> str:
    turns = turns_of(premise)
    if tidy(turns[0].content).startswith(order):  # it is empty, or already there
        return premise
    return from_turns([Turn(SYSTEM, as_written(order)), *turns])
