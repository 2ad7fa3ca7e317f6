import os
from pathlib import Path

import pytest
import yaml

from study.cluster.nodes import GB, Node, possible_nodes, this_machine
from study.config import schema
from study.execution.gpus import make_room, share_of
from study.planning.sizing import Allocation, Footprint, check_memory, size_workers
from study.stopping import StudyError

MINILM, BERT = 22_700_000, 110_000_000
CLUSTER = yaml.safe_load((Path(__file__).parents[3] / "cluster.yaml").read_bytes())


def size(*nodes, parameters=MINILM, activations=0, trains_all=True, trials=100, **asked):
    return size_workers(
        nodes, schema.Workers(**asked), footprint=Footprint(parameters, activations, trains_all), trials=trials
    )


def test_a_worker_per_core_as_far_as_memory_and_trials_go_with_spare_cores_as_threads():
    assert size(Node(cpus=2, memory=20 * GB, driver=True)) == Allocation(count=2, cpus=1, gpus=0)
    laptop = Node(cpus=8, memory=6 * GB, driver=True)
    assert size(laptop) == Allocation(count=3, cpus=2, gpus=0)
    assert size(laptop, parameters=BERT) == Allocation(count=1, cpus=8, gpus=0)
    assert size(Node(cpus=16, memory=60 * GB, driver=True), trials=4) == Allocation(count=4, cpus=4, gpus=0)
    assert size(Node(cpus=2, memory=0, driver=True)).count == 1


def test_gpus_are_used_where_there_are_any_and_can_be_shared():
    head, gpu = Node(cpus=0, memory=10 * GB, driver=True), Node(cpus=4, gpus=1)
    assert size(head, gpu, gpu, gpus=1) == Allocation(count=2, cpus=1, gpus=1)
    assert size(head, gpu, gpu, gpus=0.25).count == 8
    assert size(head, gpu, gpu, gpu, gpus=0.25).count == 10  # the head's memory
    assert size(Node(cpus=8, gpus=2), gpus=0.4).count == 4  # no share spans two devices


def test_trials_share_a_gpu_as_far_as_its_cores_and_memory_go_and_leave_no_other_idle():
    h100, gpu = Node(cpus=16, gpus=1, gpu_memory=79 * GB), Node(cpus=4, gpus=1)
    assert size(h100, parameters=BERT, activations=0.4 * GB) == Allocation(count=8, cpus=1, gpus=0.125)
    assert size(h100, parameters=BERT, activations=20 * GB) == Allocation(count=3, cpus=1, gpus=0.3333)
    assert size(h100, h100, trials=4) == Allocation(count=4, cpus=1, gpus=0.5)
    assert size(gpu, gpu, parameters=BERT) == Allocation(count=4, cpus=1, gpus=0.5)
    for whole in (
        size(gpu, gpu, parameters=435_000_000),
        size(gpu, Node(cpus=4, gpus=1, gpu_memory=4 * GB), parameters=BERT),
        size(gpu, gpu, trials=2),
        size(gpu, gpu, count=2),
        size(Node(cpus=2, gpus=2)),
    ):
        assert whole == Allocation(count=2, cpus=1, gpus=1)


def test_adapters_leave_room_for_more_workers():
    for node in (Node(cpus=8, memory=12 * GB), Node(cpus=8, gpus=1, gpu_memory=8 * GB)):
        assert [size(node, parameters=360_000_000, trains_all=full).count for full in (True, False)] == [1, 2]


def test_a_model_that_no_worker_or_no_driver_has_the_ram_for_is_refused():
    kinds = {"gpu": {"resources": {"CPU": 4, "GPU": 1, "memory": 0.7 * 16 * GB}, "max_workers": 1}}
    head, small = possible_nodes([Node(cpus=0, total_memory=64 * GB, driver=True)], {"available_node_types": kinds})
    workers, adapted = Allocation(count=1, cpus=1, gpus=1), Footprint(3 * 10**9, trains_all=False)
    with pytest.raises(ValueError, match=r"3,000 million parameters needs about 34 GB of RAM .* worker, which has 16"):
        check_memory([head, small], workers, adapted)
    with pytest.raises(ValueError, match=r"the driver, which has 32 GB.*final\.average=false"):
        check_memory([Node(cpus=0, total_memory=32 * GB, driver=True)], workers, adapted)
    check_memory([head, small, Node(cpus=4, gpus=1, total_memory=64 * GB)], workers, adapted)
    check_memory([head, small], workers, adapted._replace(hands_over=False))
    check_memory([head, small], workers, Footprint(435_000_000))


@pytest.mark.parametrize("head", [Node(cpus=0, driver=True), Node(cpus=2, driver=True)])
def test_on_a_cluster_that_is_scaled_to_zero_the_users_workers_are_trusted(head):
    def grown(**asked):
        return size_workers([head], schema.Workers(**asked), footprint=Footprint(BERT), trials=100, can_grow=True)

    assert grown(gpus=0.5, count=8) == Allocation(count=8, cpus=1, gpus=0.5)
    assert grown(gpus=1) == Allocation(count=1, cpus=1, gpus=1)
    assert grown(count=3) == Allocation(count=3, cpus=1, gpus=0)
    with pytest.raises(ValueError, match=r"cannot hold .* If the cluster can grow.* workers\.gpus=1 workers\.count=4"):
        grown(cpus=4)


@pytest.mark.parametrize(("variable", "megabytes"), [("NODE", 2048), ("CPU", 2048), ("NODE", 0)])
def test_slurms_limit_on_memory_counts(monkeypatch, variable, megabytes):
    monkeypatch.setattr("study.cluster.ray_internals.count_cpus", lambda: 1)
    monkeypatch.setattr("study.cluster.ray_internals.free_memory", lambda: 100 * GB)
    monkeypatch.setenv(f"SLURM_MEM_PER_{variable}", str(megabytes))
    assert this_machine().memory == pytest.approx((1.2 if megabytes else 99.2) * GB)


@pytest.mark.parametrize("asked", [{"gpus": 1}, {"cpus": 3}, {"count": 3}, {"per_fit": 3}])
def test_a_request_that_could_never_be_met_is_refused(asked):
    with pytest.raises(ValueError, match="2 cores and 0 GPUs cannot hold"):
        size(Node(cpus=2), **asked)


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs CPU affinity, which macOS lacks")
def test_only_the_cores_that_this_process_may_use_count(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0})
    assert this_machine().cpus == 1


def test_a_fit_that_spans_workers_takes_whole_gpus():
    assert size(*[Node(cpus=4, gpus=1)] * 5, per_fit=2) == Allocation(count=2, cpus=1, gpus=1, per_fit=2)
    assert size(Node(cpus=4), per_fit=2, trials=1) == Allocation(count=1, cpus=2, gpus=0, per_fit=2)
    with pytest.raises(ValueError, match="needs a whole GPU"):
        size(Node(cpus=4, gpus=1), per_fit=2, gpus=0.5)


def test_a_cluster_counts_with_the_nodes_that_can_still_come():
    head, gpu = Node(cpus=0, driver=True), Node(cpus=4, gpus=1)
    assert possible_nodes([head], CLUSTER) == possible_nodes([head, gpu], CLUSTER) == [head, *[gpu] * 4]
    owned = {"available_node_types": {"any": {"resources": {}, "max_workers": 3}}}
    assert possible_nodes([head], owned) is None
    assert possible_nodes([head, gpu], owned) == [head, *[gpu] * 3]
    assert possible_nodes([head], {}) == [head]
    assert (
        size_workers([head, gpu], schema.Workers(count=3), footprint=Footprint(1), trials=9, can_grow=True).count == 3
    )


@pytest.mark.parametrize("trials", range(2, 9))
def test_a_trial_without_room_is_given_up_only_on_a_whole_gpu(tmp_path, trials):
    workers = Allocation(count=trials, cpus=1, gpus=round(1 / trials - 0.00005, 4))
    with pytest.raises(StudyError, match="ran out of memory"):
        for _ in range(6):
            make_room(MemoryError(), "a", workers, tmp_path)
    assert share_of("a", workers, tmp_path).gpus == 1
