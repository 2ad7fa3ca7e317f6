"""What a table's columns mean: by the user's settings, else by their usual names."""

import re
import textwrap
from collections.abc import Callable, Sequence

from trainables.data.readers.columns import (
    NUMBERED_CHOICE,
    NUMBERED_REPLY,
    OR_RANK,
    ROLES,
    USUAL_NAMES,
    Columns,
    names_of,
)
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

LIKE_DATA = re.compile(r"[-+\d.,]+|(\S+ +){3,}\S+")  # a number, or a sentence
EQUIVOCAL = {"answer", "passage"}  # these may name the hypothesis, or the label and the premise
NO_HEADER = "; if the file has no header, list its columns as columns.names=[A,B,C]"


def last_word(name: str) -> str:
    """A field's own name, without the path to it."""
    return letters_and_digits(name.rpartition(".")[2])


class Header:
    """Hands out each of a table's columns to at most one role, and remembers which."""

    def __init__(self, names: Sequence[str], columns: Columns, is_empty: Callable[[str], bool]) -> None:
        self.names, self.columns, self.is_empty = list(names), columns, is_empty
        self.roles: dict[str, list[str]] = {}
        self.listed: Sequence[str] = ()  # the columns that are fields of an unfolded list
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
        is_like_data = any(map(LIKE_DATA.fullmatch, self.names)) or not any(map(self._is_usual, self.names))
        advice = NO_HEADER if is_like_data else ""
        return "the columns are " + ", ".join(repr(name[:40]) for name in self.names[:30]) + advice

    @property
    def free(self) -> list[str]:
        taken = {name for role, names in self.roles.items() if role not in ("tags", "group") for name in names}
        return [name for name in self.names if name not in taken]

    @property
    def unused(self) -> list[str]:
        taken = {name for names in self.roles.values() for name in names}
        return [name for name in self.names if name not in taken]

    def usual(self, role: str) -> list[str]:
        """The free columns that have one of the role's usual names, or else a rarer one, or else are nested."""
        usual = USUAL_NAMES.get(role, "").split()
        # Beside choices, a passage is no hypothesis but part of the premise.
        if role == "premise" and "choices" in self.roles:
            usual.append("passage")
        found = [name for name in self.free if letters_and_digits(name) in usual]
        if not found:
            found = [name for name in self.free if letters_and_digits(name) in names_of(role)]
        if not found and role != "group":
            found = [name for name in self.free if last_word(name) in names_of(role)]
        if not found and role == "hypothesis":  # elsewhere, these words say too little
            found = [name for name in self.free if name.lower().endswith((".text", ".content")) and name in self.listed]
        if len(found) > 1 and role != "id":
            found = [name for name in found if not self.is_empty(name)] or found
        return found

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

    def take_choices(self) -> bool:
        """Whether a row holds all of a problem's choices. It then finds their columns."""
        if self.roles.keys() & {"right", "wrong"}:
            return self._take_right_and_wrong(required=True)
        if "choices" in self.roles or "hypothesis" in self.roles:
            return "choices" in self.roles
        own = set(map(letters_and_digits, self.free))
        hypotheses = own & set(names_of("hypothesis"))
        if self._take_numbered(letters_and_digits, has_hypothesis=bool(hypotheses - EQUIVOCAL)):
            return True
        if own & set(names_of("choices")) and self.take("choices"):
            return True
        # Nested fields, and words such as positive, may be mere remarks on a table of graded hypotheses.
        has_grade = bool(own & set(names_of("grade")) or self.roles.keys() & {"grade", "rank"})
        if (hypotheses and has_grade) or set(map(last_word, self.usual("hypothesis"))) - EQUIVOCAL:
            return False
        if self.take("choices") or self._take_numbered(last_word, has_hypothesis=False):
            return True
        return self._take_right_and_wrong() or self._take_numbered(
            last_word, has_hypothesis=False, pattern=NUMBERED_REPLY
        )

    def _take_right_and_wrong(self, *, required: bool = False) -> bool:
        """Takes columns such as chosen and rejected, or correct_answer and distractor1, distractor2."""
        found = {
            role: self.roles.get(role) or [n for n in self.free if last_word(n).rstrip("0123456789") in names_of(role)]
            for role in ("right", "wrong")
        }
        if all(found.values()):
            self.roles |= found
        elif required:
            raise InputError(f"columns.right and columns.wrong go together ({self.listing})")
        return all(found.values())

    def _take_numbered(
        self, spell: Callable[[str], str], *, has_hypothesis: bool, pattern: re.Pattern[str] = NUMBERED_CHOICE
    ) -> bool:
        """Takes columns such as choice1, choice2 or A, B, in that order."""
        found = self._numbered_families(spell, pattern, has_hypothesis)
        if not found:
            return False
        places, names = zip(*found[0], strict=True)
        if len(found) > 1 or places[0] > 1 or places != tuple(range(places[0], places[0] + len(places))):
            raise InputError(
                f"it is unclear which columns hold the choices; list them as columns.choices=[A,B] ({self.listing})"
            )
        self.roles["choices"] = list(names)
        return True

    def _numbered_families(
        self, spell: Callable[[str], str], pattern: re.Pattern[str], has_hypothesis: bool
    ) -> list[list[tuple[int, str]]]:
        """Each run of free columns that differ only in a number or letter, as their places and names in order."""
        families: dict[str, list[tuple[int, str]]] = {}
        for name in self.free:
            without_remark = name.partition("(")[0] or name
            match = pattern.fullmatch(spell(without_remark))
            if match and not self._is_usual(name):
                stem, suffix = match.groups()
                place = int(suffix) if suffix.isdigit() else ord(suffix) - ord("a") + 1
                families.setdefault(stem, []).append((place, name))
        if has_hypothesis:
            families = {stem: family for stem, family in families.items() if len(stem) > 1}  # a1, a2 are annotators
        runs = [sorted(family) for family in families.values() if len(family) > 1]
        return [run for run in runs if run[0][0] <= 2]

    @staticmethod
    def _is_usual(name: str) -> bool:
        return any(last_word(name) in names_of(role) for role in ROLES)

    def describe(self) -> str:
        roles = ", ".join(f"{role} = {' + '.join(names)}" for role, names in self.roles.items())
        unused = [name or "(no name)" for name in self.unused]
        return f"{roles}; unused: {textwrap.shorten(', '.join(unused), 200)}" if unused else roles
