"""What pydantic finds wrong with a config, in a line."""

from pydantic import ValidationError

from trainables.shared.errors import InputError


def explain(error: InputError | ValidationError) -> str:
    """The first fault that pydantic found, on one line that names its key."""
    if isinstance(error, InputError):
        return str(error)
    fault = error.errors()[0]
    if fault["type"] == "value_error":
        reason = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        reason = fault["msg"]
    else:
        reason = f"{fault['msg']}, not {fault['input']!r}"
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if key.rpartition(".")[2] in ("recipe", "columns"):  # these dataclasses' own messages start with their field
        return f"{key}.{reason}"
    return f"{key}: {reason}" if key else reason
