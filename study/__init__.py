"""What to run and where. The command is `python -m study.search`, and from Python it is `study.run`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from study.api import run

__all__ = ["run"]


def __getattr__(name: str) -> Any:
    """Imports it on first use, since every worker and every --help imports this package."""
    if name != "run":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from study.api import run

    return run
