"""The training loop. Each step is seeded by its number, so a resumed run ends where an unbroken one would."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import softplus

from spyhop.errors import SpyhopError
from spyhop.memory import keep_freed_memory
from spyhop_training.bank import CALL, SOMEWHERE
from spyhop_training.devices import best_device
from spyhop_training.mixing import Batch, Mixer
from spyhop_training.network import Network
from spyhop_training.optimiser import Optimiser
from spyhop_training.recipe import Recipe

SAVE_EVERY = 200
PRUNE_AT = 0.6  # of the way through, which leaves time to heal


def loss_of(logits: Tensor, marks: Tensor, recipe: Recipe) -> Tensor:
    """Judges every step where calls are timed, and each example's highest scores as a whole.

    An example whose file alone is labelled needs only `top` high steps, wherever they fall.
    """
    top = recipe.fit.top or recipe.rule.steps
    top_others = recipe.fit.top_others or max(1, top // 2)
    logits = logits.flatten(0, -2)  # each class counts as an example of its own
    frames = marks.reshape(*logits.shape, -1)
    calls, quiet, somewhere = (frames == CALL).any(2), (frames == 0).all(2), (frames == SOMEWHERE).any(2)
    misses, alarms = softplus(-logits), softplus(logits)
    each_step = (misses * calls).sum(1) / calls.sum(1).clamp(min=1) + (alarms * quiet).sum(1) / quiet.sum(
        1
    ).clamp(min=1)

    def best(where: Tensor, count: int) -> Tensor:
        values = logits.masked_fill(~where, -30).topk(min(count, logits.shape[1])).values
        counted = values > -30
        return (values * counted).sum(1) / counted.sum(1).clamp(min=1)

    whale, weak = (calls | somewhere).any(1), somewhere.any(1)
    whole = torch.where(whale, softplus(-best(calls | somewhere, top)), softplus(best(quiet, top_others)))
    return (recipe.fit.each_step * each_step + whole * (1 + weak) * (whale | quiet.any(1))).mean()


def seeded(recipe: Recipe, step: int) -> Generator:
    return np.random.default_rng([recipe.seed, step])


def fit(network: Network, mixer: Mixer, recipe: Recipe, checkpoint: Path) -> Iterator[tuple[int, float]]:
    """Trains a detector. Yields the steps done and the recent loss.

    Another core mixes the next batch while this one's gradient is found. It starts only once the mixer knows
    this batch's scores, so the result does not depend on timing.
    """
    helper, ahead = ThreadPoolExecutor(1), dict[int, Future[Batch]]()

    def mixed(step: int) -> Batch:
        return mixer.batch(seeded(recipe, step), recipe.fit.batch)

    def loss(step: int, device: torch.device) -> Tensor:
        batch = ahead.pop(step).result() if ahead else mixed(step)
        logits = network(torch.from_numpy(batch.levels).to(device)).float()
        mixer.note(batch, logits.detach().flatten(1).amax(1).sigmoid().cpu().numpy())
        found = loss_of(logits, torch.from_numpy(batch.marks).to(device), recipe)
        ahead[step + 1] = helper.submit(mixed, step + 1)  # last: only the gradient runs free of Python's lock
        return found

    with helper:
        yield from descend(network, recipe, checkpoint, loss, (mixer.hardness, mixer.fooled))


def descend(
    network: Network,
    recipe: Recipe,
    checkpoint: Path,
    next_loss: Callable[[int, torch.device], Tensor],
    mined: Sequence[NDArray] = (),
) -> Iterator[tuple[int, float]]:
    """Any loss. The `mined` arrays are saved with the checkpoint, and filled from it."""
    device = best_device()
    keep_freed_memory()
    network.to(device).train()
    weights = [stage.conv.weight for stage in network.stages]
    optimiser = Optimiser(network, recipe.fit)
    done, recent = 0, 0.0
    masks: list[Tensor] = []
    if checkpoint.exists():
        try:
            saved = torch.load(checkpoint, map_location=device)
        except (EOFError, OSError, RuntimeError, UnpicklingError) as error:
            raise SpyhopError(f"{checkpoint}: is damaged; delete it, and training starts afresh") from error
        network.load_state_dict(saved["network"])
        optimiser.restore(saved["optimiser"])
        done, recent, masks = saved["done"], saved["recent"], saved["masks"]
        for values, stored in zip(mined, saved["mined"], strict=True):
            values[:] = stored.cpu().numpy()
    if done:
        yield done, recent
    for step in range(done, recipe.fit.steps):
        torch.manual_seed(seeded(recipe, step).spawn(1)[0].integers(2**62))
        with torch.autocast(device.type, torch.bfloat16, enabled=recipe.fit.bfloat16):
            loss = next_loss(step, device)
        optimiser.step(loss, step)
        with torch.no_grad():
            if recipe.fit.prune and step == int(PRUNE_AT * recipe.fit.steps):
                masks = [weight.abs() > weight.abs().quantile(recipe.fit.prune) for weight in weights]
            for weight, mask in zip(weights, masks, strict=False):
                weight *= mask
        recent += (loss.item() - recent) / min(step + 1, 100)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == recipe.fit.steps:
            state: dict[str, Any] = {
                "network": network.state_dict(),
                "optimiser": optimiser.state(),
                "masks": masks,
            }
            state |= {"done": step + 1, "recent": recent, "mined": list(map(torch.from_numpy, mined))}
            torch.save(state, checkpoint.with_suffix(".draft"))
            checkpoint.with_suffix(".draft").replace(checkpoint)
        yield step + 1, recent
    network.cpu().eval()
