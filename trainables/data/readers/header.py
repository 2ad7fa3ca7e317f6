"""What a table's columns mean: by the user's settings, else by their usual names."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence

from trainables.data.readers.columns import ROLES, Columns
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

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
# Beside a premise, a column with one of these names may be a part of it.
PREMISE_PARTS = (
    f"{USUAL_NAMES['premise']} {RARER_NAMES['premise']} text passage document body content background scenario "
    "history messages conversation conversations"
).split()
NUMBERED_CHOICE = re.compile(r"(choice|option|hypothesis|alternative|ending|answer|candidate|sol|hyp|a|h|)(\d+|[a-z])")
# Beside other choices or a hypothesis, these may be the annotators' responses.
NUMBERED_REPLY = re.compile(r"(response|reply|completion)(\d+|[a-z])")
LIKE_DATA = re.compile(r"[-+\d.,]+|(\S+ +){3,}\S+")  # a number, or a sentence
EQUIVOCAL = {"answer", "passage"}  # these may name the hypothesis, or the label and the premise
NO_HEADER = "; if the file has no header, list its columns as columns.names=[A,B,C]"


def last_word(name: str) -> str:
    """A field's own name, without the path to it."""
    return letters_and_digits(name.rpartition(".")[2])


def names_of(role: str) -> list[str]:
    """The usual and the rarer names of a column with that `role`."""
    return f"{USUAL_NAMES.get(role, '')} {RARER_NAMES.get(role, '')}".split()


def familiarity(row: Iterable[object], columns: Columns) -> int:
    """How much a `row` looks like the header: 0, or with a name for the premise, how many others it has, up to 2."""
    words = {letters_and_digits(cell) for cell in row if isinstance(cell, str) and len(cell) < 1000}
    known = {}
    for role in ROLES:
        known[role] = words & {*USUAL_NAMES.get(role, "").split(), *map(letters_and_digits, columns.given(role))}
    choices = {word for word in words if NUMBERED_CHOICE.fullmatch(word) and not word.isdecimal()}
    others = choices.union(*known.values()) - known["premise"]
    return min(2, len(others)) if known["premise"] else 0


class Header:
    """Hands out each of a table's column `names` to at most one role, and remembers which.

    `columns` are the user's settings, and `is_empty` tells whether the column of some name holds nothing.
    """

    def __init__(self, names: Sequence[str], columns: Columns, is_empty: Callable[[str], bool]) -> None:
        self.names, self.columns, self.is_empty = list(names), columns, is_empty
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

    def of(self, *roles: str) -> list[str]:
        """The columns that have been given any of these `roles`."""
        return [name for role in roles for name in self.roles.get(role, [])]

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
        if len(found) > 1 and role != "id":
            found = [name for name in found if not self.is_empty(name)] or found
        return found

    def take(self, role: str, *, required: bool = False) -> str | None:
        """The column for a `role`, if there is one or it is `required`. Of two that could be it, neither is guessed."""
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

    def has_hypotheses(self) -> bool:
        """Whether the table holds hypotheses, in either layout. Without grades, a passage or an answer is none."""
        if self.take_choices() or "hypothesis" in self.roles:
            return True
        words = set(map(last_word, self.usual("hypothesis")))
        is_graded = self.of("grade", "rank", "label") or self.usual("grade")
        return bool(words if is_graded else words - EQUIVOCAL)

    def take_choices(self) -> bool:
        """Whether a row holds all of a problem's choices. It then finds their columns."""
        if self.of("right", "wrong"):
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
        has_grade = bool(own & set(names_of("grade")) or self.of("grade", "rank"))
        if (hypotheses and has_grade) or set(map(last_word, self.usual("hypothesis"))) - EQUIVOCAL:
            return False
        if self.take("choices") or self._take_numbered(last_word) or self._take_right_and_wrong():
            return True
        return self._take_numbered(last_word, NUMBERED_REPLY)

    def _take_right_and_wrong(self, *, required: bool = False) -> bool:
        """Takes columns such as chosen and rejected, or correct_answer and distractor1, distractor2."""
        found = {}
        for role in ("right", "wrong"):
            usual = [name for name in self.free if last_word(name).rstrip("0123456789") in names_of(role)]
            found[role] = self.of(role) or usual
        if all(found.values()):
            self.roles |= found
        elif required:
            raise InputError(f"columns.right and columns.wrong go together ({self.listing})")
        return all(found.values())

    def _take_numbered(
        self, spell: Callable[[str], str], pattern: re.Pattern[str] = NUMBERED_CHOICE, *, has_hypothesis: bool = False
    ) -> bool:
        """Takes columns that differ only in a number or a letter, such as choice1, choice2 or A, B, in that order."""
        families: dict[str, list[tuple[int, str]]] = {}
        for name in self.free:
            without_remark = name.partition("(")[0] or name
            match = pattern.fullmatch(spell(without_remark))
            if match and not self._is_usual(name):
                stem, suffix = match.groups()
                place = int(suffix) if suffix.isdigit() else ord(suffix) - ord("a") + 1
                if len(stem) > 1 or not has_hypothesis:  # beside a hypothesis, a1 and a2 are annotators
                    families.setdefault(stem, []).append((place, name))
        runs = [sorted(family) for family in families.values() if len(family) > 1 and min(family)[0] <= 2]
        if not runs:
            return False
        places, names = zip(*runs[0], strict=True)
        if len(runs) > 1 or places[0] > 1 or places != tuple(range(places[0], places[0] + len(places))):
            raise InputError(
                f"it is unclear which columns hold the choices; list them as columns.choices=[A,B] ({self.listing})"
            )
        self.roles["choices"] = list(names)
        return True

    @staticmethod
    def _is_usual(name: str) -> bool:
        return any(last_word(name) in names_of(role) for role in ROLES)

    def describe(self) -> str:
        roles = ", ".join(f"{role} = {' + '.join(names)}" for role, names in self.roles.items())
        unused = ", ".join(name or "(no name)" for name in self.unused)
        return f"{roles}; unused: {textwrap.shorten(unused, 200)}" if unused else roles
