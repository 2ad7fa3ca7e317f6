"""The training loop."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from trainables.data.splits import take_share
from trainables.losses.builtin import gaps, outranks
from trainables.problem import Problem
from trainables.recipe import Recipe
from trainables.scorers.history import History, StepFigures
from trainables.scorers.scorer import Scorer
from trainables.scorers.speed.memory import pairs_to_train_at_once, shrink_to_fit
from trainables.scorers.trained_on import hashes_of
from trainables.shared.errors import InputError
from trainables.shared.hardware import send
from trainables.training.batches import Batch, Batches
from trainables.training.bf16 import emulated_where_needed
from trainables.training.direction import set_direction
from trainables.training.features import SharedFeatures
from trainables.training.head import fit_head
from trainables.training.lora import adapters
from trainables.training.objective import Objective, choose_loss
from trainables.training.optimizers import OPTIMIZERS
from trainables.training.parallel import Forward, Wrap, shared_forward
from trainables.training.rehearsal import working_precision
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
    features: SharedFeatures | None = None,
) -> Scorer:
    """Fine-tunes a scorer, whose `history` then tells how that went. Raises FloatingPointError if it diverges.

    With no epochs, the backbone must have a trained head. It is used as it is, except that a head which clearly ranks
    the problems the wrong way round is turned.

    Args:
        recipe: The settings, among them the backbone and the loss.
        problems: What to train on. Those whose grades all tie are left out.
        seed: Decides the order of the problems, the dropout, and a random head.
        revision: The commit, branch or tag of a backbone on the Hub.
        on_step: Is told after each step how many are done, and of how many.
        on_batch: A sign of life while the head is fitted or tried, before any step.
        on_epoch: Is given the scorer between two epochs, and may score with it.
        ddp: Wraps a module in DistributedDataParallel. The processes of the group then share every step.
        features: Lets several fits share the pass over the problems that a fitted head needs.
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
    fits_head = recipe.head == "fitted"
    # Any new layer under a fitted head is the same for all seeds, so that their weights can be averaged.
    torch.manual_seed(0 if fits_head else seed)
    scorer = load(keep_head=fits_head)
    precision = working_precision(scorer, recipe.precision)
    scorer.history = History(settings=recipe.in_effect(), seed=seed, precision=precision)
    if fits_head:
        fit_head(scorer, problems, features, on_batch)
        torch.manual_seed(seed)
    for problem in problems:
        scorer.trained_on.update(hashes_of(problem.premise, problem.hypotheses, problem.grades))

    _train(scorer, recipe, problems, seed, on_step=on_step, on_epoch=on_epoch, ddp=ddp)
    scorer.history.seconds = time.perf_counter() - start
    return scorer


def _train(
    scorer: Scorer,
    recipe: Recipe,
    problems: Sequence[Problem],
    seed: int,
    *,
    on_step: Callable[[int, int], None] | None,
    on_epoch: Callable[[Scorer], None] | None,
    ddp: Wrap | None,
) -> None:
    model, history = scorer.model, scorer.history
    batches = Batches(scorer, problems, recipe, seed)
    steps = recipe.epochs * batches.per_epoch
    grades = {grade for problem in problems for grade in problem.grades}
    loss = choose_loss(recipe, lowest=min(grades), highest=max(grades))
    at_once = batches.most_pairs  # it falls if memory runs out
    rates: list[float] = []  # of the steps so far

    def decay() -> float:
        return math.prod(1 - rate * recipe.weight_decay for rate in rates)

    tokens = batches.tokens.union(scorer.reader.head_tokens)
    with adapters(scorer.reader, recipe.lora_rank), only_tokens_in_use(model, tokens, decay=decay):
        optimizer = OPTIMIZERS[recipe.optimizer](model, recipe)
        forward = shared_forward(scorer, ddp) if ddp else scorer.forward
        for epoch in range(recipe.epochs):
            if on_epoch and epoch > 0:
                on_epoch(scorer)
            model.train()  # scoring turns dropout off
            unread, tallies = [], []
            for batch in batches.draw_epoch():
                find_gradients = partial(backward, scorer, forward, loss, batch)
                with emulated_where_needed(history.precision, model.device):
                    if ddp:  # one process of several cannot try a step again by itself
                        value, tally = find_gradients(at_once)
                    else:
                        (value, tally), at_once = shrink_to_fit(find_gradients, at_once)
                gradient_norm = optimizer.clip()
                rates.append(recipe.learning_rate * rate_factor(len(rates), steps=steps, warmup=recipe.warmup))
                optimizer.step(rates[-1])

                tallies.append(tally)
                unread.append(StepFigures(value, gradient_norm))
                # Reading a figure waits for a GPU, which would then idle while the next batch is made.
                ends_epoch = len(rates) % batches.per_epoch == 0
                if model.device.type == "cpu" or ends_epoch:
                    history.add(unread, of=steps)
                    unread = []
                if on_step:
                    on_step(len(rates), steps)
        model.zero_grad()
    model.eval()
    right, ordered = torch.stack(tallies).sum(dim=0).tolist()
    history.train_pair_accuracy = right / ordered


def backward(scorer: Scorer, forward: Forward, loss: Objective, batch: Batch, at_once: int) -> tuple[Tensor, Tensor]:
    """Leaves a batch's gradients on the model. Returns its loss, and how many of how many pairs it ranked right."""
    scorer.model.zero_grad()
    device = scorer.model.device
    pairs, places, grades = batch.pairs, send(batch.places, device), send(batch.grades, device)
    at_once = pairs_to_train_at_once(at_once, pairs, device)
    with torch.autocast(device.type, torch.bfloat16, enabled=scorer.history.precision == "bf16"):
        if len(pairs) <= at_once:
            by_pair = forward(pairs)
        else:
            # Checkpoints hold one piece's activations at a time, yet the loss sees the whole batch.
            # `grades` goes along so that the checkpoint replays the dropout of that device.
            by_piece = []
            for start in range(0, len(pairs), at_once):
                piece = pairs[start : start + at_once]
                by_piece.append(checkpoint(lambda piece, _: forward(piece), piece, grades, use_reentrant=False))
            by_pair = torch.cat(by_piece)
    scores = torch.where(grades.isnan(), 0, by_pair.float()[places])
    value = loss(scores, grades)
    value.backward()

    is_ordered = outranks(grades)
    credit = (gaps(scores.detach()).sign() + 1) / 2  # a tie earns half
    tally = torch.stack([(credit * is_ordered).sum(), is_ordered.sum()])
    return value.detach(), tally.double()


def rate_factor(step: int, *, steps: int, warmup: float) -> float:
    """Linear warm-up, then linear decay. No step is wasted on a rate of zero."""
    rising = round(steps * warmup)
    return (step + 1) / rising if step < rising else (steps - step) / max(1, steps - rising)
