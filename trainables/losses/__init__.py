"""The table of losses. Each is the function of the same name in `builtin`; this module needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Loss:
    """What a loss's function takes besides the scores and the grades."""

    settings: tuple[str, ...] = ()  # recipe fields, which then have no effect under a loss that does not list them
    needs_scale: bool = False  # the training set's `lowest` and `highest` grade


LOSSES = {
    "margin": Loss(settings=("margin",)),
    "cross_entropy": Loss(),
    "ranknet": Loss(),
    "pointwise": Loss(needs_scale=True),
}


def describe_loss(name: str) -> Loss:
    """A loss's entry. One that the user wrote has none, and takes only its own options."""
    return LOSSES.get(name, Loss())


def applies(setting: str, loss: str) -> bool:
    """Whether a setting has any effect under a loss. One such as listnet.temperature belongs to the user's listnet."""
    owner, is_option, _ = setting.partition(".")
    if is_option:
        return owner == loss
    is_general = not any(setting in entry.settings for entry in LOSSES.values())
    return is_general or setting in describe_loss(loss).settings
