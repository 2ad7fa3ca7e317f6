"""One fit of the default recipe, loading included, beside a plain loop and whichever peers are installed."""

import argparse
import importlib.util
import os
import tempfile
from dataclasses import replace
from functools import partial

from tests.benchmarks.synthetic import NAMES, SHAPES, problems, save_model, usual_precision
from tests.benchmarks.timing import race, show_race, use_one_core
from trainables import Recipe


def race_fits(shape, recipe, train, device="cpu", rounds=1):
    """Shows how we compare, and returns each peer's seconds."""
    import torch

    from tests.benchmarks import peers
    from trainables import fit
    from trainables.training.features import SharedFeatures

    features = SharedFeatures(train)
    sides = {"alone": fit, "within a study": partial(fit, features=features)}
    sides["A plain loop"] = partial(peers.plain_loop, device=device)
    if importlib.util.find_spec("accelerate"):
        sides["`Trainer`"] = lambda recipe, train: peers.make_trainer(recipe, train, device).train()
        if importlib.util.find_spec("sentence_transformers"):
            sides["`CrossEncoder`"] = partial(peers.cross_encoder_fit, device=device)

    def run(side, recipe, train):
        side(recipe, train)
        if device == "cuda":
            torch.cuda.synchronize()

    for side in sides.values():  # this imports what each needs, and reads the shared features
        run(side, replace(recipe, epochs=1), train[:2])
    times = race({name: partial(run, side, recipe, train) for name, side in sides.items()}, rounds)
    ours = {name: times.pop(name) for name in ("alone", "within a study")}
    epochs = "1 epoch" if recipe.epochs == 1 else f"{recipe.epochs} epochs"
    work = f"A fit of {NAMES.get(shape, shape)}, {epochs} of {len(train)} problems, {recipe.precision}"
    for name, seconds in ours.items():
        show_race(f"{work}, {name}", seconds, times)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=["fp32", "bf16"], help="default: what a study would take")
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=["bert-base"])
    parser.add_argument("--problems", type=int, default=160)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]  # Trainer would use them all
    os.environ["CUDA_VISIBLE_DEVICES"] = first if args.device == "cuda" else ""
    if args.device == "cpu":
        use_one_core()

    import torch

    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("there is no CUDA device")
    precision = args.precision or usual_precision()
    for shape in args.shape:
        with tempfile.TemporaryDirectory() as folder:
            recipe = Recipe(backbone=save_model(folder, shape), epochs=args.epochs, precision=precision)
            race_fits(shape, recipe, problems(args.problems), args.device, args.rounds)


if __name__ == "__main__":
    main()
