"""Telling a fit that kills its worker, which is a bad setting, from one whose machine went away, which is not."""

from pathlib import Path

import ray

from study.cluster import ray_internals
from study.execution.status import FitStatus

PATIENCE = 60  # seconds for a node to show that it is alive


def crashed_fit(failure: Exception, running: FitStatus | None, *, alone: bool) -> str | None:
    """The id of the fit that was running, if its worker's process died on a node that lives on."""
    if not running or not ray_internals.has_lost_a_worker(failure):
        return None
    if ray_internals.ran_out_of_memory(failure) and not alone:  # other trials may have taken the memory
        return None
    return running.fit if all(map(_is_alive, running.nodes)) else None


def count_crash(scratch: Path, fit: str) -> int:
    """Counts one more crash of a fit, and returns the total. It is in a file, since Tune starts the trial anew."""
    with (scratch / f"crashes-{fit}").open("ab") as tally:
        tally.write(b".")
        return tally.tell()


def _is_alive(node: str) -> bool:
    """Whether a node answers. Ray lists a lost one as alive for a while."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    there = NodeAffinitySchedulingStrategy(node, soft=False)
    answer = ray.remote(lambda: True).options(num_cpus=0, max_retries=0, scheduling_strategy=there).remote()
    try:
        return bool(ray.get(answer, timeout=PATIENCE))
    except ray.exceptions.RayError:
        ray.cancel(answer)
        return False
