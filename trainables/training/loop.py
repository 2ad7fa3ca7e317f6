"""The training loop."""

import math
import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from trainables.data.splits import take_share
from trainables.losses.builtin import gaps, outranks
from trainables.problem import Problem, draw_hypotheses
from trainables.recipe import Recipe
from trainables.scorers.encoding import Pair, stack
from trainables.scorers.history import Step
from trainables.scorers.scorer import Scorer
from trainables.scorers.speed.memory import TRAINING_TOKENS, shrink_to_fit, within_memory
from trainables.scorers.trained_on import hashes_of
from trainables.shared.errors import InputError
from trainables.shared.hardware import choose_precision, send
from trainables.training.bf16 import emulated_where_needed
from trainables.training.direction import set_direction
from trainables.training.head import fit_head
from trainables.training.lora import adapters
from trainables.training.objective import Objective, choose_loss
from trainables.training.optimizers import OPTIMIZERS
from trainables.training.parallel import Forward, Wrap, shared_forward
from trainables.training.vocabulary import only_tokens_in_use


def fit(
    recipe: Recipe,
    problems: Iterable[Problem],
    seed: int = 0,
    *,
    revision: str | None = None,
    on_step: Callable[[int, int], None] | None = None,
    on_batch: Callable[[], None] = lambda: None,
    on_epoch: Callable[[Scorer], None] | None = None,
    ddp: Wrap | None = None,
) -> Scorer:
    """Fine-tunes a scorer, calling on_step(steps done, steps). Raises FloatingPointError if it diverges.

    `on_batch` is a sign of life while the head is fitted. Between two epochs, `on_epoch` may score with the model.
    With `ddp`, which wraps a module in DistributedDataParallel, the processes of the group share every step.
    With no epochs, the backbone is loaded as it is, and must have a trained head.
    """
    if recipe.borrows:
        raise InputError(f"only a study fetches recipe.{min(recipe.borrows)}; here, pass those problems yourself")
    load = partial(
        Scorer, recipe.backbone, max_length=recipe.max_length, revision=revision, input_format=recipe.input_format
    )
    if not recipe.epochs:
        scorer = load(trained=True)
        set_direction(scorer, list(problems), on_batch)
        return scorer
    problems = [problem for problem in take_share(list(problems), recipe.train_share) if problem.is_ordered]
    if not problems:
        raise InputError("there is nothing to train on: no problem has two different grades")
    start = time.perf_counter()
    seed = int(seed)  # it may be numpy's
    torch.manual_seed(seed)
    scorer = load(keep_head=recipe.head == "fitted")
    if recipe.head == "fitted":
        fit_head(scorer, problems, on_batch)
    for problem in problems:
        scorer.trained_on.update(hashes_of(problem.premise, problem.hypotheses, problem.grades))
    scorer.history.settings, scorer.history.seed = recipe.in_effect(), seed
    scorer.history.precision = choose_precision(recipe.precision, scorer.model.device)
    encoded = scorer.encode(problems)
    steps = recipe.epochs * math.ceil(len(problems) / recipe.batch_size)
    rates = [recipe.learning_rate * rate_factor(step, steps=steps, warmup=recipe.warmup) for step in range(steps)]
    tokens = {token for problem in encoded for pair in problem for token in pair.tokens}
    done = 0

    def decay() -> float:
        return math.prod(1 - rate * recipe.weight_decay for rate in rates[:done])

    with (
        adapters(scorer.reader, recipe.lora_rank),
        only_tokens_in_use(scorer.model, tokens.union(scorer.reader.head_tokens), decay=decay),
    ):
        for done in _train(scorer, recipe, encoded, [problem.grades for problem in problems], rates, seed, ddp):
            if on_step:
                on_step(done, steps)
            if on_epoch and done % (steps // recipe.epochs) == 0 and done < steps:
                on_epoch(scorer)
    scorer.history.seconds = time.perf_counter() - start
    return scorer


def _train(
    scorer: Scorer,
    recipe: Recipe,
    encoded: Sequence[Sequence[Pair]],
    grades: Sequence[Sequence[float]],
    rates: Sequence[float],
    seed: int,
    ddp: Wrap | None,
) -> Iterator[int]:
    """Trains the scorer, and after each step yields how many are done."""
    model, history = scorer.model, scorer.history
    loss = choose_loss(recipe, lowest=min(map(min, grades)), highest=max(map(max, grades)))
    optimizer = OPTIMIZERS[recipe.optimizer](model, recipe)
    forward = shared_forward(scorer, ddp) if ddp else scorer.forward
    shuffler = torch.Generator().manual_seed(seed)
    sampler = random.Random(seed)
    at_once = recipe.batch_size * min(recipe.max_hypotheses, max(map(len, encoded)))

    done = 0
    for _ in range(recipe.epochs):
        model.train()  # scoring after the epoch before may have turned dropout off
        batches = torch.randperm(len(encoded), generator=shuffler).split(recipe.batch_size)
        unread, tallies = [], []
        for indices in batches:
            batch, batch_grades = _draw_batch(encoded, grades, indices.tolist(), recipe.max_hypotheses, sampler)
            step = partial(backward, scorer, forward, loss, batch, send(batch_grades, model.device))
            with emulated_where_needed(history.precision, model.device):
                if ddp:  # one process of several cannot try a step again by itself
                    value, tally = step(at_once)
                else:
                    (value, tally), at_once = shrink_to_fit(step, at_once)
            unread.append(Step(value, optimizer.clip()))
            tallies.append(tally)
            optimizer.step(rates[done])
            done += 1
            # Reading a figure waits for a GPU, which would then idle while the next batch is made.
            if model.device.type == "cpu" or done % len(batches) == 0:
                history.add(unread, of=len(rates))
                unread = []
            yield done
    model.zero_grad()
    model.eval()
    right, pairs = torch.stack(tallies).sum(dim=0).tolist()
    history.train_pair_accuracy = right / pairs


def _draw_batch(
    encoded: Sequence[Sequence[Pair]],
    grades: Sequence[Sequence[float]],
    indices: list[int],
    most: int,
    sampler: random.Random,
) -> tuple[list[list[Pair]], Tensor]:
    """The pairs of the problems at these indices, and their grades, padded with NaN."""
    pairs, rows = [], []
    for index in indices:
        drawn = draw_hypotheses(grades[index], most, sampler)
        pairs.append([encoded[index][at] for at in drawn])
        rows.append(torch.tensor([grades[index][at] for at in drawn], dtype=torch.float64))
    return pairs, pad_sequence(rows, batch_first=True, padding_value=math.nan)


def backward(
    scorer: Scorer, forward: Forward, loss: Objective, batch: Sequence[Sequence[Pair]], grades: Tensor, at_once: int
) -> tuple[Tensor, Tensor]:
    """Leaves a batch's gradients on the model. Returns its loss, and how many of how many pairs it ranked right."""
    scorer.model.zero_grad()
    # A pair that several problems share is encoded once.
    places: dict[Pair, int] = {}
    order = stack([[places.setdefault(pair, len(places)) for pair in problem] for problem in batch], 0)
    pairs = list(places)
    at_once = within_memory(at_once, pairs, grades.device, tokens=TRAINING_TOKENS)
    with torch.autocast(grades.device.type, torch.bfloat16, enabled=scorer.history.precision == "bf16"):
        if len(pairs) <= at_once:
            flat = forward(pairs)
        else:
            # Checkpoints hold one piece's activations at a time, yet the loss sees the whole batch.
            # `grades` goes along so that the checkpoint replays the dropout of that device.
            pieces = (pairs[start : start + at_once] for start in range(0, len(pairs), at_once))
            flat = torch.cat(
                [checkpoint(lambda p, _: forward(p), piece, grades, use_reentrant=False) for piece in pieces]
            )
    scores = torch.where(grades.isnan(), 0, flat.float()[send(order, grades.device)])
    value = loss(scores, grades)
    value.backward()
    is_ordered, credit = outranks(grades), (gaps(scores.detach()).sign() + 1) / 2
    return value.detach(), torch.stack([(credit * is_ordered).sum(), is_ordered.sum()]).double()


def rate_factor(step: int, *, steps: int, warmup: float) -> float:
    """Linear warm-up, then linear decay. No step is wasted on a rate of zero."""
    rising = round(steps * warmup)
    return (step + 1) / rising if step < rising else (steps - step) / max(1, steps - rising)
