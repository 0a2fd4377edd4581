import numpy as np
import pytest
import torch

from spyhop import Block, Detector, SpyhopError, layers
from spyhop.frontend import BACKGROUND
from spyhop_firmware.image import pack
from spyhop_simulator.sounds import noise
from spyhop_training.export import export
from spyhop_training.network import SETTLING, Network
from spyhop_training.quantise import quantise
from spyhop_training.recipe import load_recipe
from spyhop_training.rhythm import Rhythm
from tests.graphs import in_onnx
from tests.training.fitted import departures, start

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
    whole, restored, beyond_rounding = departures(*trained, 8)
    assert max(restored, beyond_rounding) < 0.03
    assert (
        whole < 0.3
    )  # so brief a run leaves channels nearly constant, and their rounding does not average out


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


def with_rhythm(width=16, lags=(4, 8), window=4):
    rhythm = f"{{ width = 8, pool = 8, rhythm = {{ lags = {list(lags)}, window = {window} }} }}"
    return f'extends = "sperm"\nnetwork.layers = [{{ width = {width} }}, {rhythm}]'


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
        (with_rhythm() + '\nnetwork.activation = "leaky"', "must follow a layer that ends in a ReLU"),
        (with_rhythm(width=18), "must be a multiple of 4"),
        (with_rhythm(width=12), "that many for each group"),
        (with_rhythm(lags=[8, 4]), "lags must rise"),
        (with_rhythm(lags=[4, 6]), "a multiple of its pool"),
        (with_rhythm(window=100), "that times its window 768"),
    ],
)
def test_a_wrong_design_is_explained(tmp_path, text, said):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(SpyhopError, match=said):
        load_recipe(tmp_path / "bad.toml")


@pytest.mark.parametrize("layer", [layers.Rhythm(2, (2, 5, 12), 5, 8), layers.Rhythm(1, (3, 7), 1, 1)])
def test_a_rhythm_in_training_differs_from_the_files_by_rounding_alone(layer):
    values = (255 * np.random.default_rng(0).random((20 * layer.stride + layer.span, 12)) ** 9).astype(
        np.uint8
    )
    values[: layer.span] = 9  # the settled past, which training gives as one stride
    heard = torch.from_numpy(values[layer.span - layer.stride :].T / layers.RHYTHM_UNIT)[None, :, None]
    trained = Rhythm(layer)(heard)[0, :, 0].T.numpy() * layers.RHYTHM_UNIT
    stored = in_onnx(layer, values)
    np.testing.assert_allclose(stored, trained, rtol=0.003, atol=0.6)
    assert abs((stored - trained).mean()) < 0.1  # an error that leans one way would shift every score


def test_a_clip_scores_as_if_background_followed_it():
    torch.manual_seed(0)
    network, levels = Network(load_recipe("sperm")).eval(), torch.randint(256, (2, 640, 16))
    longer = torch.cat([levels, torch.full((2, 1280, 16), BACKGROUND)], dim=1)
    assert network.lag > SETTLING
    torch.testing.assert_close(network(levels), network(longer)[:, :10], rtol=0, atol=1e-7)
