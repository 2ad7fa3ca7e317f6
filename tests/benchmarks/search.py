"""A whole BERT-base search, start-up included, beside Trainer.hyperparameter_search with as many fits."""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.overhead import seconds_in_fits
from tests.benchmarks.synthetic import PUBLISHED, problems, race, save_model, usual_precision
from tests.tiny import write_xml

FOLDS = 3
LOSSES = ["margin", "cross_entropy"]


def stock_search(backbone, precision, fits, count):
    """Its trials are single fits, each as large as one of ours. All use the margin loss, since no loss costs more."""
    from tests.benchmarks.peers import make_trainer
    from trainables.shared.hardware import choose_device

    data, held_out = problems(count), count // FOLDS
    recipe = replace(PUBLISHED, backbone=backbone, precision=precision)
    trainer = make_trainer(recipe, data[held_out:], choose_device().type, held_out=data[:held_out])
    trainer.hyperparameter_search(
        lambda trial: {"learning_rate": trial.suggest_float("learning_rate", 1e-5, 1e-4, log=True)},
        n_trials=fits,
        backend="optuna",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1, help="per loss")
    parser.add_argument("--problems", type=int, default=500)
    parser.add_argument("--precision", choices=["fp32", "bf16"], default=usual_precision())
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        backbone = save_model(Path(folder, "model"), "bert-base")
        train, test = (write_xml(Path(folder, f"{seed}.xml"), problems(args.problems, seed)) for seed in (0, 1))

        def run(*words):
            subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.DEVNULL)

        studies = []

        def ours():
            studies.append(tempfile.mkdtemp(dir=folder))
            files = "--data", train, "--test", test, "--out", studies[-1]
            search = f"search.trials={args.trials}", f"search.folds={FOLDS}", f"losses=[{','.join(LOSSES)}]"
            recipe = f"recipe.backbone={backbone}", f"recipe.precision={args.precision}", "recipe.optimizer=adamw"
            run("-m", "study.search", "--config", "paper", *files, *search, *recipe, "final.seeds=0")

        fits = len(LOSSES) * args.trials * FOLDS
        stock = f"from {__spec__.name} import stock_search; stock_search{backbone, args.precision, fits, args.problems}"
        title = f"A search of {fits} fits: bert-base, {FOLDS} folds of {args.problems} problems, {args.precision}"
        race(title, {"ours": ours, "Trainer": lambda: run("-c", stock)}, args.rounds)
        in_fits = ", ".join(f"{seconds_in_fits(study):.0f}" for study in studies)
        print(f"  Seconds that our average worker spent in fits, by round: {in_fits}")


if __name__ == "__main__":
    main()
