"""The `columns` settings."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import combinations
from typing import Any

from trainables.shared.errors import InputError

LABEL_STYLES = ("0-based", "1-based", "letters", "text")
ROLES: tuple[str, ...] = ("premise", "choices", "label", "hypothesis", "grade", "asks_for", "id", "group")
ROLES += ("rank", "tags", "votes", "right", "wrong")
RIVALS = [*combinations(("label", "label_file", "grade", "rank"), 2), ("labels", "choice_labels")]
# These say how a file was saved. The others say what its columns mean.
OF_THE_FILE = ("names", "encoding", "sheet", "label_file", "skip_bad_rows")
OF_ANY_TABLE = ("premise", "asks_for", "id", "group", "tags", "votes")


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
            object.__setattr__(self, field.name, _parse_setting(field.name, getattr(self, field.name), field.default))
        for first, second in RIVALS:
            if getattr(self, first) and getattr(self, second):
                raise InputError(f"{first} and {second} cannot both be set")
        if self.labels not in (None, *LABEL_STYLES):
            raise InputError(f"labels must be one of {', '.join(LABEL_STYLES)}, not {self.labels!r}")

    def changes(self) -> dict[str, Any]:
        """The settings that were given."""
        return {field.name: getattr(self, field.name) for field in fields(self) if getattr(self, field.name)}

    def given(self, role: str) -> Sequence[str]:
        """The columns that are named for one of the ROLES."""
        value = getattr(self, role) or ()
        return [value] if isinstance(value, str) else value

    @property
    def all_given(self) -> list[str]:
        return [name for role in ROLES for name in self.given(role)]

    def lead_into(self, name: object) -> bool:
        """Whether a setting is the path of a field inside the column `name`."""
        return any(path.startswith(f"{name}.") for path in self.all_given)


def _parse_setting(name: str, value: Any, default: object) -> object:
    """A setting from a config or a command line, in the type of its default."""
    if default == ():
        if not isinstance(value, list | tuple):
            value = [value] if name == "premise" else str(value).split(",")
        return tuple(str(part).strip() for part in value)
    if default is False:
        if str(value).lower() not in ("true", "false"):
            raise InputError(f"{name} must be true or false, not {value!r}")
        return str(value).lower() == "true"
    if name in ("grade", "rank") and isinstance(value, list | tuple):
        return tuple(map(str, value))
    return None if value is None else str(value)
