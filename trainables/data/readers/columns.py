"""What a table's columns mean: by the user's settings, else by their usual names."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from trainables.data.readers.text import letters_and_digits
from trainables.errors import InputError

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
OR_RANK = ", or as columns.rank=NAME if the lowest is best"
ROLES = (*USUAL_NAMES, "rank", "tags", "votes")
NUMBERED_CHOICE = re.compile(r"(choice|option|hypothesis|alternative|ending|answer|candidate|sol|hyp|a|h|)(\d+|[a-z])")


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The `columns` settings. Only what the usual names do not say need be given; docs/data.md has them all."""

    premise: Sequence[str] | str = ()
    choices: Sequence[str] | str = ()
    label: str | None = None
    hypothesis: str | None = None
    grade: str | None = None
    rank: str | None = None
    asks_for: str | None = None
    id: str | None = None
    group: str | None = None
    tags: Sequence[str] | str = ()
    labels: str | None = None
    best_to_worst: Sequence[str] | str = ()
    unlabelled: Sequence[str] | str = ()
    sheet: str | None = None
    votes: Sequence[str] | str = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.default == ():
                if not isinstance(value, list | tuple):
                    value = [value] if field.name == "premise" else str(value).split(",")
                object.__setattr__(self, field.name, tuple(str(part).strip() for part in value))
            elif value is not None:
                object.__setattr__(self, field.name, str(value))
        if self.grade and self.rank:
            raise InputError("grade and rank cannot both be set")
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


class Header:
    """Hands out each of a table's columns to at most one role, and remembers which."""

    def __init__(self, names: Sequence[str], columns: Columns) -> None:
        self.names, self.columns = list(names), columns
        self.roles: dict[str, list[str]] = {}
        for role in ROLES:
            given = columns.given(role)
            if given:
                self.roles[role] = [self._find(name, role) for name in given]

    def _find(self, name: str, role: str) -> str:
        alike = [column for column in self.names if letters_and_digits(column) == letters_and_digits(name)]
        found = [column for column in self.names if column == name] or alike
        if len(found) != 1:
            many = "several columns are" if found else "no column is"
            raise InputError(f"columns.{role} is {name!r}, but {many} called that; {self.listing}")
        return found[0]

    @property
    def listing(self) -> str:
        return "the columns are " + ", ".join(repr(name[:40]) for name in self.names[:30])

    @property
    def free(self) -> list[str]:
        taken = {name for role, names in self.roles.items() if role not in ("tags", "group") for name in names}
        return [name for name in self.names if name not in taken]

    def usual(self, role: str) -> list[str]:
        """The free columns that have one of the role's usual names."""
        names = USUAL_NAMES[role].split()
        # Beside choices, a passage is no hypothesis but part of the premise.
        if role == "premise" and "choices" in self.roles:
            names.append("passage")
        return [name for name in self.free if letters_and_digits(name) in names]

    def take(self, role: str, *, required: bool = False) -> str | None:
        """The role's column. Of two that could be it, neither is guessed."""
        if role not in self.roles:
            found = self.usual(role)
            if len(found) > 1 and role != "id":
                others = {"premise": f", or join them with columns.premise=[{','.join(found)}]", "grade": OR_RANK}
                both = others.get(role, "")
                raise InputError(
                    f"both {found[0]!r} and {found[1]!r} could be the {role}; name one as columns.{role}=NAME{both}"
                )
            if found:
                self.roles[role] = found[:1]
            elif required:
                raise InputError(f"no column holds the {role}; name it as columns.{role}=NAME ({self.listing})")
        return self.roles[role][0] if role in self.roles else None

    def take_choices(self) -> list[str]:
        """Columns such as choice1, choice2 or A, B, in that order, or one column of lists. Empty if there are none."""
        if "choices" in self.roles or "hypothesis" in self.roles:
            return self.roles.get("choices", [])
        found = self._numbered_families()
        if not found:
            column_of_lists = self.take("choices")
            return [column_of_lists] if column_of_lists else []
        places, names = zip(*found[0], strict=True)
        if len(found) > 1 or places[0] > 1 or places != tuple(range(places[0], places[0] + len(places))):
            raise InputError(
                f"it is unclear which columns hold the choices; list them as columns.choices=[A,B] ({self.listing})"
            )
        self.roles["choices"] = list(names)
        return list(names)

    def _numbered_families(self) -> list[list[tuple[int, str]]]:
        """Each run of free columns that differ only in a number or letter, as their places and names in order."""
        families: dict[str, list[tuple[int, str]]] = {}
        for name in self.free:
            without_remark = name.partition("(")[0] or name
            match = NUMBERED_CHOICE.fullmatch(letters_and_digits(without_remark))
            if match and not self._is_usual(name):
                stem, suffix = match.groups()
                place = int(suffix) if suffix.isdigit() else ord(suffix) - ord("a") + 1
                families.setdefault(stem, []).append((place, name))
        if set(map(letters_and_digits, self.usual("hypothesis"))) - {"answer", "passage"}:
            families = {stem: family for stem, family in families.items() if len(stem) > 1}  # a1, a2 are annotators
        runs = [sorted(family) for family in families.values() if len(family) > 1]
        return [run for run in runs if run[0][0] <= 2]

    @staticmethod
    def _is_usual(name: str) -> bool:
        return any(letters_and_digits(name) in usual.split() for usual in USUAL_NAMES.values())

    def describe(self) -> str:
        roles = ", ".join(f"{role} = {' + '.join(names)}" for role, names in self.roles.items())
        unused = [name or "(no name)" for name in self.names if not any(name in taken for taken in self.roles.values())]
        return f"{roles}; unused: {textwrap.shorten(', '.join(unused), 200)}" if unused else roles
