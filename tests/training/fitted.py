"""Short training runs, and what holds between a network and its model file."""

import numpy as np
import torch

from spyhop.graphs import weighted_layers
from spyhop_training.network import Network
from spyhop_training.quantise import restore
from spyhop_training.recipe import load_recipe
from spyhop_training.runs import Run, prepared
from spyhop_training.splits import load_data
from spyhop_training.stages import Block

torch.set_num_threads(1)


def start(project, cache, **changes):
    recipe = load_recipe(project / "upcall.toml", changes)
    cache.mkdir(exist_ok=True)
    return Run(recipe, prepared(recipe, load_data(recipe)["train"], cache), cache)


def round_as_the_file_does(network, model):
    def rounded(values, scale, zero):
        return (values / scale).round().clamp(-zero, 255 - zero) * scale

    *convs, head = weighted_layers(model.content)
    stored = dict(zip(network.stages, convs, strict=True))
    for stage, conv in stored.items():
        stage.conv.register_forward_hook(lambda _, __, out, c=conv: rounded(out, c.out_scale, c.out_zero))
    inputs = {stage: (conv.in_scale, conv.in_zero) for stage, conv in stored.items()}
    inputs |= {block: inputs[block.main[0]] for block in network.body if isinstance(block, Block)}
    inputs[network.head] = model.card["head_input_scale"], head.in_zero
    for part, steps in inputs.items():
        part.register_forward_pre_hook(lambda _, given, steps=steps: rounded(*given, *steps))


def departures(run, model, examples):
    """Mean errors of logits, in standard deviations.

    The file's from the network's; those of a network restored from the file; and the file's from that one's,
    once it rounds as the file does.
    """
    levels = run.mixer.batch(np.random.default_rng(1), examples).levels[:, :-3]
    again = Network(run.recipe.model_copy(update={"start_from": "a model"})).eval()
    restore(again, model)
    with torch.no_grad():
        wanted, restored = (network(torch.from_numpy(levels)).numpy() for network in (run.network, again))
        round_as_the_file_does(again, model)
        rounded = again(torch.from_numpy(levels)).numpy()
    scored = np.stack([model.score_levels(each).logits for each in levels])
    return np.abs([scored - wanted, restored - wanted, scored - rounded]).mean(axis=(1, 2)) / wanted.std()
