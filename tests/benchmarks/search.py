"""A whole BERT-base search, start-up included, beside Trainer.hyperparameter_search with as many fits."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.synthetic import problems, save_model, usual_precision
from tests.benchmarks.timing import run_python, seconds_of, show_race
from tests.tiny import write_xml
from trainables import Recipe

FOLDS = 3
LOSSES = ["margin", "cross_entropy"]


def our_search(folder, preset, backbone, size, *settings):
    """Runs the command with no finals, and returns the study's folder."""
    train, test = (write_xml(Path(folder, f"{seed}.xml"), problems(size, seed)) for seed in (0, 1))
    files = "--data", train, "--test", test, "--out", Path(folder, "study")
    # A stock search has no untrained system, and a backbone without a trained head has none either.
    fixed = f"recipe.backbone={backbone}", f"losses=[{','.join(LOSSES)}]", "final.seeds=0", "untrained=false"
    run_python("-m", "study.search", "--config", preset, *files, *fixed, *settings)
    return Path(folder, "study")


def stock_search(backbone, precision, fits, size):
    """Its trials are single fits, each as large as one of ours. All use the margin loss, since no loss costs more."""
    from tests.benchmarks.peers import make_trainer
    from trainables.shared.hardware import choose_device

    data, held_out = problems(size), size // FOLDS
    recipe = Recipe(backbone=backbone, precision=precision)
    trainer = make_trainer(recipe, data[held_out:], choose_device().type, held_out=data[:held_out])
    trainer.hyperparameter_search(
        lambda trial: {"learning_rate": trial.suggest_float("learning_rate", 1e-5, 1e-4, log=True)},
        n_trials=fits,
        backend="optuna",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1, help="per loss")
    parser.add_argument("--problems", type=int, default=300)
    parser.add_argument("--precision", choices=["fp32", "bf16"], default=usual_precision())
    args = parser.parse_args()
    fits = len(LOSSES) * args.trials * FOLDS
    with tempfile.TemporaryDirectory() as folder:
        backbone = save_model(Path(folder, "model"), "bert-base")
        settings = f"search.trials={args.trials}", f"search.folds={FOLDS}", f"recipe.precision={args.precision}"
        ours = seconds_of(partial(our_search, folder, "copa", backbone, args.problems, *settings))
        stock = f"from {__spec__.name} import stock_search; stock_search{backbone, args.precision, fits, args.problems}"
        theirs = seconds_of(partial(run_python, "-c", stock))
    work = f"A BERT-base search of {fits} fits, {args.problems} problems in {FOLDS} folds, {args.precision}"
    show_race(work, ours, {"`Trainer.hyperparameter_search`": theirs})


if __name__ == "__main__":
    main()
