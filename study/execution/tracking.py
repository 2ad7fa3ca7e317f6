"""Tune's own loggers for MLflow and Weights & Biases."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from trainables.shared.errors import InputError

if TYPE_CHECKING:
    from ray.tune import Callback


def make_loggers(tracker: str | None, folder: Path) -> "list[Callback]":
    """The tracker's logger, if there is one. Its experiment or project is named after the study's folder."""
    if tracker == "mlflow":
        from ray.air.integrations.mlflow import MLflowLoggerCallback

        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{folder / 'mlflow.db'}"
        return [MLflowLoggerCallback(tracking_uri=uri, experiment_name=folder.name)]
    if tracker == "wandb":
        from ray.air.integrations.wandb import WandbLoggerCallback

        logger = WandbLoggerCallback(project=os.environ.get("WANDB_PROJECT", folder.name))
        try:
            logger.setup()  # it looks for the user's key
        except ValueError as error:
            raise InputError(f"tracker=wandb: {error}") from error
        return [logger]
    return []
