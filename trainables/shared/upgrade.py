"""Bringing what earlier releases wrote up to date, as it is read. No other module knows of format versions.

Each function takes saved JSON of any version, and returns that of the current one. Nothing here follows today's
defaults or rules, since those may change.
"""

import hashlib
import html
import json
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

Json = dict[str, Any]

FORMAT_VERSION = 4
# What a recipe field is where a record lacks it. A fit's id leaves these values out, so none may ever change. A new
# field enters with the value that means the earlier behaviour.
FROZEN_RECIPE: Json = {
    "backbone": "google-bert/bert-base-uncased",
    "loss": "margin",
    "margin": 0.37,
    "optimizer": "adamw",
    "learning_rate": 3e-5,
    "batch_size": 40,
    "epochs": 3,
    "weight_decay": 0.02,
    "warmup": 0.1,
    "max_grad_norm": 1.0,
    "max_length": 128,
    "precision": "auto",
    "max_hypotheses": 32,
    "input_format": "pair",
    "head": "random",
    "train_share": 1.0,
    "lora_rank": 0,
    "extra_data": "none",
    "intermediate": "none",
    "intermediate_size": 2000,
    "intermediate_epochs": 1,
    "loss_source": "",
    "loss_options": {},
}
OLD_LIST = ".report-files"
OLD_MODEL_FILES = (
    "scorer.json config.json generation_config.json model.safetensors tokenizer.json tokenizer_config.json "
    "chat_template.jinja"
)
WRITING_SECONDS = 60  # a file that changed so much later than its list was edited


class TooNewError(InputError):
    """A later release wrote this."""


def _version(saved: Json, place: object) -> int:
    version = saved["format_version"]
    if str(version) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise TooNewError(
            f"{place} has format version {version}, and this release reads up to {FORMAT_VERSION}; "
            "upgrade plausibility-study"
        )
    return int(version)


def about(saved: Json, place: object) -> Json:
    """A model's scorer.json."""
    if _version(saved, place) == 1:
        saved = saved | {"seed": saved.get("fit")}
    return _without(saved, "reading_rules") | {"format_version": FORMAT_VERSION}


def study(saved: Json, place: object, read_fits: Callable[[], list[Json]]) -> Json:
    """study.json. `read_fits` gives the stored fits' records, which alone held the source of a user's loss."""
    if _version(saved, place) < 3:
        saved = _resolved(saved, read_fits)
    if _version(saved, place) < 4:
        saved = saved | {"config": _with_one_model(saved.get("config", {}))}
    return saved | {"format_version": FORMAT_VERSION}


def _resolved(saved: Json, read_fits: Callable[[], list[Json]]) -> Json:
    """Before version 3, study.json held only the config, from which the systems were worked out."""
    settings = _config(saved["config"])
    fits = read_fits() if settings["loss_files"] else []
    sources = {each["recipe"]["loss"]: each["recipe"]["loss_source"] for each in fits if each["recipe"]["loss_source"]}
    settings |= {"loss_sources": sources, "loss_files": _without(settings["loss_files"], *sources)}
    given = settings["systems"] or {loss: {"loss": loss} for loss in settings["losses"]}
    preset = re.match(r"python -m study\.search --config ([\w-]+)(?: |$)", saved["command"])
    return _without(saved, "reading_rules") | {
        "preset": preset and preset[1],
        "config": settings,
        "systems": {name: _system(name, own, settings, fits) for name, own in given.items()},
        "data": _data(saved["data"]),
    }


def config(saved: Json, place: object) -> Json:
    """The config.yaml of a report."""
    if _version(saved, place) < 4:
        saved = _with_one_model(saved)
    return _without(saved, "format_version")


def _with_one_model(settings: Json) -> Json:
    """Before version 4, a study tested on a held-out split, and exported one seed."""
    return settings | {"final": {"folds": 1, "average": False} | settings.get("final", {})}


def trial(saved: Json) -> Json:
    return {"system": saved.get("loss")} | saved


def fit(saved: Json) -> Json:
    saved = {"system": saved["recipe"]["loss"]} | saved | {"recipe": FROZEN_RECIPE | saved["recipe"]}
    if "phase" in saved:
        return saved
    parents = [saved["start"]] if saved.get("start") else []
    return _without(saved, "intermediate", "refit", "start") | {"phase": _phase(saved), "parents": parents}


def _phase(fit: Json) -> str:
    """Before version 4, a fit had two flags, and any other was a final unless it had a fold."""
    for flag in ("intermediate", "refit"):
        if fit.get(flag):
            return flag
    return "final" if fit["fold"] is None else "search"


def problems(frame: Any, primary_test: str) -> Any:
    """problems.parquet, as a data frame."""
    return frame if "test" in frame else frame.assign(test=frame["split"].map({"train": "", "test": primary_test}))


def revision(digests: dict[str, bytes], known: Collection[str]) -> str | None:
    """The revision that an older study knows a backbone's folder by, given the digests of its files by name.

    Earlier releases left out its chat template, and the earliest counted its scorer.json.
    """
    for left_out in ((".jinja", "scorer.json"), (".jinja",)):
        counted = [digest for name, digest in digests.items() if not name.endswith(left_out)]
        earlier = hashlib.sha256(b"".join(counted)).hexdigest()
        if earlier in known:
            return earlier
    return None


def written_files(folder: Path) -> list[tuple[str, str, str]]:
    """The writer, name and digest of each file that an earlier release wrote in a folder, unless it was edited."""
    written = []
    with suppress(OSError, ValueError):
        names = (folder / OLD_LIST).read_text().splitlines()
        if "methods.md" in names and _has_other_methods(folder):
            names.remove("methods.md")
        written += _unedited("report", [*names, OLD_LIST], folder / OLD_LIST)
    with suppress(OSError, ValueError, KeyError, TypeError):
        model = json.loads((folder / "scorer.json").read_bytes())
        if model["format_version"] < 3:
            card = ["README.md"] if model.get("fit") else []
            written += _unedited("model", [*OLD_MODEL_FILES.split(), *card], folder / "scorer.json")
    with suppress(OSError, ValueError, KeyError, TypeError):
        if not written and json.loads((folder / "study.json").read_bytes())["format_version"] < 3:
            written += _unedited("report", ["summary.json"], folder / "summary.json")
    return written


def _has_other_methods(folder: Path) -> bool:
    """Whether methods.md says anything that the page does not. Unlike a file's time, this survives a copy."""
    try:
        page, methods = ((folder / name).read_text("utf-8") for name in ("report.html", "methods.md"))
    except OSError:
        return False
    shown = {letters_and_digits(html.unescape(text)) for text in re.findall(r'<p>(.*) <a href="methods.md">', page)}
    return shown != set(map(letters_and_digits, methods.strip().split("\n\n")))


def _unedited(writer: str, names: Iterable[str], last_written: Path) -> list[tuple[str, str, str]]:
    deadline = last_written.stat().st_mtime + WRITING_SECONDS
    entries = []
    for name in names:
        path = last_written.parent / name
        if path.is_file() and path.stat().st_mtime <= deadline:
            with path.open("rb") as file:
                entries.append((writer, name, hashlib.file_digest(file, "sha256").hexdigest()))
    return entries


def _config(saved: Json) -> Json:
    recipe = _without(FROZEN_RECIPE, "loss", "loss_source", "loss_options") | saved["recipe"]
    tests = {
        name: {key: value for key, value in test.items() if value} for name, test in saved.get("tests", {}).items()
    }
    return (
        {"systems": {}, "loss_files": {}, "overlap": "keep", "untrained": False}
        | saved
        | {"recipe": recipe, "tests": tests}
    )


def _system(name: str, given: Json, settings: Json, fits: list[Json]) -> Json:
    """A system with all that it inherited."""
    loss, own = given.get("loss") or settings["losses"][0], _without(given, "loss", "space")
    recipe = FROZEN_RECIPE | settings["recipe"] | own | {"loss": loss}
    if loss in settings["loss_sources"] | settings["loss_files"]:
        recipe["loss_source"] = settings["loss_sources"].get(loss, "# No stored fit holds this loss's source.")
        trained = sorted((each for each in fits if each["system"] == name), key=lambda each: each["trial"] or 0)
        recipe["loss_options"] = trained[0]["recipe"]["loss_options"] if trained else recipe["loss_options"]

    def has_effect(setting: str) -> bool:
        owner = setting.partition(".")[0]
        return owner == loss if setting == "margin" or "." in setting else True

    fixed = [*own, *(f"{loss}.{option}" for option in given.get("loss_options", {}))]
    space = _without(settings["search"]["space"], *fixed) | given.get("space", {})
    is_searched = recipe["epochs"] and settings["search"]["trials"]
    space = {setting: values for setting, values in space.items() if is_searched and values and has_effect(setting)}
    return {"name": name, "recipe": recipe, "space": space}


def _data(saved: Json) -> Json:
    """The caveats were one text, of sentences that each began "LABEL IN CAPITALS: "."""
    parts = re.split(r"(?<=\. )(?=[A-Z][A-Z0-9 -]+: )", saved["caveat"])
    caveats = [dict(zip(("label", "text"), part.strip().split(": ", 1), strict=True)) for part in parts if part]
    tests = saved.get("tests") or {saved["name"]: saved["benchmark"]}
    return _without(saved, "caveat") | {"caveats": caveats, "tests": tests}


def _without(saved: Json, *keys: str) -> Json:
    return {key: value for key, value in saved.items() if key not in keys}
