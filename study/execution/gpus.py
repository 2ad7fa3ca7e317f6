"""What a trial does about a GPU that is full, or gone. Its notes lie in the scratch folder, since Tune starts anew."""

import sys
from pathlib import Path

from analysis.record.folder import read_records
from study.execution.crashes import count_crash, crashes_so_far
from study.execution.worker import NoGpuError
from study.planning.sizing import Allocation
from study.stopping import StudyError

LOST = "lost its GPU, as a container does when its host's systemd reloads"


def share_of(trial: str, workers: Allocation, scratch: Path) -> Allocation:
    """The trial's workers. Their share of a GPU doubles each time that they have found no room."""
    return workers.with_larger_share(crashes_so_far(scratch, f"room-{trial}"))


def make_room(error: Exception, trial: str, workers: Allocation, scratch: Path) -> None:
    """Gives the trial a larger share for its next try. A full GPU is never the fit's fault, so none is failed."""
    if workers.count == 1 or share_of(trial, workers, scratch).gpus == 1:
        remedy = "Free it of other programs, or use a larger GPU, a smaller backbone or a lower recipe.max_length"
        raise StudyError(f"the GPU ran out of memory. {remedy}.\n{error}")
    count_crash(scratch, f"room-{trial}")


def nodes_without_gpu(scratch: Path) -> list[str]:
    return sorted(path.name.removeprefix("no-gpu-") for path in scratch.glob("no-gpu-*"))


def avoid_node(error: NoGpuError, folder: Path, scratch: Path, *, most: int) -> None:
    """Keeps all trials off that node, unless no GPU has ever worked for the study, or the `most` are lost already."""
    node, reason = error.args
    if all(not fit.device or fit.device.startswith("CPU") for fit in read_records(folder)):
        raise StudyError(reason)
    (scratch / f"no-gpu-{node}").touch()
    print(f"The node {node} has {LOST}.", file=sys.stderr)
    if len(nodes_without_gpu(scratch)) > most:
        raise StudyError(
            f"other fits have run on a GPU, so this machine may have {LOST}. If so, restart the container, and the "
            f"same command continues. Otherwise, {reason}"
        )
