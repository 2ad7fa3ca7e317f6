"""The data sets that a study can name."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from trainables.data.catalog import recasts
from trainables.data.catalog.dataset import Dataset, OwnTestNote, hold_out
from trainables.data.caveat import Caveat
from trainables.data.download import Source, UnavailableError, fetch, find
from trainables.data.readers import read, read_problems
from trainables.data.readers.choices import FILLED
from trainables.data.readers.columns import Columns
from trainables.data.readers.hub import load_splits
from trainables.data.readers.items import Reading
from trainables.data.readers.rows import parse_delimited
from trainables.shared.errors import InputError
from trainables.shared.text import read_text

GITHUB = "https://raw.githubusercontent.com"
BALANCED = f"{GITHUB}/Balanced-COPA/Balanced-COPA.github.io/6e031959f0df0620059cb03d708bfbefd38ee0ba/downloads"
CARE = f"{GITHUB}/Waste-Wood/e-CARE/c3b52648adcc919303a297a377811e24d703e197/dataset/Causal_Reasoning"

COPA = Source(
    folder="copa",
    files=("copa-dev.xml", "copa-test.xml"),
    urls=(
        f"{GITHUB}/asgordon/asgordon.github.io/9af88e4a2447e59afb220ade82b4a355da8fa1d6/downloads/COPA-resources.tgz",
        "https://asgordon.github.io/downloads/COPA-resources.tgz",
    ),
    sha256="5145348834d2081ad90da0397d1db3d70fa044e506bd8ce224194d24b04cdbbe",
)
COPA_SUBSETS = Source(
    folder="balanced-copa",
    files=("easy_hard_subsets.json",),
    urls=(f"{BALANCED}/easy_hard_subsets.json",),
    sha256="f9f1bb7bf0266ad9f2175d0f5b8da638af89475c693e54a78b7ca7f262a2d1bb",
)
BALANCED_COPA = Source(
    folder="balanced-copa",
    files=("balanced-copa-dev-all.xml",),
    urls=(f"{BALANCED}/balanced_copa/balacopa-dev-all.xml",),
    sha256="2091dce8a2923b8530804644780ebe01fd1ae30342eb2562a3821786274b5b25",
)
JOCI = Source(
    folder="joci",
    files=("joci.csv",),
    urls=(f"{GITHUB}/sheng-z/JOCI/702c0c0a7787883ff6cdd0d93064802b58a48898/data/joci.csv.zip",),
    sha256="7812ddfa6e58d6bc8010dc88d9d2600cb8c559fc978201223012256f609017cb",
)
E_CARE = [
    Source(folder="e-care", files=(name,), urls=(f"{CARE}/{name}",), sha256=sha256)
    for name, sha256 in {
        "train.jsonl": "540f828fe640f0bbef0e16c47a933b65625f49f20aef8a45884a836eb9c034c3",
        "dev.jsonl": "cc95861592d28f49e25d540b9993fb01732306220e16a66b27f85b051c6dd433",
    }.items()
]
CHAOSNLI = Source(
    folder="chaosnli",
    files=("chaosNLI_alphanli.jsonl",),
    urls=(
        f"{GITHUB}/jsbaan/calibration-on-disagreement-data/990e81cacadac5d0268160d1c02bad19d4ddb9a3"
        "/data/chaosNLI_v1.0/chaosNLI_alphanli.jsonl",
    ),
    sha256="f55817ecc11a02ba3030cd7d2c567d23843456809020723abad53f4fde024c9e",
)
MIRROR = 1000  # Balanced COPA's item i + 1000 mirrors item i


def _copa(data_dir: Path | None) -> Dataset:
    train, test = map(read_problems, fetch(COPA, data_dir))
    data = Dataset(name="copa", train=train, test=test)
    if not data.benchmark:
        return data.noting(Caveat("NOT OFFICIAL COPA", "this copa-test.xml differs from the published one."))
    try:
        subsets = json.loads(read_text(fetch(COPA_SUBSETS, data_dir)[0]))
    except UnavailableError:
        return data.noting("no easy and hard slices: balanced-copa/easy_hard_subsets.json is out of reach")
    subset = {str(item): name for name, items in subsets.items() for item in items}
    return replace(data, test=[replace(p, tags={**p.tags, "subset": subset[p.id]}) for p in test])


def _balanced_copa(data_dir: Path | None) -> Dataset:
    problems = read_problems(*fetch(BALANCED_COPA, data_dir))
    groups = {int(problem.id): problem.group for problem in problems}
    # By id, since a few mirrored items reword an alternative.
    train = [replace(problem, group=groups.get(int(problem.id) - MIRROR, problem.group)) for problem in problems]
    return replace(_copa(data_dir), name="balanced-copa", train=train)


def _e_care(data_dir: Path | None) -> Dataset:
    train, test = (read_problems(*fetch(source, data_dir)) for source in E_CARE)
    return Dataset(name="e-care", train=train, test=test, notes=(OwnTestNote("the test split is e-CARE's dev set"),))


def _chaosnli(data_dir: Path | None) -> Dataset:
    """Each hypothesis lies between two observations in time, so the three are read in that order."""
    [path] = fetch(CHAOSNLI, data_dir)
    columns = Columns(choices=("example.hyp1", "example.hyp2"), votes="label_count", id="uid")
    starts = read(path, replace(columns, premise="example.obs1")).problems()
    ends = read(path, replace(columns, premise="example.obs2")).problems()
    stories = [
        replace(end, hypotheses=tuple(f"{start.premise} {middle}" for middle in end.hypotheses), asks_for="cause")
        for start, end in zip(starts, ends, strict=True)
    ]
    data = hold_out("chaosnli", stories)
    return data.noting("the premise is how a story ends, and a grade is the share of 100 people's votes")


def _joci(name: str, grades: range, data_dir: Path | None) -> Dataset:
    [path] = fetch(JOCI, data_dir)
    frame, faults = parse_delimited(read_text(path), Columns())
    if faults or "SUBSET" not in frame:
        raise InputError(f"{path} is not JOCI as published: it has bad rows, or no column SUBSET")
    # That subset holds half of COPA's test items.
    reading = read(frame[frame["SUBSET"] != "COPA"], Columns(), name=str(path))
    split = recasts.split_pairs if name == "joci2" else recasts.split_premises
    train, test = split(recasts.by_premise(reading.items, grades))
    notes = ("without JOCI's COPA subset and its label 0",)
    return Dataset(name=name, train=train, test=test, notes=notes, recast=name)


def _mnli(name: str, data_dir: Path | None) -> Dataset:
    readings = _from_hub("nyu-mll/multi_nli", "validation_matched", data_dir, "multinli", "dev_matched.jsonl")
    problems = [recasts.by_premise(reading.items, range(3)) for reading in readings]
    if name == "mnli2":
        train, test = recasts.split_pairs(problems[0])
    else:
        train, test = problems if len(problems) == 2 else recasts.split_premises(*problems)
    caveats = (Caveat("MULTINLI DEV ONLY", "both splits come from the matched dev set."),) if len(readings) == 1 else ()
    return Dataset(name=name, train=train, test=test, recast=name, caveats=caveats)


def _winogrande(data_dir: Path | None) -> Dataset:
    readings = _from_hub("allenai/winogrande:winogrande_debiased", "validation", data_dir, "winogrande", "dev.jsonl")
    problems = [reading.problems() for reading in readings]
    if len(problems) == 1:
        data = hold_out("winogrande", problems[0])
        data = data.noting(Caveat("WINOGRANDE DEV ONLY", "both splits come from dev.jsonl."))
    else:
        data = Dataset(name="winogrande", train=problems[0], test=problems[1])
        data = data.noting(OwnTestNote("the test split is the dev set"))
    return replace(data, fills_blank=True).noting(FILLED)


def _from_hub(name: str, test: str, data_dir: Path | None, folder: str, dev: str) -> list[Reading]:
    """The training and test splits, from a copy of the Hub's folder or the Hub; or only a dev file that is at hand."""
    repository = name.partition("/")[2]
    if copy := find(data_dir, folder, [repository.partition(":")[0]]):
        name = str(copy[0].with_name(repository))
    elif found := find(data_dir, folder, [dev]):
        return [read(found[0], Columns())]
    splits = load_splits(name)
    missing = {"train", test} - splits.keys()
    if missing:
        raise InputError(f"{name} has no split called {min(missing)}")
    return [read(splits[split], Columns(), name=f"{name}, {split}") for split in ("train", test)]


def _sample(data_dir: Path | None) -> Dataset:
    train, test = (read_problems(Path(__file__).parents[1] / "sample" / f"{part}.xml") for part in ("train", "test"))
    caveat = Caveat(
        "SAMPLE DATA", "model-written, model-labelled items for trying the tool. These are not COPA results."
    )
    return Dataset(name="sample", train=train, test=test, caveats=(caveat,))


NAMED: dict[str, Callable[[Path | None], Dataset]] = {
    "copa": _copa,
    "balanced-copa": _balanced_copa,
    "e-care": _e_care,
    "chaosnli": _chaosnli,
    "winogrande": _winogrande,
    "mnli1": partial(_mnli, "mnli1"),
    "mnli2": partial(_mnli, "mnli2"),
    "joci": partial(_joci, "joci", range(1, 6)),
    "joci1": partial(_joci, "joci1", range(3, 6)),
    "joci2": partial(_joci, "joci2", range(3, 6)),
    "sample": _sample,
}
