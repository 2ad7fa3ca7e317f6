"""The optimisers. Each clips the gradients in its own way, and then updates the weights."""

import math

import torch
from torch import Tensor

from trainables.recipe import Recipe


class AdamW:
    """torch's AdamW, with the whole gradient clipped as one vector."""

    def __init__(self, model: torch.nn.Module, recipe: Recipe) -> None:
        self.recipe = recipe
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        # As in BERT's own training, biases and norms do not decay.
        self.decaying = {"params": [p for p in self.parameters if p.ndim > 1], "weight_decay": recipe.weight_decay}
        others = {"params": [p for p in self.parameters if p.ndim <= 1], "weight_decay": 0.0}
        self.fused = torch.optim.AdamW([self.decaying, others], fused=True)

    def clip(self) -> Tensor:
        """Clips the gradients, and returns the norm that they had."""
        return torch.nn.utils.clip_grad_norm_(self.parameters, self.recipe.max_grad_norm)

    def step(self, rate: float) -> None:
        for group in self.fused.param_groups:
            group["lr"] = rate
        self.fused.step()


class BertAdam(AdamW):
    """BERT's own Adam of 2019: no bias correction, a larger ε, and each tensor's gradient clipped by itself."""

    EPSILON = 1e-6

    def __init__(self, model: torch.nn.Module, recipe: Recipe) -> None:
        super().__init__(model, recipe)
        self.steps = 0

    def clip(self) -> Tensor:
        gradients = [parameter.grad for parameter in self.parameters if parameter.grad is not None]
        norms = torch.stack(torch._foreach_norm(gradients))
        factors = (self.recipe.max_grad_norm / (norms + 1e-6)).clamp(max=1)  # as clip_grad_norm_ has it
        torch._foreach_mul_(gradients, factors.unbind())
        return norms.norm()  # type: ignore[no-any-return]

    def step(self, rate: float) -> None:
        """Gives the fused AdamW the rate, ε and decay that cancel its bias correction."""
        self.steps += 1
        beta1, beta2 = self.fused.defaults["betas"]
        first_correction = 1 - beta1**self.steps
        second_correction = math.sqrt(1 - beta2**self.steps)
        gain = first_correction / second_correction
        for group in self.fused.param_groups:
            group["eps"] = self.EPSILON / second_correction
        self.decaying["weight_decay"] = self.recipe.weight_decay / gain
        super().step(rate * gain)


OPTIMIZERS = {"adamw": AdamW, "bert_adam": BertAdam}
