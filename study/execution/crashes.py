"""Telling a fit that kills its worker, which is a bad setting, from one whose machine went away, which is not."""

import json
from pathlib import Path

import ray
import ray.train

PATIENCE = 60  # seconds for a node to show that it is alive


def crashed_fit(error: ray.train.TrainingFailedError, progress: Path, *, alone: bool) -> str | None:
    """The fit that was running when its worker's process died on a node that lives on."""
    causes = [getattr(cause, "health_check_failure", None) for cause in getattr(error, "worker_failures", {}).values()]
    # Ray ends workers itself when a node is short of memory, which other trials may have taken.
    if not (progress.exists() and any(causes)) or ("low on memory" in str(error) and not alone):
        return None
    running = json.loads(progress.read_bytes())
    return running["fit"] if all(map(_is_alive, running["nodes"])) else None


def count_crash(scratch: Path, fit: str) -> int:
    """The count outlives the trial, which Tune starts anew."""
    with (scratch / f"crashes-{fit}").open("ab") as tally:
        tally.write(b".")
        return tally.tell()


def _is_alive(node: str) -> bool:
    """Asks the node itself: Ray lists a lost one as alive for a while."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    there = NodeAffinitySchedulingStrategy(node, soft=False)
    answer = ray.remote(lambda: True).options(num_cpus=0, max_retries=0, scheduling_strategy=there).remote()
    try:
        return bool(ray.get(answer, timeout=PATIENCE))
    except ray.exceptions.RayError:
        ray.cancel(answer)
        return False
