"""The whole command on real Ray, with a tiny real transformer."""

import json
import os
import re
import shutil
import signal
import time
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

import analysis
from analysis.record.folder import exported_fit
from study.cluster.nodes import this_machine
from study.ranking import Ranker
from tests.harness import wait_for
from tests.simulated import as_exported
from tests.tiny import LISTNET, toy_problems, write_xml
from trainables import Recipe, fit, read_problems


def test_a_study_is_killed_moved_and_continued_to_its_report(study):
    (study.home / "mine.py").write_text(LISTNET)
    settings = "search.trials=2", "recipe.epochs=8", "tracker=mlflow", "losses=[margin, mine.py:listnet]"
    # At such rates the tiny model learns, and so has finals to average.
    settings += "search.space.listnet.heat={low: 0.5, high: 4}", "search.space.learning_rate={low: 5e-3, high: 1e-2}"
    first = study.start(*settings)
    wait_for(lambda: study.fits() or first.poll() is not None)
    first.kill()
    assert first.wait() == -signal.SIGKILL, first.stderr.read()
    wait_for(lambda: not study.workers(), 90)
    study.folder = study.folder.rename(study.home / "moved")
    stored = study.fits()

    status, out, err = study.run(*settings)
    assert (status, err) == (0, "")
    assert stored.items() <= study.fits().items()
    assert f"{len(stored)} already stored" in out
    assert "12/12 fits" in out
    assert "pid=" not in out
    assert ("fits, starting" in out, "waiting" in out) == (True, False)
    wait_for(lambda: not study.processes(), 90)

    results = analysis.load(study.folder)
    assert Counter(results.fits["phase"]) == {"search": 8, "final": 4, "average": 2}
    accuracy = results.search.trials[0].measure("pair_accuracy")
    by_epoch = results.fits.query("phase == 'search' and trial == 0")["by_epoch"].tolist()
    assert (len(by_epoch[0]), np.mean(by_epoch, axis=0)[-1]) == (8, pytest.approx(accuracy, abs=0.01))
    assert (study.folder / "figures" / "epochs.pdf").exists()
    assert Counter(results.trials["loss"]) == {"margin": 2, "listnet": 2}
    summary = json.loads((study.folder / "summary.json").read_text())
    assert summary == analysis.summarize(results.scores)
    assert f"{100 * summary['systems']['margin']['accuracy']:.1f}" in out
    assert "Verdict" in (study.folder / "report.html").read_text()
    assert list(study.folder.glob("tune/search/*/events.out.tfevents*"))

    assert {path.parent.name for path in study.folder.rglob("*.safetensors")} == {"margin", "listnet"}
    assert "Recommended model: moved/models/" in out
    exported = Ranker(study.folder / "models" / "listnet").rank_file(study.home / "test.xml")
    fit_id = exported_fit(study.folder / "models" / "listnet")
    stored = results.scores["score"][results.scores["fit"] == fit_id]
    np.testing.assert_allclose(exported["score"], as_exported(stored, study.folder / "models" / "listnet"), atol=1e-3)

    # A worker's second fit equals the same fit made alone, outside Ray.
    last = results.fits.query("phase == 'final'").iloc[-1]
    scorer = fit(Recipe(**last["recipe"]), read_problems(study.home / "train.xml"), seed=int(last["seed"]))
    alone = np.concatenate(scorer.score(read_problems(study.home / "test.xml")))
    np.testing.assert_allclose(results.scores["score"][results.scores["fit"] == last["fit"]], alone, atol=1e-3)

    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{study.folder / 'mlflow.db'}")
    runs = client.search_runs([client.get_experiment_by_name("moved").experiment_id])
    finals = [run.data for run in runs if run.data.params["phase"] == "final"]
    logged = {final.params["loss"]: final.metrics["scaled_nll"] for final in finals}
    assert {run.data.params["phase"] for run in runs} == {"search", "final", "average"}
    assert logged.keys() == summary["systems"].keys()


@pytest.mark.cluster
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_study_and_all_its_processes(study, number):
    settings = "search.trials=0", "losses=margin", "final.seeds=1", "recipe.epochs=100000"
    process = study.start(*settings)
    wait_for(study.workers)
    if number != signal.SIGTERM:
        os.killpg(process.pid, number)  # as a terminal sends them
    else:
        status, _, err = study.run(*settings)
        assert (status, "another process" in err) == (2, True)
        process.send_signal(number)
    _, err = process.communicate(timeout=90)
    assert (process.returncode, err) == (128 + number, "Interrupted. The same command continues the study.\n")
    wait_for(lambda: not study.processes(), 90)


@pytest.mark.cluster
def test_a_diverging_trial_and_killed_processes_do_not_end_the_study(study):
    space = "search.space.learning_rate=[1e30, 1e-3]", "search.space.margin=null"
    study.gate.mkdir()
    # The one worker takes every core, so the study goes on only if a dead trainer's place is freed.
    workers = "workers.count=1", f"workers.cpus={this_machine().cpus}", "workers.wait_minutes=2"
    process = study.start("losses=gated.py:gated", "search.trials=3", "final.seeds=0", *workers, *space)
    for tries, kind in enumerate(["RayTrainWorker", "TrainController", "ImplicitFunc"], 1):
        study.hold(process, workers=tries)
        time.sleep(1)  # for the worker's first report to arrive
        max(study.workers(kind), key=lambda found: found.create_time()).kill()
    study.release()
    _, err = process.communicate(timeout=900)
    assert (process.returncode, err) == (0, "")
    results = analysis.load(study.folder)
    assert results.trials["state"][0] == "failed"
    assert set(results.trials["state"]) == {"failed", "complete"}
    assert results.fits["error"].dropna().str.contains("diverged at step").tolist() == [True]


@pytest.mark.cluster
def test_an_error_that_every_fit_would_meet_stops_the_study_at_once(study):
    process = study.start("search.trials=20", "workers.count=1")
    wait_for((study.folder / "study.json").exists)
    shutil.rmtree(study.home / "model")  # as on a node that lacks the folder
    _, err = process.communicate(timeout=900)
    assert process.returncode == 1
    assert "cannot load the backbone" in err
    assert "Traceback" not in err
    assert len(analysis.load(study.folder).trials) <= 2
    assert not study.fits()


@pytest.mark.cluster
def test_a_study_from_other_hardware_continues_in_the_precision_that_it_began_in(study):
    settings = "recipe.precision=auto", "search.trials=0", "losses=[margin]"
    assert study.run(*settings, "final.seeds=1")[0] == 0
    (path,) = study.folder.glob("fits/*.parquet")
    table = pq.read_table(path)
    record = json.loads(table.schema.metadata[b"fit"])
    other = {"fp32": "bf16", "bf16": "fp32"}[record["precision"]]
    pq.write_table(table.replace_schema_metadata({"fit": json.dumps(record | {"precision": other})}), path)

    status, out, err = study.run(*settings, "final.seeds=2")
    assert (status, err) == (0, "")
    assert re.search(f"^Device .*, {other}$", out, re.MULTILINE)
    assert analysis.load(study.folder).fits.query("phase == 'final'")["precision"].tolist() == [other, other]


@pytest.mark.cluster
def test_a_study_goes_on_while_its_question_is_open_stops_early_and_refits(study):
    write_xml(study.home / "test.xml", toy_problems(300, seed=1))
    systems = "systems={learns: {learning_rate: 5e-3, epochs: 10}, idles: {learning_rate: 1e-9, epochs: 1}}"
    study.settings.remove("final.seeds=2")
    status, out, err = study.run(
        systems, "recipe.head=random", "search.trials=0", "final.looks=[2,6,40]", "final.refit=true"
    )
    assert (status, err) == (0, "")
    assert ("the finals go on to 6" in out, "learns is better than idles" in out) == (True, True), out
    results = analysis.load(study.folder)
    assert (Counter(results.fits["phase"]), results.refit.system) == ({"final": 12, "refit": 1}, "learns")
    assert Ranker(study.folder / "models" / "refit").rank("the cat", ["sat good", "sat bad"])["rank"].tolist() == [1, 2]


# As sitecustomize.py, it notes how many pairs each pass for a head reads.
COUNTS_PASSES = """
import pathlib, sys
if any(word.endswith("default_worker.py") for word in sys.orig_argv):
    import trainables.training.head as head

    def read_features(scorer, layer, on_batch, pairs, read=head.read_features):
        with pathlib.Path(__file__).with_name("passes").open("a") as passes:
            print(len(pairs), file=passes)
        return read(scorer, layer, on_batch, pairs)

    head.read_features = read_features
"""


@pytest.mark.cluster
def test_the_heads_features_are_read_once_and_one_trial_does_the_finals_of_two_systems(study):
    (study.home / "sitecustomize.py").write_text(COUNTS_PASSES)
    study.environment["PYTHONPATH"] += os.pathsep + str(study.home)
    assert study.run("search.trials=1", "workers.count=1", "final.average=false")[::2] == (0, "")
    assert sum(map(int, (study.home / "passes").read_text().split())) == 2 * 40
    assert len(list(study.folder.glob("tune/final/*/params.json"))) == 1

    results = analysis.load(study.folder)
    assert (Counter(results.fits["phase"]), len(results.models)) == ({"search": 4, "final": 4}, 2)
    last = results.fits.query("phase == 'final'").iloc[-1]
    scorer = fit(Recipe(**last["recipe"]), read_problems(study.home / "train.xml"), seed=int(last["seed"]))
    alone = np.concatenate(scorer.score(read_problems(study.home / "test.xml")))
    np.testing.assert_allclose(results.scores["score"][results.scores["fit"] == last["fit"]], alone, atol=1e-3)
