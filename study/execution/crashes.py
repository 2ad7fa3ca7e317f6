"""Telling a fit that kills its worker, which is a bad setting, from one whose machine went away, which is not."""

import time
from pathlib import Path

import ray

from study.cluster import ray_internals
from study.execution.heartbeat import REPORT_SECONDS
from study.terminal.status import FitStatus, read_status

PATIENCE = 60  # seconds for a node to show that it is alive


def has_crashed(failure: Exception, running: FitStatus | None, *, alone: bool) -> bool:
    """Whether a worker's process died after it began a fit, on a node that lives on."""
    if not running or not ray_internals.has_lost_a_worker(failure):
        return False
    if ray_internals.ran_out_of_memory(failure) and not alone:  # other trials may have taken the memory
        return False
    return all(map(_is_alive, running.nodes))


def describe_crashes(crashes: int, status_file: Path, stall_minutes: float) -> str:
    """What became of a fit's worker. One that stalled was silent for that long before it died."""
    if time.time() - status_file.stat().st_mtime >= 60 * stall_minutes - REPORT_SECONDS:
        return f"it stalled, with no step for {stall_minutes:g} min (workers.stall_minutes), in try {crashes}"
    return f"its worker process died in each of {crashes} tries"


def count_crash(scratch: Path, name: str) -> int:
    """Counts one more crash of a fit or a trial, and returns the total. It is in a file, since Tune starts anew."""
    with (scratch / f"crashes-{name}").open("ab") as tally:
        tally.write(b".")
        return tally.tell()


def crashes_so_far(scratch: Path, name: str) -> int:
    tally = scratch / f"crashes-{name}"
    return tally.stat().st_size if tally.exists() else 0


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


def release_workers(status_file: Path) -> None:
    """Frees a trial's workers. If its process or Train's controller has died, their places would stay taken."""
    status = read_status(status_file)
    if status:
        ray_internals.remove_placement_group(status.placement_group)
        status_file.unlink()
