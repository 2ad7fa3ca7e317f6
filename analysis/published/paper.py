"""What Li, Chen and Van Durme (2019) published beyond COPA."""

from typing import NamedTuple


class Example(NamedTuple):
    """Each hypothesis has its published cross-entropy and margin scores, normalised to sum to 1."""

    premise: str
    published: dict[str, tuple[float, float]]
    asks_for: None = None

    @property
    def hypotheses(self) -> list[str]:
        return list(self.published)


# Every final fit stores its scores of these, in this order.
EXAMPLES = [
    Example(
        "I just stopped where I was",
        {
            "I stopped in my tracks": (0.919, 0.568),
            "I stopped running right were I was": (0.081, 0.358),
            "I continued on my way": (1.71e-8, 0.074),
        },
    ),
    Example(
        "Cheerleaders performs in a lift stunt.",
        {
            "The stunt is a feat.": (0.508, 0.304),
            "The stunt is no fluke.": (0.486, 0.279),
            "The stunt is dangerous.": (2.72e-4, 0.166),
            "The stunt is remarkable.": (4.13e-3, 0.153),
            "The stunt backfires.": (2.36e-4, 0.107),
        },
    ),
]
# Pair accuracy with cross-entropy on pairs, which is our ranknet, and with the margin loss.
RECASTS = {"mnli1": (93.6, 93.4), "mnli2": (87.9, 87.9), "joci1": (86.6, 86.9), "joci2": (76.6, 78.0)}
