"""Follows each page of the manual from top to bottom, at toy size."""

import importlib
import linecache
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

import analysis
from analysis.measures import kinds, metrics
from tests.docs import toy_world
from tests.docs.snippets import PAGES, Snippet, snippets_of, words_of
from trainables import losses, read_problems, scorers
from trainables.data.catalog import public
from trainables.losses import builtin
from trainables.scorers import pair

# These need a cloud, a cluster, the Hub or a new environment. `make test-ray-up` runs most of them.
NOT_HERE = re.compile(r"(ray|sbatch|hf|pip|mkdir|\.|make test|make notebooks|python -m study\.aws)( |$)")
EARLIER_STUDIES = ["--config quick", "--config paper", "--data mine.xlsx"]
TAKE_THEM_FOR_GRANTED = [f"docs/{name}.md" for name in ("analysis", "baselines", "own-data", "production", "scoring")]
OF_DEVELOPERS = "docs/development.md"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    toy_world.save_models(folder)
    toy_world.save_files(folder)
    with pytest.MonkeyPatch.context() as monkeypatch:
        toy_world.enter(folder, monkeypatch)
        for arguments in EARLIER_STUDIES:
            assert run_module("study.search", *arguments.split()) == 0
    return folder


@pytest.fixture
def folder(prepared, tmp_path, monkeypatch):
    toy_world.enter(shutil.copytree(prepared, tmp_path / "copy", symlinks=True), monkeypatch)


def run_module(name, *arguments):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        try:
            return importlib.import_module(name).main()
        except SystemExit as ending:
            return ending.code


def run_command(command):
    if NOT_HERE.match(command):
        return 0
    if command.startswith("awk "):
        return subprocess.run(command, shell=True).returncode
    match words_of(command):
        case ["python", "-m", name, *arguments]:
            return run_module(name, *arguments)
        case ["make", "study", *variables]:
            arguments = dict(variable.split("=", 1) for variable in variables).get("ARGS", "")
            return run_module("study.search", *shlex.split(arguments))
    pytest.fail(f"no test runs this command: {command}")


def run_python(code, names):
    """As a notebook's cell, whose source can be looked up."""
    linecache.cache["<page>"] = (len(code), None, code.splitlines(keepends=True), "<page>")
    exec(compile(code, "<page>", "exec"), names)


def follow(snippet, capsys):
    if snippet.file:
        Path(snippet.file).write_text(snippet.text)
        return
    match snippet.language:
        case "":
            for command in snippet.commands:
                assert run_command(command) == 0, command
        case "usage":
            assert run_module(snippet.text.split()[2], "--help") == 0
            flags, shown = (
                set(re.findall(r"--[a-z][-a-z]*", text)) for text in (snippet.text, capsys.readouterr().out)
            )
            assert flags == shown - {"--help"}
        case "python":
            run_python(snippet.text, {"__name__": "__main__"})
        case "yaml":
            config = Path(f"config-{len(list(Path().glob('config-*')))}.yaml")
            config.write_text(snippet.text)
            assert run_module("study.search", "--config", str(config)) == 0
        case "json" | "xml":
            (data := Path(f"data.{snippet.language.replace('json', 'jsonl')}")).write_text(snippet.text)
            assert len(read_problems(data)) == 1
        case "csv":
            Path("table.csv").write_text(snippet.text)
            assert run_module("analysis.report", "table.csv") == 0
        case language:
            assert language == "text"


@pytest.mark.parametrize("page", [page for page in PAGES if snippets_of(page) and page != OF_DEVELOPERS])
def test_a_page_can_be_followed(page, folder, capsys):
    if page not in TAKE_THEM_FOR_GRANTED:
        shutil.rmtree("runs")
    for snippet in snippets_of(page):
        capsys.readouterr()
        follow(snippet, capsys)


def test_the_developers_additions_work_together(folder, monkeypatch):
    added = ModuleType("trainables.scorers.reversed")
    names = vars(added)
    for module in (builtin, losses, kinds, metrics, public, pair, scorers):
        names |= {name: value for name, value in vars(module).items() if not name.startswith("__")}
    names |= {"ZIP_URL": "", "ITS_HASH": ""}
    for snippet in snippets_of(OF_DEVELOPERS):
        if snippet.language == "python":
            run_python(snippet.text, names)
    for module, table in [(losses, "LOSSES"), (metrics, "METRICS"), (public, "NAMED"), (scorers, "INPUT_FORMATS")]:
        [entry] = names[table].items()
        monkeypatch.setitem(getattr(module, table), *entry)
    monkeypatch.setattr(builtin, "squared_margin", added.squared_margin, raising=False)
    monkeypatch.setitem(sys.modules, added.__name__, added)
    Path("riddles").mkdir()
    rows = Path("mine.csv").read_text().splitlines(keepends=True)
    Path("riddles/riddles-train.csv").write_text("".join(rows[:20]))
    Path("riddles/riddles-test.csv").write_text("".join(rows[:1] + rows[20:]))

    settings = "losses=[margin,squared_margin]", "recipe.input_format=reversed"
    assert run_module("study.search", "--data", "riddles", "--data-dir", ".", *settings) == 0
    summary = analysis.summarize(analysis.load("runs/quick-riddles").scores)
    assert 0 <= summary["systems"]["squared_margin"]["clear_wins"] <= 1


def test_a_wrong_command_would_be_noticed(folder, capsys):
    with pytest.raises(AssertionError):
        follow(Snippet("", "python -m study.search --config quick search.trails=2"), capsys)
