"""Small jobs on one core, where the work around the model counts most."""

import tempfile
from functools import partial

from tests.benchmarks.synthetic import problems, save_model
from tests.benchmarks.timing import race, run_python, show_race, use_one_core


def main():
    use_one_core()

    from sentence_transformers import CrossEncoder

    from study.ranking import Ranker

    def each_by_itself(rank):
        for problem in data:
            rank(problem.premise, list(problem.hypotheses))

    data = problems(200)
    with tempfile.TemporaryDirectory() as folder:
        model = save_model(folder, "minilm")
        ranks = {"ours": Ranker(model).rank, "`CrossEncoder.rank`": CrossEncoder(model).rank}
        times = race({name: partial(each_by_itself, rank) for name, rank in ranks.items()}, rounds=2)
        show_race(f"{len(data)} calls of `Ranker.rank` on one problem, with MiniLM, fp32", times.pop("ours"), times)

        script = f"from sentence_transformers import CrossEncoder; CrossEncoder({model!r}).rank('w1', ['w2', 'w3'])"
        commands = {
            "ours": partial(run_python, "-m", "study.score", model, "--premise", "w1", "--hypothesis", "w2", "w3"),
            "A script with `CrossEncoder`": partial(run_python, "-c", script),
        }
        times = race(commands, rounds=2)
        show_race("`study.score` on one problem, from command to exit", times.pop("ours"), times)


if __name__ == "__main__":
    main()
