"""One fit of each family that is packed, loading included, beside whichever peers are installed."""

import argparse
import importlib.util
import os
import tempfile
from dataclasses import replace
from functools import partial

from tests.benchmarks.synthetic import PUBLISHED, SHAPES, problems, race, save_model

FAMILIES = ["bert-base", "distilbert", "electra-base", "xlm-roberta-base", "modernbert-base"]


def main(words=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", nargs="+", choices=["fp32", "bf16"], help="default: fp32, and bf16 if native")
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=FAMILIES)
    parser.add_argument("--problems", type=int, default=160)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args(words)
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]  # Trainer would use them all
    os.environ["CUDA_VISIBLE_DEVICES"] = first if args.device == "cuda" else ""

    import torch

    from tests.benchmarks import peers
    from trainables import fit
    from trainables.shared.hardware import choose_precision, device_name

    device = torch.device(args.device)
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("there is no CUDA device")
    sides = {"ours": lambda recipe, train: fit(recipe, train)}
    if importlib.util.find_spec("accelerate"):
        sides["Trainer"] = lambda recipe, train: peers.make_trainer(recipe, train, args.device).train()
        if importlib.util.find_spec("sentence_transformers"):
            sides["CrossEncoder"] = lambda recipe, train: peers.cross_encoder_fit(recipe, train, args.device)

    def run(side, recipe, train):
        side(recipe, train)
        if args.device == "cuda":
            torch.cuda.synchronize()

    train, where = problems(args.problems), f"{device_name(device)}, {torch.get_num_threads()} threads"
    for shape in args.shape:
        with tempfile.TemporaryDirectory() as folder:
            backbone = save_model(folder, shape)
            for precision in args.precision or sorted({"fp32", choose_precision("auto", device)}):
                recipe = replace(PUBLISHED, backbone=backbone, epochs=args.epochs, precision=precision)
                title = f"One fit: {shape}, {args.epochs} x {args.problems} problems, {precision}, {where}"
                race(title, {name: partial(run, side, recipe, train) for name, side in sides.items()}, args.rounds)


if __name__ == "__main__":
    main()
