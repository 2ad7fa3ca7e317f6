"""The `columns` settings, and the usual names of the columns that they need not give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import combinations
from typing import Any

from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

LABEL_STYLES = ("0-based", "1-based", "letters", "text")
# Headers are compared by their letters and digits alone.
USUAL_NAMES = {
    "premise": "premise context question query prompt sentence sentence1 startphrase ctx goal prem pre texta "
    "paragraph article story",
    "choices": "choices options endings alternatives hypotheses candidates answers",
    "label": "label goldlabel gold answer answerkey correct correctanswer correctchoice mostplausiblealternative",
    "hypothesis": "hypothesis answer response candidate passage document continuation sentence2 hyp textb",
    "grade": "grade score rating relevance plausibility judgment judgement label goldlabel gold correct rank ranking",
    "asks_for": "asksfor askfor",
    "id": "id idx index qid itemid",
    "group": "group groupid",
}
# These count only where a table has none of the above, so that they make no table ambiguous.
RARER_NAMES = {
    "premise": "p stem input anchor instruction",
    "choices": "targetscores",
    "label": "labels",
    "hypothesis": "completion",
    "grade": "labels",
    "right": "chosen positive positives pos right correctanswer correctanswers preferredoutput",
    "wrong": "rejected negative negatives neg wrong incorrectanswer incorrectanswers distractor distractors "
    "nonpreferredoutput",
}
OR_RANK = ", or as columns.rank=NAME if the lowest is best"
ROLES = (*USUAL_NAMES, "rank", "tags", "votes", "right", "wrong")
RIVALS = [*combinations(("label", "label_file", "grade", "rank"), 2), ("labels", "choice_labels")]
# These say how a file was saved. The others say what its columns mean.
OF_THE_FILE = ("names", "encoding", "sheet", "label_file", "skip_bad_rows")
OF_ANY_TABLE = ("premise", "asks_for", "id", "group", "tags", "votes")
NUMBERED_CHOICE = re.compile(r"(choice|option|hypothesis|alternative|ending|answer|candidate|sol|hyp|a|h|)(\d+|[a-z])")
# Beside other choices or a hypothesis, these may be the annotators' responses.
NUMBERED_REPLY = re.compile(r"(response|reply|completion)(\d+|[a-z])")


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The `columns` settings. Only what the usual names do not say need be given; docs/data.md has them all."""

    premise: Sequence[str] | str = ()
    choices: Sequence[str] | str = ()
    label: str | None = None
    hypothesis: str | None = None
    grade: str | Sequence[str] | None = None  # several, if each choice has a column of its own
    rank: str | Sequence[str] | None = None
    asks_for: str | None = None
    id: str | None = None
    group: str | None = None
    tags: Sequence[str] | str = ()
    labels: str | None = None
    choice_labels: Sequence[str] | str = ()
    best_to_worst: Sequence[str] | str = ()
    unlabelled: Sequence[str] | str = ()
    sheet: str | None = None
    votes: Sequence[str] | str = ()
    right: Sequence[str] | str = ()
    wrong: Sequence[str] | str = ()
    names: Sequence[str] | str = ()
    label_file: str | None = None
    encoding: str | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.default == ():
                if not isinstance(value, list | tuple):
                    value = [value] if field.name == "premise" else str(value).split(",")
                object.__setattr__(self, field.name, tuple(str(part).strip() for part in value))
            elif field.default is False:
                if str(value).lower() not in ("true", "false"):
                    raise InputError(f"{field.name} must be true or false, not {value!r}")
                object.__setattr__(self, field.name, str(value).lower() == "true")
            elif field.name in ("grade", "rank") and isinstance(value, list | tuple):
                object.__setattr__(self, field.name, tuple(map(str, value)))
            elif value is not None:
                object.__setattr__(self, field.name, str(value))
        for first, second in RIVALS:
            if getattr(self, first) and getattr(self, second):
                raise InputError(f"{first} and {second} cannot both be set")
        if self.labels not in (None, *LABEL_STYLES):
            raise InputError(f"labels must be one of {', '.join(LABEL_STYLES)}, not {self.labels!r}")

    def changes(self) -> dict[str, Any]:
        """The settings that were given."""
        return {field.name: getattr(self, field.name) for field in fields(self) if getattr(self, field.name)}

    def given(self, role: str) -> Sequence[str]:
        value = getattr(self, role) or ()
        return [value] if isinstance(value, str) else value

    def familiarity(self, row: Sequence[object]) -> int:
        """How much a row looks like the header, from 0 to 4: two for the premise's name, and one each for two more."""
        cells = {letters_and_digits(cell) for cell in row if isinstance(cell, str) and len(cell) < 1000}
        names = {
            role: cells & {*USUAL_NAMES.get(role, "").split(), *map(letters_and_digits, self.given(role))}
            for role in ROLES
        }
        choices = {cell for cell in cells if NUMBERED_CHOICE.fullmatch(cell) and not cell.isdecimal()}
        others = choices.union(*names.values())
        return 2 * bool(names["premise"]) + min(2, len(others - names["premise"]))


def names_of(role: str) -> list[str]:
    return f"{USUAL_NAMES.get(role, '')} {RARER_NAMES.get(role, '')}".split()


# Beside a premise, a column with one of these names may be a part of it.
PREMISE_PARTS = {*names_of("premise"), "text", "passage", "document", "body", "content", "background", "scenario"}
PREMISE_PARTS |= {"history", "messages", "conversation", "conversations"}
