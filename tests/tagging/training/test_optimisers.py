import pytest
import torch

from wordbreed.data.text.normaliser import Normaliser
from wordbreed.tagging.features.batch import SentenceBatch
from wordbreed.tagging.features.encoder import Encoder
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.settings import preset
from wordbreed.tagging.training.examples import Examples
from wordbreed.tagging.training.muon import ITERATIONS, MOMENTUM, Muon
from wordbreed.tagging.training.network import TaggingNetwork
from wordbreed.tagging.training.optimisers import Optimiser


def test_the_papers_sgd_divides_a_constant_rate_by_fan_in(toy_files):
    settings, batch = preset("paper", ["pos"]), SentenceBatch(read_sentences(toy_files / "test", "pos"))
    encoder = Encoder(Normaliser(), None, ["word", "caps"], {}, None, [])
    encoder.fit(batch)
    network = TaggingNetwork(encoder, settings, [Examples("pos", batch, encoder, settings)])
    fan_ins = {network.words.look_up.tuning: 1, network.words.window.weight: 5 * 55}
    fan_ins |= dict.fromkeys(network.heads[0].output.parameters(), 300)
    before = [weight.detach().clone() for weight in fan_ins]
    Optimiser(network, settings).step(sum(weight.sum() for weight in fan_ins) / settings.batch, done=0.99)
    for old, (new, fan_in) in zip(before, fan_ins.items(), strict=True):
        assert float(torch.mean(old - new.detach())) == pytest.approx(0.01 / fan_in, rel=1e-3)


@pytest.mark.parametrize("shape", [(24, 60), (60, 24)])
def test_muon_agrees_with_torchs(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    reference = torch.optim.Muon(
        [theirs], 0.01, 0.15, MOMENTUM, ns_steps=ITERATIONS, adjust_lr_fn="match_rms_adamw"
    )
    muon = Muon([ours], 0.01, 0.15)
    for _ in range(5):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.clone()
        muon.step()
        reference.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()  # theirs rounds to bfloat16
