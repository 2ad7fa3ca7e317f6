from dataclasses import replace

from hypothesis import assume, given
from hypothesis import strategies as st

from tests.tiny import toy_problems
from trainables.data.splits import split, take_groups

GROUPS = st.lists(st.sampled_from("abcdefghijklmnop"), min_size=5, max_size=60)


def in_groups(groups):
    return [replace(problem, group=group) for problem, group in zip(toy_problems(len(groups)), groups, strict=True)]


@given(GROUPS, st.integers(2, 5))
def test_folds_cover_every_problem_once_never_split_a_group_and_ignore_the_order(groups, folds):
    assume(len(set(groups)) >= folds)
    problems, scored = in_groups(groups), []
    for fold in range(folds):
        train, held_out = split(problems, fold=fold, folds=folds)
        assert held_out
        assert len(train) + len(held_out) == len(problems)
        assert not {problem.group for problem in train} & {problem.group for problem in held_out}
        assert split(problems[::-1], fold=fold, folds=folds)[1] == held_out[::-1]
        scored += held_out
    assert sorted(problem.id for problem in scored) == sorted(problem.id for problem in problems)


@given(GROUPS, st.integers(1, 70))
def test_a_subsample_has_whole_groups_and_no_more_than_it_needs(groups, most):
    problems = in_groups(groups)
    kept = take_groups(problems, most)
    assert kept == [problem for problem in problems if problem.group in {taken.group for taken in kept}]
    assert min(most, len(problems)) <= len(kept) < most + max(map(groups.count, groups))
