"""From a trial's proposal to its first step, beside a bare TorchTrainer in a Tune trial that only loads the model."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.synthetic import problems, save_model
from tests.tiny import write_xml

TRIALS = 3
# It notes when each worker first computes a loss.
CLOCK = """
import os, pathlib, sys
def clock(scores, grades):
    mark = pathlib.Path({folder!r}, f"step-{{os.getpid()}}")
    if sys.argv[0].endswith("default_worker.py") and not mark.exists():
        mark.touch()
    return scores.sum()
"""


def bare(folder):
    from study.cluster.connect import Cluster

    cluster = Cluster("local")
    import ray.train
    from ray import tune

    def load():
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        AutoModelForSequenceClassification.from_pretrained(f"{folder}/model")
        AutoTokenizer.from_pretrained(f"{folder}/model")
        Path(folder, f"loaded-{time.time()}").touch()

    def trial(params):
        from ray.train.torch import TorchTrainer

        where = ray.train.RunConfig(storage_path=folder, name=str(time.time()))
        TorchTrainer(load, scaling_config=ray.train.ScalingConfig(num_workers=1), run_config=where).fit()

    class Proposals(tune.search.Searcher):
        def suggest(self, trial_id):
            Path(folder, f"proposed-{trial_id}").touch()
            return {"trial": trial_id}

        def on_trial_complete(self, *args, **options):
            pass

    with cluster.running():
        settings = tune.TuneConfig(
            search_alg=Proposals(), num_samples=TRIALS, max_concurrent_trials=1, reuse_actors=True
        )
        on_head = tune.with_resources(trial, {"node:__internal_head__": 0.001})
        tune.Tuner(on_head, tune_config=settings, run_config=tune.RunConfig(storage_path=folder, verbose=0)).fit()


def waits(folder, begun, ready):
    starts, ends = (sorted(path.stat().st_mtime for path in Path(folder).glob(pattern)) for pattern in (begun, ready))
    return [end - start for start, end in zip(starts, ends, strict=True)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        save_model(Path(folder, "model"), "minilm")
        Path(folder, "clock.py").write_text(CLOCK.format(folder=folder))
        words = [
            "--config",
            "quick",
            "--data",
            write_xml(Path(folder, "a.xml"), problems(20)),
            "--out",
            f"{folder}/study",
        ]
        words += [f"losses={folder}/clock.py:clock", f"recipe.backbone={folder}/model", "recipe.epochs=1"]
        words += [f"search.trials={TRIALS}", "search.folds=1", "final.seeds=0", "workers.count=1"]
        words += ["untrained=false", "recipe.head=random"]  # so that every trial goes straight to a first step
        for command in (["-m", "study.search", *words], ["-c", f"from {__spec__.name} import bare; bare({folder!r})"]):
            subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
        sides = {
            "ours": waits(folder, "study/trials/*.json", "step-*"),
            "bare": waits(folder, "proposed-*", "loaded-*"),
        }
    print("A trial's start: minilm, the median")
    for name, own in sides.items():
        print(f"  {name:14} {statistics.median(own):7.1f} s  (trials: {', '.join(f'{t:.1f}' for t in own)})")


if __name__ == "__main__":
    main()
