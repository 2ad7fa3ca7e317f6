"""What a reader must know before trusting any result on some data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Caveat:
    """It goes with every table and figure. A figure has room for the label alone."""

    label: str
    text: str

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"
