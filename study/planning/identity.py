"""Whether a command continues the study that a folder holds."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from analysis.record.folder import read_fit, read_trials
from study.config.schema import Config
from study.planning.protocol import Protocol
from study.record.store import Store
from trainables.recipe import BORROWING, NONE


def check_continues(protocol: Protocol, folder: Path) -> None:
    """A study may grow by trials, seeds and losses. Any other change would mix results that do not belong together."""
    if differences := list(_differences(protocol, Store(folder))):
        raise ValueError(
            f"{folder} holds a different study:\n"
            + "".join(f"  {difference}\n" for difference in differences)
            + "Use its settings to continue it, or --out to start a new one."
        )


def _differences(protocol: Protocol, store: Store) -> Iterator[str]:
    if not (saved := store.manifest()):
        return
    old, new = Config.model_validate(saved["config"]), protocol.config
    before = _settings(old, saved["revisions"], saved["data"], old.losses)
    after = _settings(new, protocol.revisions, protocol.checksums, old.losses)
    for key in sorted(before | after):
        if before.get(key) != after.get(key):
            there, here = before.get(key, "not set"), after.get(key, "not set")
            if key == "recipe.backbone":
                there, here = f"{old.recipe.backbone} ({there})", f"{new.recipe.backbone} ({here})"
            yield f"{key} is {there} there, and {here} here"
    for split in ("train", "test"):
        if saved["data"][split] != protocol.checksums[split]:
            yield f"the data differs: its {split} split has other problems"
    for loss, recipe in protocol.own_losses.items():
        fits = [fit for trial in read_trials(store.folder) if trial["loss"] == loss for fit in trial["fits"]]
        fit = next(filter(store.has, fits + saved.get("finals", {}).get(loss, [])), None)
        if fit and read_fit(store.folder, fit)[0]["recipe"]["loss_source"] != recipe.loss_source:
            yield f"{new.loss_files[loss]} has been edited since {loss} was trained there"

    # Shrinking would hide results that have been seen.
    for loss in old.losses:
        if loss not in new.losses:
            yield f"losses has {loss} there, but not here"
    trials = max(Counter(trial.loss for trial in store.trials()).values(), default=0)
    seeds = max(map(len, saved.get("finals", {}).values()), default=0)
    for key, begun, asked in (("search.trials", trials, new.search.trials), ("final.seeds", seeds, new.final.seeds)):
        if asked < begun:
            yield f"{key} has reached {begun} there, so it cannot be lowered to {asked}"


def _settings(
    config: Config, revisions: Mapping[str, str], checksums: Mapping[str, str], losses: list[str]
) -> dict[str, object]:
    """What must stay the same. Backbones and data are known by their content. A new loss may bring its own options."""
    space = {
        name: values
        for name, values in config.search.space.items()
        if "." not in name or name.partition(".")[0] in losses
    }
    recipe = asdict(config.recipe) | {"backbone": "revision " + ", ".join(revisions[b][:12] for b in config.backbones)}
    for field in BORROWING:
        if known := [checksums[f"{field}={name}"] for name in config.choices(field) if name != NONE]:
            recipe[field] = f"data with checksum {', '.join(known)}"
    return {
        **{f"recipe.{name}": value for name, value in recipe.items()},
        **{f"search.space.{name}": values for name, values in space.items()},
        "search.folds": config.search.folds,
        "search.metric": config.search.metric,
        "search.seed": config.search.seed,
    }
