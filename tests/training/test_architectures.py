import numpy as np
import pytest
import torch

from spyhop import Block, Detector, SpyhopError
from spyhop.frontend import BACKGROUND
from spyhop_firmware.image import pack
from spyhop_simulator.sounds import noise
from spyhop_training.export import export
from spyhop_training.network import SETTLING, Network
from spyhop_training.quantise import quantise
from spyhop_training.recipe import load_recipe
from spyhop_training.stages import Comb
from tests.training.fitted import start, worst_departure

DESIGNS = [
    {"kind": "sparrow", "width": 4, "compression": "pcen"},
    {"kind": "resnet18", "width": 4},
    {"kind": "resnet50", "width": 4, "compression": "log"},
]


@pytest.fixture(scope="module", params=DESIGNS, ids=lambda design: design["kind"])
def trained(request, project, tmp_path_factory):
    changes = {"network": request.param, "fit": {"steps": 50, "batch": 4, "learning_rate": 0.01}}
    changes |= {"material": {"real_calls": 12, "real_others": 8, "seas": {"sea": 2}}}
    run = start(project, tmp_path_factory.mktemp("cache"), **changes)
    list(run.steps())
    layers, card = quantise(run.network, run.mixer.batch(np.random.default_rng(0), 48).levels)
    return run, export(layers, run.recipe, run.recipe.rule, card)


# torchvision's counts, less their last layer, their normalisation and two of the three colours.
@pytest.mark.parametrize(("kind", "weights"), [("resnet18", 11_166_912), ("resnet50", 23_454_912)])
def test_a_resnet_has_the_published_size(kind, weights):
    with torch.device("meta"):
        network = Network(load_recipe("antarctic", {"network": {"kind": kind}}))
    assert sum(stage.conv.weight.numel() for stage in network.stages) == weights - 2 * 64 * 7 * 7


def test_the_int8_file_scores_as_the_network_does_and_gives_it_back(trained):
    assert worst_departure(*trained, 8) < 0.1


def test_any_cutting_of_a_stream_gives_the_same_scores(trained):
    _, model = trained
    rng, detector = np.random.default_rng(0), Detector([model])
    audio = noise.sea(rng, 60, 1000).samples * np.exp(rng.normal(0, 1, 60)).repeat(1000).astype(np.float32)
    found = [
        detector.push(Block(piece, 1000)) for piece in np.split(audio, np.sort(rng.integers(60_000, size=30)))
    ]
    logits = np.concatenate([scores.logits for each in [*found, detector.finish()] for scores in each.scores])
    assert logits.std() > 0
    assert np.array_equal(logits, model.score_audio(audio, 1000).logits)


def test_the_firmware_refuses_it_and_says_why(trained):
    with pytest.raises(SpyhopError, match=r"does not fit the firmware: .*across bands.*Linux node"):
        pack([trained[1]])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('extends = "sperm"\nnetwork.kind = "resnet18"', "needs 19 bands"),
        ('extends = "fin"\nnetwork.kind = "sparrow"', "multiple of the network's stride, 9"),
        ('extends = "fin"\nnetwork.width = 8', "a chain takes layers"),
        ('extends = "antarctic"\nnetwork.dropout = 0.2', "no dropout"),
        (
            'extends = "antarctic"\nmaterial.calls.fin = 2',
            "fin must be both in material.calls and in a class",
        ),
        ('extends = "antarctic"\nclasses.blue_a.band_hz = [300, 400]', "overlap the front end's bands"),
        ('extends = "antarctic"\n[types]', "do not go together"),
    ],
)
def test_a_wrong_design_is_explained(tmp_path, text, said):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(SpyhopError, match=said):
        load_recipe(tmp_path / "bad.toml")


def test_a_comb_has_the_gradients_of_a_plain_convolution():
    torch.manual_seed(0)
    comb, values = Comb(5, 5, (1, 17), groups=5), torch.randn(3, 5, 1, 40, requires_grad=True)
    pull = torch.randn(3, 5, 1, 24)
    own, plain = (
        torch.autograd.grad(forward(comb, values), (values, comb.weight, comb.bias), pull)
        for forward in (Comb.forward, torch.nn.Conv2d.forward)
    )
    torch.testing.assert_close(own, plain)


def test_a_clip_scores_as_if_background_followed_it():
    torch.manual_seed(0)
    network, levels = Network(load_recipe("sperm")).eval(), torch.randint(256, (2, 640, 16))
    longer = torch.cat([levels, torch.full((2, 1280, 16), BACKGROUND)], dim=1)
    assert network.lag > SETTLING
    torch.testing.assert_close(network(levels), network(longer)[:, :10], rtol=0, atol=1e-7)
