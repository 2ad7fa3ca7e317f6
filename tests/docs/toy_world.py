"""A folder in which the manual can be followed at toy size: its models, data sets and files, by their real names.

Fits are real, but run in this process. tests/study runs the same studies on Ray.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from analysis.record.study import RECORDED
from study.cluster.connect import Cluster
from study.cluster.nodes import Node
from study.config.sources import load_config
from study.execution.fitting import run_fit
from study.planning.borrowing import problems_of
from study.record.candidates import weights_of_parents
from study.running import run_request
from tests.docs.rebuild import ROOT
from tests.simulated import run_in_this_process
from tests.tiny import save_backbone, save_chat_model, toy_problems, write_xml
from trainables.data.catalog import NAMED, Dataset

ENCODERS = [
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/roberta-large",
    "answerdotai/ModernBERT-large",
    "sentence-transformers/all-MiniLM-L6-v2",
]
NLI_MODELS = [f"cross-encoder/nli-deberta-v3-{size}" for size in ("xsmall", "base", "large")]
DECODERS = ["HuggingFaceTB/SmolLM2-135M", "HuggingFaceTB/SmolLM2-135M-Instruct"]
CORPORA = ["gutenberg", "webtext", "movie_reviews", "abc", "state_union", "inaugural"]


def save_models(folder):
    """A backbone's name is first tried as a folder, so these stand in for the Hub's."""
    encoder = save_backbone("roberta", folder / "encoder", masked=True)
    nli = with_head(encoder, folder / "nli", ["contradiction", "entailment", "neutral"])
    models = {
        **dict.fromkeys(ENCODERS, encoder),
        **dict.fromkeys(NLI_MODELS, nli),
        **dict.fromkeys(DECODERS, save_chat_model(folder / "decoder", with_head=False)),
        "cross-encoder/ms-marco-MiniLM-L6-v2": with_head(encoder, folder / "ranker", ["relevance"]),
    }
    for name, model in models.items():
        shutil.copytree(model, folder / name)


def with_head(encoder, folder, classes):
    model = AutoModelForSequenceClassification.from_pretrained(encoder, id2label=dict(enumerate(classes)))
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return folder


def save_files(folder):
    def write(name, text):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)

    problems = toy_problems(30, seed=100)
    table = pd.DataFrame(
        [(p.premise, *p.hypotheses, p.grades.index(1) + 1) for p in problems],
        columns=["premise", "choice1", "choice2", "label"],
    )
    table.to_excel(folder / "mine.xlsx", index=False)
    table.to_csv(folder / "mine.csv", index=False)
    table.drop(columns="label").rename(columns={"premise": "Story"}).to_excel(folder / "stories.xlsx", index=False)
    table.drop(columns="label").to_excel(folder / "new.xlsx", index=False)
    chats = "\n".join(json.dumps({"prompt": p.premise, "chosen": "good", "rejected": "bad"}) for p in problems)
    write("chats.jsonl", chats)
    write("new.jsonl", chats)
    write_xml(folder / "copa-dev.xml", toy_data("copa").train)
    write("answers/COPA-Sasaki-2017-all.txt", "".join(f"{item} 1 0\n" for item in range(501, 1001)))
    for corpus in CORPORA:
        write(f"{corpus}/text.txt", "The cat woke up because the dog ran, so it sat on a mat.")
    write("wordnet/verb.exc", "woke wake\n")
    write("wordnet/index.verb", "  1 A licence\nwake v 1\nwake_up v 2\n")
    [samples] = ROOT.glob("tests/analysis/record/**/samples_by_index*")
    (folder / "out" / "model").mkdir(parents=True)
    shutil.copy(samples, folder / "out" / "model" / samples.name.replace("by_index", "copa"))
    (folder / "analysis").mkdir()
    (folder / "analysis" / "recorded").symlink_to(RECORDED)


def toy_data(name):
    seed = 2 * list(NAMED).index(name)
    splits = toy_problems(16, seed=seed), toy_problems(12, seed=seed + 1)
    if name == "chaosnli":
        splits = [[replace(p, votes=tuple(20 + 60 * grade for grade in p.grades)) for p in split] for split in splits]
    return Dataset(name=name, train=splits[0], test=splits[1])


def toy_config(source, changes, *, saved=None):
    """The config that was asked for, with few trials, folds and seeds."""
    asked = load_config(source, changes, saved=saved)
    search, final = asked.search, asked.final
    smaller = {"search.trials": min(search.trials, 2), "search.folds": min(search.folds, 2)}
    if final.folds > 1:
        smaller |= {"final.folds": 2, "final.seeds": 2}
        changes = {key: value for key, value in changes.items() if key != "final.looks"}
    else:
        smaller |= {"final.looks": [2, 3]} if final.looks else {"final.seeds": min(final.seeds, 2)}
    return load_config(source, changes | smaller, saved=saved)


def run_study(plan, state, *_):
    def run_and_store(fit, best):
        recipe = fit.recipe.on_given_data(weights_of_parents(state.store, fit) if fit.parents else fit.recipe.backbone)
        train, held_out = problems_of(fit, plan.data)
        finished = run_fit(
            replace(fit, recipe=recipe), train, held_out, best=best, averaged=plan.protocol.is_averaged(fit)
        )
        state.store.save_fit(replace(finished, fit=fit))

    run_in_this_process(plan, state, run_and_store)


def enter(folder: Path, monkeypatch):
    monkeypatch.chdir(folder)
    for name in NAMED:
        monkeypatch.setitem(NAMED, name, lambda data_dir, name=name: toy_data(name))
    monkeypatch.setattr("study.planning.request.load_config", toy_config)
    monkeypatch.setattr("study.execution.run.run_study", run_study)
    monkeypatch.setattr("study.api.run_in_child", run_request)
    monkeypatch.setattr("study.search.interrupt_on_signals", lambda: None)
    monkeypatch.setattr(Cluster, "nodes", lambda *_: [Node(cpus=2)])
