"""Untrained likelihoods on COPA's dev split, beside lm-evaluation-harness's. It needs `pip install lm-eval[hf]`."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from lm_eval import simple_evaluate

from trainables import Recipe, fit
from trainables.data.catalog import load_dataset


def as_document(problem):
    """The prompt as docs/recipes.md gives it."""
    link = {"cause": "because", "effect": "so"}[problem.asks_for]
    keeps_capital = [text.split()[0].split("'")[0] == "I" or text[1].isupper() for text in problem.hypotheses]
    choices = [
        text if keeps else text[0].lower() + text[1:]
        for text, keeps in zip(problem.hypotheses, keeps_capital, strict=True)
    ]
    return {"prompt": f"{problem.premise.rstrip('. ')} {link}", "choices": choices, "label": problem.grades.index(1)}


def harness_scores(backbone, problems):
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/copa.jsonl"
        pd.DataFrame(map(as_document, problems)).to_json(file, orient="records", lines=True)
        task = {
            "task": "local_copa",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": file}, "cache_dir": folder},
            "test_split": "test",
            "output_type": "multiple_choice",
            "doc_to_text": "prompt",
            "doc_to_choice": "choices",
            "doc_to_target": "label",
            "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
        }
        model = {"pretrained": backbone, "dtype": "float32"}
        result = simple_evaluate("hf", model, tasks=[task], device="cpu", batch_size=32, bootstrap_iters=0)
    samples = sorted(result["samples"]["local_copa"], key=lambda sample: sample["doc_id"])
    return np.array([[score for score, _ in sample["filtered_resps"]] for sample in samples])


def main(backbone="HuggingFaceTB/SmolLM2-135M"):
    problems = load_dataset("copa", data_dir=Path(os.environ["PLAUSIBILITY_DATA"])).train
    theirs = harness_scores(backbone, problems)
    ours = np.array(fit(Recipe(backbone=backbone, input_format="likelihood", epochs=0), []).score(problems))
    right = [problem.grades.index(1) for problem in problems]
    print(f"Accuracy: ours {np.mean(ours.argmax(1) == right):.1%}, theirs {np.mean(theirs.argmax(1) == right):.1%}")
    print(f"The same choice in {sum(ours.argmax(1) == theirs.argmax(1))} of {len(problems)} problems")
    print(f"The largest difference in a score: {np.abs(ours - theirs).max():.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:])
