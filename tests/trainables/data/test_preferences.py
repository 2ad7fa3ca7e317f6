"""Preference data as it is published: chats, prompts inside the replies, and packed files."""

import gzip
import json

import pandas as pd
import pytest

from trainables import read_problems
from trainables.data.catalog import name_of
from trainables.data.readers import read
from trainables.data.readers.columns import Columns
from trainables.shared.chat import turns_of

ROWS = [("What melts ice?", "Warm air.", "A shadow."), ("What lifts a kite?", "The wind.", "Deep mud.")]
CALL = {"role": "assistant", "tool_calls": [{"function": {"name": "timer"}}]}


def chat(*texts, keys=("role", "content"), roles=("user", "assistant")):
    return [dict(zip(keys, (roles[at % 2], text), strict=True)) for at, text in enumerate(texts)]


def shared(*texts):
    return chat(*texts, keys=("from", "value"), roles=("human", "gpt"))


SHAPES = {
    "a prompt of its own": lambda p, a, b: {"prompt": chat(p), "chosen": chat(p, a)[1:], "rejected": chat(p, b)[1:]},
    "inside both": lambda p, a, b: {"chosen": chat(p, a), "rejected": chat(p, b)},
    "inside both, and beside": lambda p, a, b: {
        "prompt": p,
        "chosen": chat(p, a),
        "rejected": chat(p, b),
        "messages": chat(p, a),
    },
    "from and value": lambda p, a, b: {
        "conversations": shared(p),
        "chosen": shared(p, a)[1],
        "rejected": shared(p, b)[1],
    },
    "parts": lambda p, a, b: {"prompt": chat([{"type": "text", "text": p}]), "chosen": a, "rejected": b},
    "parts called value": lambda p, a, b: {
        "chosen": chat([{"type": "text", "value": p}], [{"type": "text", "value": a}]),
        "rejected": chat([{"type": "text", "value": p}], [{"type": "text", "value": b}]),
    },
    "preferred output": lambda p, a, b: {
        "input": chat(p),
        "preferred_output": chat(p, a)[1:],
        "non_preferred_output": chat(p, b)[1:],
    },
    "transcripts": lambda p, a, b: {
        "chosen": f"\n\nHuman: {p}\n\nAssistant: {a}",
        "rejected": f"\n\nHuman: {p}\n\nAssistant: {b}",
    },
    "a shared start": lambda p, a, b: {"chosen": f"{p} {a}", "rejected": f"{p} {b}"},
    "sentences": lambda p, a, b: {"premise": p.split(maxsplit=1), "chosen": a, "rejected": b},
    "two responses": lambda p, a, b: {"question": p, "response_a": chat(p, a), "response_b": chat(p, b), "label": "A"},
}
WRITERS = {
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "by-row.json": lambda frame, path: frame.to_json(path, orient="index"),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
}


def write(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_problems(tmp_path, shape, name):
    WRITERS[name](pd.DataFrame(SHAPES[shape](*row) for row in ROWS), tmp_path / name)
    assert [(p.premise, *p.hypotheses, p.grades) for p in read_problems(tmp_path / name)] == [
        (*row, (1, 0)) for row in ROWS
    ]


def test_the_shared_turns_are_the_premise_and_keep_their_layout(tmp_path):
    turns = "Write\n  code.", "In Python?", "Yes."
    [problem] = read_problems(write(tmp_path / "a.jsonl", {"chosen": chat(*turns, "a"), "rejected": chat(*turns, "b")}))
    assert problem.premise == "User: Write code. Assistant: In Python? User: Yes."
    assert [turn._asdict() for turn in turns_of(problem.premise)] == chat(*turns)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"chosen": chat("p", "a"), "rejected": chat("q", "b")}, "row 1: its chats differ before their last replies"),
        ({"chosen": chat("p", "a"), "rejected": chat("p")}, "does not end with the assistant's reply"),
        ({"messages": chat("p", "a"), "chosen": "a", "rejected": "b"}, "may give the answer away"),
        ({"prompt": "p", "chosen": [CALL], "rejected": "b"}, "row 1: a turn has tool_calls"),
        ({"prompt": "p", "chosen": [CALL | {"content": "On it."}], "rejected": "b"}, "row 1: a turn has tool_calls"),
        ({"input": {"messages": chat("p"), "tools": [{"name": "f"}]}, "chosen": "a", "rejected": "b"}, "input.tools"),
        ({"prompt": chat([{"type": "image", "url": "u"}]), "chosen": "a", "rejected": "b"}, "of the type image"),
        ({"prompt": "p", "history": [["a", "b", "c"]], "chosen": "a", "rejected": "b"}, "neither turns, nor pairs"),
        ({"chosen": "Warm air.", "rejected": "A shadow."}, "share no start"),
        (
            {"situation": "Ice melts.", "chosen": "It is warm.", "rejected": "It is cold."},
            "no column holds the premise",
        ),
        (
            {"question": "p", "answer": "a", "negative_1": "b", "negative_2": "c"},
            "columns.right=NAME and columns.wrong",
        ),
        ({"question": "p", "response_A": "a", "response_B": "b", "label": "B>A"}, "columns.choice_labels"),
    ],
)
def test_what_cannot_be_told_is_named(tmp_path, row, message):
    with pytest.raises(ValueError, match=message):
        read_problems(write(tmp_path / "a.jsonl", row))


def test_a_label_may_name_the_winner_and_each_choice_may_have_a_column_of_grades(tmp_path):
    path = write(
        tmp_path / "a.jsonl",
        {"question": "p", "response_A": "a", "response_B": "b", "label": "B>A", "x": 4.4, "y": 1.6},
    )
    assert read_problems(path, columns={"choice_labels": ["A>B", "B>A"]})[0].grades == (0, 1)
    assert read_problems(path, columns={"grade": ["x", "y"]})[0].grades == (4.4, 1.6)


def test_a_file_without_a_header_or_spaces_is_offered_one(tmp_path):
    (tmp_path / "a.csv").write_text("氷を溶かすものは何か,暖かい空気,影,A\n凧を揚げるものは何か,泥,風,B\n")
    with pytest.raises(ValueError, match=r"columns\.names"):
        read_problems(tmp_path / "a.csv")


def test_each_reason_for_skipping_is_counted(tmp_path):
    good = {"prompt": "p", "chosen": "a", "rejected": "b"}
    path = write(tmp_path / "a.jsonl", *[good] * 4, good | {"chosen": ""}, good | {"prompt": ""}, good | {"chosen": ""})
    described = read(path, Columns(skip_bad_rows=True)).describe()
    assert "2 because it has no right hypothesis; 1 because the premise is empty" in described


def test_a_packed_files_limit_counts_what_it_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr("trainables.data.formats.MOST_BYTES", 1000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a" * 2000))
    with pytest.raises(ValueError, match=r"unpacked, .* is over the limit"):
        read_problems(tmp_path / "a.csv.gz")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a" * 200)[:-9])
    with pytest.raises(ValueError, match="cannot be unpacked"):
        read_problems(tmp_path / "a.csv.gz")
    assert name_of("data/mine.jsonl.gz") == "mine"


def test_a_chat_in_a_cell_may_be_json(tmp_path):
    rows = [
        {"prompt": json.dumps([{"role": "user", "content": f"{p} 😀", "refusal": None}]), "chosen": a, "rejected": b}
        for p, a, b in ROWS
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv", index=False)
    assert read_problems(tmp_path / "a.csv")[0].premise == "What melts ice? 😀"


def test_joined_columns_keep_their_turns_and_layout():
    rows = [
        {"system": "Be\n  brief.", "prompt": chat("Hi.", "Yes?", p), "chosen": a, "rejected": b} for p, a, b in ROWS
    ]
    [problem, _] = read_problems(pd.DataFrame(rows), columns={"premise": ["system", "prompt"]})
    assert turns_of(problem.premise) == [("user", "Be\n  brief. Hi."), ("assistant", "Yes?"), ("user", ROWS[0][0])]


@pytest.mark.parametrize("slip", ["Warm aire.", 'it\'s "warm" aire', "['aire']"])
def test_the_note_on_skipped_rows_quotes_no_cell(tmp_path, slip):
    rows = [{"premise": p, "choice1": a, "choice2": b, "answer": a} for p, a, b in ROWS * 3]
    pd.DataFrame([*rows, rows[0] | {"answer": slip}]).to_csv(tmp_path / "a.csv", index=False)
    described = read(tmp_path / "a.csv", Columns(skip_bad_rows=True)).describe()
    assert ("bad rows skipped: 1" in described, "aire" in described.replace(str(tmp_path), "")) == (True, False)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("history", [[["Hi.", "Yes?"]], chat("Hi.", "Yes?")])
def test_a_system_prompt_and_a_history_in_their_own_columns_start_the_premise(tmp_path, name, history):
    rows = [
        {"system": "Be\n  brief", "history": history, "instruction": "Why?", "chosen": "a", "rejected": "b"},
        {"system": "", "history": [], "instruction": "How?", "chosen": "c", "rejected": "d"},
    ]
    WRITERS[name](pd.DataFrame(rows), tmp_path / name)
    first, second = read_problems(tmp_path / name)
    turns = [("system", "Be\n  brief"), ("user", "Hi."), ("assistant", "Yes?"), ("user", "Why?")]
    assert (turns_of(first.premise), second.premise) == (turns, "How?")


def test_turns_that_the_chats_already_hold_are_not_repeated():
    start = [{"role": "system", "content": "Be brief."}, *chat("Hi.", "Yes?", "Why?")]
    row = {"system": "Be brief.", "history": [["Hi.", "Yes?"]], "prompt": start, "chosen": "a", "rejected": "b"}
    assert read_problems([row])[0].premise == "System: Be brief. User: Hi. Assistant: Yes? User: Why?"


def test_an_unused_chat_with_other_turns_is_not_dropped():
    rows = [{"prompt": "Why?", "messages": chat(p, "So.", "Why?"), "chosen": a, "rejected": b} for p, a, b in ROWS]
    with pytest.raises(ValueError, match="both 'prompt' and 'messages' could be the premise"):
        read_problems(rows)


def test_the_form_of_openais_preference_files():
    row = {"input": {"messages": chat("p"), "tools": []}, "preferred_output": chat("p", "a")[1:]}
    [problem] = read_problems([row | {"non_preferred_output": chat("p", "b")[1:]}])
    assert (problem.premise, problem.hypotheses, problem.grades) == ("p", ("a", "b"), (1, 0))


@pytest.mark.parametrize("names", [("score_chosen", "score_rejected"), ("chosen-rating", "rejected-rating")])
def test_equal_scores_beside_a_pair_are_a_tie(tmp_path, names):
    scores = {"tied": (7, 7.0), "won": (7, 2), "unknown": (None, None)}
    rows = [
        {"prompt": prompt, "chosen": "a", "rejected": "b", **dict(zip(names, pair, strict=True))}
        for prompt, pair in scores.items()
    ]
    reading = read(write(tmp_path / "a.jsonl", *rows), Columns())
    assert [(p.premise, p.grades) for p in reading.problems()] == [("won", (1, 0)), ("unknown", (1, 0))]
    assert reading.describe().endswith("all their grades tie: 1")
    assert len(read_problems(rows, columns={"tags": names})) == 3
