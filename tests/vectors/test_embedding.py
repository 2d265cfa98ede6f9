import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import wordbreed

TEXTS = ["Paris stalked the zebra.", ["1999", "Stalked"], ""]


def test_it_gives_what_embed_gives(run, pieces_run):
    for vectors in map(wordbreed.load, (run.location, pieces_run.location)):
        layer = wordbreed.WordEmbedding(vectors)
        for ours, expected in zip(layer(TEXTS), vectors.embed(TEXTS), strict=True):
            assert np.array_equal(ours, expected)
        assert layer([])[0].shape == (0, 0, 6) and not layer.weight.requires_grad


@pytest.mark.parametrize(("save", "load"), [(torch.save, torch.load), (save_file, load_file)])
def test_a_saved_model_serves_its_own_words_whatever_it_is_loaded_into(run, tmp_path, save, load):
    vectors = wordbreed.load(run.location)
    model = torch.nn.ModuleDict({"words": wordbreed.WordEmbedding(vectors, freeze=False)})
    model["words"](["Paris stalked"])[0].sum().backward()
    torch.optim.SGD(model.parameters(), 1).step()
    save(model.state_dict(), tmp_path / "model")

    next_month = wordbreed.Vectors(["stalked", "zebra", "Paris"], np.eye(3, 6))
    serving = torch.nn.ModuleDict({"words": wordbreed.WordEmbedding(next_month)})
    serving.load_state_dict(load(tmp_path / "model"))
    words = ["unwalked", "stalked", "the", "PARIS"]
    expected = vectors.vectors(words) - [[0], [0], [0], [1]]
    np.testing.assert_allclose(serving["words"]([words])[0][0], expected, atol=1e-6)
    assert np.array_equal(vectors["paris"], run.row("paris"))
