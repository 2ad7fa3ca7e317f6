"""The figures and examples of Li, Chen and Van Durme (2019), and other published figures on COPA test."""

from typing import NamedTuple


class Published(NamedTuple):
    system: str
    source: str
    accuracy: float
    sd: float | None = None


PAPER = "Li, Chen and Van Durme 2019"
PAPER_BACKBONE = {"google-bert/bert-base-uncased", "bert-base-uncased"}  # its two names on the Hub
PAPER_ACCURACY = {"cross_entropy": 73.4, "margin": 75.4}
PUBLISHED = [
    Published("PMI", "Jabeen et al. 2014", 58.8),
    Published("PMI_EX", "Gordon et al. 2011", 65.4),
    Published("CS", "Luo et al. 2016", 70.2),
    Published("CS_MWP", "Sasaki et al. 2017", 71.2),
    Published("BERT-base, cross-entropy", PAPER, PAPER_ACCURACY["cross_entropy"]),
    Published("BERT-base, margin", PAPER, PAPER_ACCURACY["margin"]),
    Published("BERT-large", "Kavumba et al. 2019", 76.5, 2.7),
    Published("RoBERTa-large", "Kavumba et al. 2019", 87.7, 0.9),
    Published("RoBERTa-large, Balanced COPA", "Kavumba et al. 2019", 89.0, 0.3),
]


class Example(NamedTuple):
    """A premise with each hypothesis's published cross-entropy and margin scores, normalised to sum to 1."""

    premise: str
    published: dict[str, tuple[float, float]]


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
