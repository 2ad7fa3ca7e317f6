"""What a study survives, on real Ray. Each ends with every planned fit present exactly once."""

import errno
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import analysis
from tests.harness import kill_marked, wait_for
from tests.tiny import save_steady, toy_problems, write_xml
from trainables import Recipe, fit, read_problems

pytestmark = pytest.mark.cluster
GATED = "losses=gated.py:gated"


def assert_whole(study, **phases):
    results = analysis.load(study.folder)
    assert results.manifest["finished"]
    # Whether there is an average depends on whether the tiny finals collapsed.
    trained = results.fits[results.fits["phase"].isin(["search", "final", "intermediate", "refit"])]
    assert Counter(trained["phase"]) == Counter(phases)
    assert not trained.duplicated(["loss", "trial", "fold", "seed"]).any()
    assert not list(study.folder.rglob("*.partial"))
    assert not (study.folder / "weights").exists()
    return results


def test_lost_nodes_never_count_against_a_trial(study, cluster):
    settings = GATED, "search.trials=1", "final.seeds=1"
    node = cluster.add_node()
    study.gate.mkdir()
    study.hold(process := study.start(*settings, "workers.retries=0"))
    kill_marked(node)
    _, err = process.communicate(timeout=300)
    assert (process.returncode, "The same command takes them up again" in err) == (1, True), err
    assert analysis.load(study.folder).trials["state"].tolist() == ["unfinished"]
    assert not study.fits()
    wait_for(cluster.is_idle, 60)

    # This time Tune tries again, on a node that joins later and has no copy of the backbone.
    study.release()
    study.gate.mkdir()
    node = cluster.add_node()
    study.hold(process := study.start(*settings))
    shutil.rmtree(study.home / "model")
    kill_marked(node)
    study.release()
    assert any("waiting for a worker with 1 CPU" in line for line in process.stdout)
    cluster.add_node()
    _, err = process.communicate(timeout=300)
    assert (process.returncode, err) == (0, "")
    assert not assert_whole(study, search=2, final=1).fits["failed"].any()
    assert (study.folder / "models" / "gated" / "model.safetensors").exists()
    wait_for(cluster.is_idle, 60)


def test_trials_share_a_gpu_and_a_study_that_gets_none_says_so_and_lets_go(study, cluster):
    settings = GATED, "search.trials=0", "workers.gpus=0.5"
    cluster.add_pretended_gpu(cpus=3)
    study.gate.mkdir()
    study.hold(holder := study.start(*settings), workers=2)

    study.folder = study.home / "second"
    status, _, err = study.run(*settings, "workers.wait_minutes=0.4", "final.seeds=1")
    assert status == 1
    assert "of waiting for a worker with 1 CPU and 0.5 GPU; 1 of 3 CPUs are free and 0 of 1 GPUs are free" in err
    holder.terminate()
    assert holder.wait(90) == 128 + signal.SIGTERM
    wait_for(cluster.is_idle, 60)


def test_a_cluster_scaled_to_zero_is_asked_for_a_gpu_and_one_that_does_not_work_ends_the_study(study, cluster):
    status, _, err = study.run("workers.gpus=null")
    assert (status, "If the cluster can grow" in err) == (2, True)
    process = study.start("workers.gpus=1", "workers.count=2")
    assert any("waiting for a worker with 1 CPU and 1 GPU" in line for line in process.stdout)
    cluster.add_node(gpus=1, CUDA_VISIBLE_DEVICES="99")  # Ray believes it, though torch finds none
    _, err = process.communicate(timeout=300)
    assert (process.returncode, "cannot use the GPU" in err, "Traceback" in err) == (1, True, False), err
    assert not study.fits()


def test_a_trial_that_finds_no_room_gets_a_larger_share_and_a_full_gpu_never_fails_a_fit(study, cluster):
    cluster.add_pretended_gpu(cpus=1)
    settings = "losses=margin", "search.trials=0", "final.seeds=1", "workers.gpus=0.5", "workers.count=2"
    cluster.fill_gpu(times=3)
    status, _, err = study.run(*settings)
    assert (status, "the GPU ran out of memory" in err, study.fits()) == (1, True, {}), err
    assert study.run(*settings, "workers.retries=0")[::2] == (0, "")
    assert not list(cluster.home.glob("full/*"))
    assert not assert_whole(study, final=1).fits["failed"].any()


def test_a_node_that_has_lost_its_gpu_is_named_and_passed_over(study, cluster):
    settings = "losses=margin", "search.trials=0", "workers.gpus=1", "workers.count=1", "workers.retries=1"
    working = cluster.add_pretended_gpu(cpus=1)
    assert study.run(*settings, "final.seeds=1")[0] == 0
    kill_marked(working)
    cluster.add_node(gpus=1, CUDA_VISIBLE_DEVICES="99")
    process = study.start(*settings)
    assert any("waiting for another node, since one has lost its GPU" in line for line in process.stdout)
    cluster.add_pretended_gpu(cpus=1)
    _, err = process.communicate(timeout=300)
    assert (process.returncode, err) == (0, "")
    assert not assert_whole(study, final=2).fits["failed"].any()


def test_a_fit_that_stalls_is_given_up_and_the_rest_go_on(study):
    settings = "losses=[gated.py:gated, margin]", "search.space.gated.hangs=[true]", "search.trials=1", "final.seeds=0"
    status, _, err = study.run(*settings, "workers.retries=0", "workers.stall_minutes=0.4")
    assert (status, err) == (0, "")
    errors = assert_whole(study, search=3).fits["error"].dropna().tolist()
    assert errors == ["given up: it stalled, with no step for 0.4 min (workers.stall_minutes), in try 1"]
    assert "in gated" in (study.folder / "ray.log").read_text()


def test_a_folder_deleted_during_the_run_is_named_and_the_same_command_runs_again_with_no_one_reading(study):
    settings = GATED, "search.trials=1", "final.seeds=1"
    study.gate.mkdir()
    study.hold(process := study.start(*settings))
    shutil.rmtree(study.folder)
    study.release()
    _, err = process.communicate(timeout=300)
    assert (process.returncode, "deleted or moved during the run" in err, "Traceback" in err) == (1, True, False), err

    process = study.start(*settings)
    process.stdout.readline()
    process.stdout.close()  # as `head` does
    assert (process.wait(600), process.stderr.read()) == (0, "")
    assert assert_whole(study, search=2, final=1).models
    assert (study.folder / "report.html").exists()


def test_one_intermediate_model_reaches_every_fit_and_is_trained_again_for_a_study_that_grows(study, cluster):
    cluster.add_node(cpus=2)
    write_xml(study.home / "other.xml", toy_problems(400, seed=2))
    write_xml(study.home / "train.xml", toy_problems(8))
    # Three steps on eight problems teach next to nothing, so what the fits know comes from the intermediate model.
    recipe = "recipe.intermediate=other.xml", "recipe.intermediate_epochs=12", "recipe.learning_rate=2e-3"
    settings = "losses=margin", "search.trials=2", *recipe
    for seeds in (1, 2):
        assert study.run(*settings, f"final.seeds={seeds}")[::2] == (0, "")
        results = assert_whole(study, intermediate=1, search=4, final=seeds)
        assert analysis.summarize(results.scores)["systems"]["margin"]["accuracy"] == 1
    assert "first trained on" in (study.folder / "models" / "margin" / "README.md").read_text()


DIES_WRITING = """
import os, runpy
def fsync(descriptor, whole=os.fsync):
    os.kill(os.getpid(), 9) if "/trials/" in os.readlink(f"/proc/self/fd/{descriptor}") else whole(descriptor)
os.fsync = fsync
runpy.run_module("study.search", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_the_driver_is_killed_in_a_write_and_in_the_finals_and_a_copy_goes_on_with_other_workers(study, cluster):
    cluster.add_node(cpus=2)
    settings, command = (GATED, "search.trials=1"), study.command
    study.command = [sys.executable, "-c", DIES_WRITING]
    assert study.run(*settings)[0] == -signal.SIGKILL
    assert list(study.folder.glob("trials/.*.partial"))

    study.command = command
    process = study.start(*settings, "workers.count=1")
    wait_for(lambda: len(study.fits()) == 2 or process.poll() is not None)
    study.gate.mkdir()
    study.hold(process)
    copy = shutil.copytree(study.folder, study.home / "copy", ignore=shutil.ignore_patterns("*.partial"))
    process.kill()
    process.wait()
    study.release()
    wait_for(cluster.is_idle, 60)

    study.folder = copy
    stored = study.fits()
    assert study.run(*settings, "workers.count=2")[::2] == (0, "")
    assert stored.items() <= study.fits().items()
    assert_whole(study, search=2, final=2)


def test_a_trial_that_kills_its_worker_every_time_is_given_up_and_the_rest_go_on(study):
    settings = "losses=[gated.py:gated, margin]", "search.space.gated.fatal=[true]", "search.trials=1", "final.seeds=1"
    status, out, err = study.run(*settings, "workers.retries=1")
    assert (status, err) == (0, "")
    assert "1 fit kept killing the worker process" in out
    results = assert_whole(study, search=3, final=1)
    assert results.fits["error"].dropna().tolist() == ["given up: its worker process died in each of 2 tries"]
    assert results.trials["state"].tolist() == ["failed", "complete"]


def test_intermediate_training_that_kills_its_worker_stops_the_study_and_counts_against_no_fit(study):
    write_xml(study.home / "other.xml", toy_problems(8, seed=2))
    loss = study.home / "gated.py"
    loss.write_text(loss.read_text().replace("fatal=False", "fatal=True"))
    status, _, err = study.run(GATED, "search.trials=0", "recipe.intermediate=other.xml", "workers.retries=0")
    assert (status, "intermediate training was given up" in err) == (1, True), err
    assert not study.fits()


@pytest.fixture
def small_disk(study):
    """A disk of 4 MB in a mount namespace of the test's own, in which the command runs."""
    (disk := study.home / "disk").mkdir()
    script = 'mount -t tmpfs -o size=4m none "$0" && echo ready && exec cat'
    if not shutil.which("unshare"):
        pytest.skip("needs unshare")
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script, disk], stdin=-1, stdout=-1) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs a mount namespace")
        enter = ["nsenter", f"--target={holder.pid}", "-U", "-m", "--preserve-credentials", f"--wd={study.home}"]
        study.command, study.folder = [*enter, "env", "-C", study.home, *study.command], disk / "study"
        yield Path(f"/proc/{holder.pid}/root{disk}")


def test_a_full_disk_is_a_clear_error_and_the_study_goes_on_once_there_is_room(study, small_disk):
    settings = GATED, "search.trials=1", "final.seeds=1"
    study.gate.mkdir()
    study.hold(process := study.start(*settings))
    with pytest.raises(OSError, match=str(errno.ENOSPC)):
        (small_disk / "filler").write_bytes(bytes(5_000_000))
    study.release()
    _, err = process.communicate(timeout=300)
    assert (process.returncode, "is full. Stored fits are kept" in err, "Traceback" in err) == (1, True, False), err

    (small_disk / "filler").unlink()
    assert study.run(*settings)[::2] == (0, "")
    study.folder = small_disk / "study"
    assert_whole(study, search=2, final=1)


def test_a_fit_on_two_workers_makes_the_update_of_one_and_scores_each_problem_once(study, bert):
    shutil.rmtree(study.home / "model")
    save_steady(bert, study.home / "model")
    # In batches of 13 problems the last has two pairs, which leaves a worker one.
    recipe = "recipe.batch_size=13", "recipe.learning_rate=1e-3", "untrained=false"
    status, out, err = study.run("losses=margin", "search.trials=0", "final.seeds=1", "workers.per_fit=2", *recipe)
    assert (status, err) == (0, "")
    assert "1 trial at once, each on 2 workers" in out
    results = assert_whole(study, search=0, final=1)

    test = read_problems(study.home / "test.xml")
    alone = fit(Recipe(**results.fits["recipe"][0]), read_problems(study.home / "train.xml"))
    assert results.scores["problem"].tolist() == [problem.id for problem in test for _ in problem.hypotheses]
    np.testing.assert_allclose(results.fits["curve"][0], alone.history.curve, atol=1e-4)
    gaps = np.diff(results.scores["score"].to_numpy().reshape(-1, 2)), np.diff(alone.score(test))
    np.testing.assert_allclose(*gaps, atol=1e-3)
