"""All that qualifies a result: of the data, of a study's fits and files, of the final scores, and of a search."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.record.damage import damaged_files
from analysis.record.folder import exported_fit, fit_path
from analysis.record.notice import Notice
from analysis.record.schema import REFIT, FitRecord, Phase
from analysis.record.study import Study
from analysis.text.wording import NAMES, count, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.matching import Family
from analysis.verdicts.systems import SystemScores
from trainables.data.caveat import Caveat
from trainables.system import Range

# The share of its last epoch's training pairs that a well-trained scorer ranks right, at the least.
UNDERTRAINED_BELOW = 0.8
MANY_TIES = 0.05  # of the problems
LENGTH_HELPS = 0.1  # of accuracy, above chance
EDGE = 0.05  # of a range's width
MOST_NAMES = 8


def all_warnings(evidence: Evidence) -> list[Notice]:
    """The data's caveats, and then the warnings of the studies, of the final scores and of the searches."""
    named = len(evidence.studies) > 1
    notices = [notice for study in evidence.studies for notice in study_warnings(study, named=named)]
    notices += evidence.score_warnings
    for study in evidence.studies:
        notices += _named(
            study, [*_of_length(evidence, study), *_of_reversal(evidence, study), *_of_edges(study)], named
        )

    of_data = " ".join(map(str, _caveats_of_data(evidence.studies)))
    others = [notice for notice in notices if notice.kind != "caveat"]
    return distinct([Notice("caveat", of_data), *others] if of_data else others)


def distinct(notices: Iterable[Notice]) -> list[Notice]:
    """Without those that would read like an earlier one."""
    by_sentence: dict[str, Notice] = {}
    for notice in notices:
        by_sentence.setdefault(str(notice), notice)
    return list(by_sentence.values())


def _named(study: Study, notices: Iterable[Notice], named: bool) -> list[Notice]:
    return [replace(notice, study=study.name if named else "") for notice in notices]


# Of the data


def caveats(studies: Sequence[Study]) -> list[Caveat]:
    """What must go with any table or figure of these studies that leaves the page."""
    unfinished = [study.name for study in studies if not study.info.finished]
    return [
        *_caveats_of_data(studies),
        *(Caveat("UNFINISHED", f"{name} has fits left to run.") for name in unfinished),
    ]


def _caveats_of_data(studies: Sequence[Study]) -> Iterator[Caveat]:
    """One caveat for each label. It names the studies that it holds for, unless all have the same."""
    by_label: dict[str, dict[str, list[str]]] = {}
    for study in studies:
        for caveat in study.info.data.caveats:
            by_label.setdefault(caveat.label, {}).setdefault(caveat.text, []).append(study.name)
    for label, by_text in by_label.items():
        names = list(dict.fromkeys(name for its_studies in by_text.values() for name in its_studies))
        whose = "" if len(names) == len(studies) else f" ({listed(names)})"
        clauses = []
        for text, its_studies in by_text.items():
            where = "" if its_studies == names else f"in {listed(its_studies)}, "
            clauses.append(where + text.removesuffix("."))
        yield Caveat(label + whose, "; ".join(clauses) + ".")


# Of a study's fits and files


def study_warnings(study: Study, *, named: bool = False) -> list[Notice]:
    """What went wrong in a study, or is missing from it. Among several studies, each notice is `named`."""
    notices = [*_of_progress(study), *_of_missing_files(study), *_of_fits(study), *_of_models(study)]
    return _named(study, notices, named)


def _of_progress(study: Study) -> Iterator[Notice]:
    info = study.info
    if study.is_being_extended:
        text = "An extension of this study is unfinished. Until it is finished, these are the results from before it."
        yield Notice("unfinished", text)
    if info.data.caveats:
        yield Notice("caveat", " ".join(map(str, info.data.caveats)))
    if not info.finished:
        done = len({fit.id for fit in study.records if fit.phase not in (Phase.INTERMEDIATE, Phase.AVERAGE)})
        progress = f"{done:,} of up to {info.most_fits:,} fits" if info.most_fits else count(done, "fit")
        yield Notice("unfinished", f"The study is unfinished, with {progress} done, so these results may change.")


def _of_missing_files(study: Study) -> Iterator[Notice]:
    if not study.info.finished:
        return
    expected = {f"{system}'s finals": set(finals) for system, finals in study.info.finals.items()}
    failed = {fit.id for fit in study.records if fit.error}
    # A failed fold ends its trial, whose other folds then never run.
    expected["the search"] = {
        fit for trial in study.trial_records if failed.isdisjoint(trial.fits) for fit in trial.fits
    }
    stored = {fit.id for fit in study.records}
    for owner, ids in expected.items():
        if missing := ids - stored:
            yield Notice(
                "missing files",
                f"The folder is missing {count(len(missing), 'fit')} of {owner}, such as "
                f"{fit_path(Path(), min(missing))}, so these results are incomplete. "
                "The study's command runs what is missing.",
            )
    strays = sum(fit.phase is Phase.SEARCH and fit.trial is None for fit in study.records)
    if strays:
        text = f"A file in trials/ is missing, so the search leaves out {count(strays, 'stored fit')}."
        yield Notice("missing files", text)


def _of_fits(study: Study) -> Iterator[Notice]:
    in_phase: dict[Phase, list[FitRecord]] = {phase: [] for phase in Phase}
    for fit in study.records:
        in_phase[fit.phase].append(fit)

    failed = {fit.id for fit in study.records if fit.error}
    crashed = sum(fit.never_ended and fit.start not in failed for fit in study.records)
    if crashed:
        text = f"{count(crashed, 'fit')} kept killing the worker process or stalling, and counted as failed."
        yield Notice("failed", text)
    for system in study.info.systems:
        trials = [trial for trial in study.trial_records if trial.system == system]
        if trials and all(failed.intersection(trial.fits) for trial in trials):
            yield Notice("failed", f"{system}: every trial failed, so it has no winner to test.", (system,))
    yield from _of_finals(in_phase[Phase.FINAL])

    for phase in (Phase.SEARCH, Phase.FINAL):
        starts = {fit.start for fit in in_phase[phase]}
        for fit in in_phase[Phase.INTERMEDIATE]:
            if fit.collapsed and fit.id in starts:
                text = (
                    f"{fit.system}: {phase} fits started from an intermediate model that had learned next to nothing."
                )
                yield Notice("collapsed", text, (fit.system,))

    # A final that was trained again, to score one more test set, is no earlier winner.
    current = [fit.recipe for fit in in_phase[Phase.FINAL]]
    superseded = sum(fit.recipe not in current for fit in in_phase[Phase.SUPERSEDED])
    if superseded:
        text = f"The test split was also scored by {count(superseded, 'fit')} of earlier winners, not counted here."
        yield Notice("superseded", text)


def _of_finals(finals: Sequence[FitRecord]) -> Iterator[Notice]:
    def count_seeds(fits: Iterable[FitRecord]) -> Counter[str]:
        """Under cross-validation, what befalls one fold befalls its seed."""
        return Counter(system for system, _ in dict.fromkeys((fit.system, fit.seed) for fit in fits))

    seeds = count_seeds(finals)

    def shares(troubled: Mapping[str, int]) -> str:
        return listed([f"{number} of {seeds[system]} for {system}" for system, number in troubled.items()])

    if collapsed := count_seeds(fit for fit in finals if fit.collapsed):
        text = (
            f"Some final seeds collapsed, and so learned next to nothing: {shares(collapsed)}. They are counted, "
            "and lower accuracy, yet can look well calibrated."
        )
        yield Notice("collapsed", text, tuple(collapsed))
    if failed := count_seeds(fit for fit in finals if fit.error):
        text = f"Some final seeds failed and gave no scores, which flatters any others: {shares(failed)}."
        yield Notice("failed", text, tuple(failed))
    for system in dict.fromkeys(fit.system for fit in finals if fit.turned):
        text = f"{system}: its stock head ranked the training problems the wrong way round, so its scores are negated."
        yield Notice("turned", text, (system,))
    for system in dict.fromkeys(fit.system for fit in finals if fit.ranks_backwards):
        text = f"{system} ranks the training problems the wrong way round, so it is no fair baseline."
        yield Notice("backwards", text, (system,))


def _of_models(study: Study) -> Iterator[Notice]:
    info, models = study.info, study.folder / "models"
    yield from damaged_models(study.folder, study.records)
    has_old_refit = exported_fit(models / REFIT) not in (None, info.refit) and REFIT not in info.systems
    if info.finished and has_old_refit:
        text = f"models/{REFIT} is from an earlier run, and may not have the recipe that is now recommended."
        yield Notice("model", text)
    for fit in study.records:
        if fit.id == info.refit and fit.error:
            yield Notice("failed", f"The refit failed: {fit.error}.")
    for system in info.systems:
        exported = exported_fit(models / system)
        if info.finished and exported and exported not in info.current_fits(system):
            text = f"models/{system} is still the model of an earlier final, so these results are not its own."
            yield Notice("model", text, (system,))


def damaged_models(folder: Path, fits: Iterable[FitRecord]) -> Iterator[Notice]:
    """A notice on each of these fits' models that is in the study's folder, but not whole."""
    exported = {exported_fit(model): model for model in folder.glob("models/*")}
    for fit in fits:
        model = exported.get(fit.id, folder / "weights" / fit.id)
        if not model.is_dir() or fit.phase is Phase.INTERMEDIATE:
            continue
        if damaged := damaged_files(model, fit.weights):
            text = (
                f"{damaged[0].relative_to(folder)} is damaged or missing, so that model is not used. Delete "
                f"{fit_path(Path(), fit.id)}, and the study's command will train it again."
            )
            yield Notice("model", text, (fit.system,))


# Of the final scores


def system_warnings(systems: Sequence[SystemScores]) -> Iterator[Notice]:
    """Each warning once, after the systems that it holds for."""
    whose: dict[Notice, list[str]] = {}
    for system in systems:
        for notice in _of_system(system):
            whose.setdefault(notice, []).append(system.name)
    for notice, names in whose.items():
        yield Notice(notice.kind, f"{listed(names, MOST_NAMES)}: {notice.text}", tuple(names))


def _of_system(system: SystemScores) -> Iterator[Notice]:
    compared = system.compared
    skipped = len(system.problems) - len(compared.problems)
    if skipped:
        of_what = " of all but the correlations across premises" if "spearman_across" in system.metrics else ""
        yield Notice("left out", f"{count(skipped, 'problem')} without two different grades left out{of_what}.")
    if system.tied_share >= MANY_TIES:
        text = f"in {system.tied_share:.0%} of the problems, the best hypothesis ties with a worse one."
        yield Notice("ties", f"{text} A tie earns its expected share.")
    if system.choices_only:
        yield Notice("not calibrated", "there are only choices, not scores, so calibration is not judged.")
    elif system.has_log_odds and compared.pairs.drawn_from > len(compared.pairs.first):
        drawn = f"{len(compared.pairs.first):,} of the {compared.pairs.drawn_from:,} pairs"
        yield Notice(
            "left out", f"calibration is measured on a seeded sample of {drawn}. Pair accuracy counts them all."
        )


def training_warnings(systems: Sequence[SystemScores]) -> Iterator[Notice]:
    shares = {}
    for system in systems:
        is_weak = system.mean_train_pair_accuracy < UNDERTRAINED_BELOW
        if system.study:  # whose own warning names the collapsed ones
            is_weak &= ~system.collapsed
        if is_weak.any():
            shares[system.name] = f"{is_weak.sum()} of {len(system.seeds)} for {system.name}"
    if shares:
        text = (
            f"Some seeds look undertrained: {listed(list(shares.values()), MOST_NAMES)}. In their last epoch "
            f"they ranked under {UNDERTRAINED_BELOW:.0%} of their training pairs right. "
            "More training may change the result."
        )
        yield Notice("undertrained", text, tuple(shares))


def pair_warnings(family: Family, comparisons: Sequence[Comparison]) -> Iterator[Notice]:
    found = {(each.a, each.b, each.metric): each for each in comparisons}
    for a, b in family.pairs:
        names, both = (a.name, b.name), f"{a.name} and {b.name}"
        comparison = found.get((*names, "accuracy"))
        if not comparison:
            text = (
                f"{both} share no problems, so they are not compared. Problems are matched by the column problem, and "
                "by fingerprint where both have one. Score the same file or data set with both, or give both tables "
                "the same ids, as columns.id does."
            )
            yield Notice("not compared", text, names)
            continue
        if comparison.problems < max(len(a.ranked.problems), len(b.ranked.problems)):
            text = (
                f"{both} are compared on the {comparison.problems:,} problems that they share. "
                "Their own figures cover different problems, and cannot be set side by side."
            )
            yield Notice("left out", text, names)
        if a.has_confidence and b.has_confidence and (*names, "calibration_loss") not in found:
            text = f"{both} do not have the same votes, so their calibration is not compared."
            yield Notice("not compared", text, names)


def precision_warnings(systems: Sequence[SystemScores], comparisons: Sequence[Comparison]) -> Iterator[Notice]:
    known = {system.name: system.precisions for system in systems if system.precisions}
    affected = set()
    for each in comparisons:
        if each.a in known and each.b in known and len(known[each.a] | known[each.b]) > 1:
            affected |= {each.a, each.b}
    names = [name for name in known if name in affected]
    by_precision: dict[str, list[str]] = {}
    for name in names:
        by_precision.setdefault(" and ".join(sorted(known[name])), []).append(name)
    clauses: list[str] = []
    for precision, its_names in by_precision.items():
        clauses.append(f"{listed(its_names)} {'in' if clauses else 'ran in'} {precision}")
    if clauses:
        text = f"{', and '.join(clauses)}. The precision may be part of their difference."
        yield Notice("precision", text, tuple(names))


def absence_warnings(systems: Sequence[SystemScores], on_primary_test: Sequence[SystemScores]) -> Iterator[Notice]:
    present = {system.name for system in on_primary_test}
    for system in systems:
        if system.name not in present:
            text = (
                f"{system.name} has scores on {system.test} and none on the primary test set, so only the table of "
                "test sets shows it."
            )
            yield Notice("not compared", text, (system.name,))


def _of_length(evidence: Evidence, study: Study) -> Iterator[Notice]:
    by_length = study.info.data.by_length.get(study.info.data.primary_test)
    best = max(evidence.measured_in(study).values(), key=lambda measured: measured.accuracy, default=None)
    if best and best.chance and by_length and by_length > best.chance + LENGTH_HELPS and by_length >= best.accuracy:
        text = f"Always taking the longest hypothesis gets {by_length:.1%}, and no {study.info.unit} does better."
        yield Notice("length", text)


def probability_warning(system: str) -> Notice:
    text = (
        f"{system}: its scores look like probabilities, but calibration reads them as logits. "
        "If they are none, give the file a column log_odds that is false."
    )
    return Notice("not calibrated", text, (system,))


# Of a search


def unread_search_warning(system: str, fault: Exception) -> Notice:
    text = f"{system}: its verdicts leave out the luck of its search, in whose rows {fault}."
    return Notice("unread search", text, (system,))


def _of_reversal(evidence: Evidence, study: Study) -> Iterator[Notice]:
    best = next(iter(study.search.winners), None)
    losers = {comparison.loser for comparison in evidence.within(study, study.metric)}
    if best and evidence.label(study, best) in losers:
        text = (
            f"{best} won the search but lost on the test split. The verdict compares each system's "
            "chosen settings, so it may reflect the search's luck more than the system."
        )
        yield Notice("reversal", text, (best,))


def _of_edges(study: Study) -> Iterator[Notice]:
    edges, systems = [], []
    for winner in sorted(study.search.winners.values(), key=lambda trial: trial.number):
        for name, value in winner.params.items():
            span = study.info.systems[winner.system].space[name]
            if isinstance(span, Range) and _is_at_edge(value, span):
                edges.append(f"{NAMES.get(name, name)} {value:.3g} for {winner.system} ({span.low:g} to {span.high:g})")
                systems.append(winner.system)
    if edges:
        text = f"A wider range may do better, since a best value lies at its edge: {listed(edges)}."
        yield Notice("edge", text, tuple(dict.fromkeys(systems)))


def _is_at_edge(value: float, span: Range) -> bool:
    scale = math.log if span.log else float
    position = (scale(value) - scale(span.low)) / (scale(span.high) - scale(span.low))
    return min(position, 1 - position) <= EDGE
