"""Scoring on one core: in fp32, which is the default, and in bf16 where that is native."""

import argparse
import tempfile
from functools import partial

from tests.benchmarks.synthetic import NAMES, SHAPES, problems, save_model, usual_precision
from tests.benchmarks.timing import race, show_race, use_one_core


def race_scoring(shape, backbone, data, precision):
    from tests.benchmarks import peers
    from trainables import Scorer

    pairs = [(problem.premise, text) for problem in data for text in problem.hypotheses]
    sides = {
        "ours": partial(Scorer.load(backbone).score, data, precision=precision),
        "`CrossEncoder`": partial(peers.cross_encoder_scorer(backbone, precision).predict, pairs),
    }
    if precision == "fp32":
        sides["ONNX Runtime"] = partial(peers.onnx_scorer(backbone), pairs)
    times = race(sides, rounds=2)
    show_race(f"Scoring {len(pairs):,} pairs with {NAMES.get(shape, shape)}, {precision}", times.pop("ours"), times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=["small-nli", "minilm"])
    parser.add_argument("--problems", type=int, default=500)
    args = parser.parse_args()
    use_one_core()
    for shape in args.shape:
        with tempfile.TemporaryDirectory() as folder:
            backbone = save_model(folder, shape)
            for precision in dict.fromkeys(["fp32", usual_precision()]):
                race_scoring(shape, backbone, problems(args.problems), precision)


if __name__ == "__main__":
    main()
