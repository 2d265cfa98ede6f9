import logging
import os
import random
import uuid
from pathlib import Path

import pytest


def pytest_collection_modifyitems(items):
    """The slowest file goes first, so that no core is left idle at the end."""
    items.sort(key=lambda item: item.path.name != "test_on_ray.py")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the repository does not hold."""
    folder = Path(os.environ.get("WORDBREED_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}; set WORDBREED_DATA")
    return folder


@pytest.fixture(scope="session")
def s3_endpoint():
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def s3_bucket(s3_endpoint, monkeypatch, tmp_path):
    """The `s3://` URI of a new bucket on a loopback server, with the environment set to reach it."""
    import boto3

    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_ENDPOINT_URL": s3_endpoint,
        "WORDBREED_CACHE": str(tmp_path / "node-cache"),
    }.items():
        monkeypatch.setenv(name, value)
    bucket = f"bucket-{uuid.uuid4().hex[:8]}"
    boto3.Session().client("s3").create_bucket(Bucket=bucket)
    return f"s3://{bucket}"


def write_text(path, documents=200, seed=0, extra=()):
    """A toy language in which words of a class share their contexts. A document a line."""
    classes = {
        "L": "france spain italy peru chile kenya ghana nepal",
        "N": "otter heron badger weasel falcon lizard beaver rabbit",
        "V": "chased watched followed carried greeted startled",
        "A": "quick brown sleepy hungry clever gentle",
        "D": "monday tuesday friday sunday",
    }
    words = {mark: text.split() for mark, text in classes.items()}
    words["N"] += extra
    forms = ["The A N V the N .", "A N V a N in L on D .", "We flew from L to L .", "On D the N was A ."]
    chance = random.Random(seed)

    def sentence():
        text = " ".join(
            chance.choice(words[each]) if each in words else each for each in chance.choice(forms).split()
        )
        return text[0].upper() + text[1:]

    path.write_text("".join(" ".join(sentence() for _ in range(8)) + "\n" for _ in range(documents)))
    return path


@pytest.fixture(scope="session")
def toy_writer():
    return write_text


@pytest.fixture(scope="session")
def toy_text(tmp_path_factory):
    return write_text(tmp_path_factory.mktemp("text") / "toy.txt")


@pytest.fixture(scope="session")
def toy_settings():
    """Enough to learn the toy language in a moment, with no Ray and no MLflow."""
    return {
        "workers": 1,
        "tracking.enabled": False,
        "dictionary.sizes": [20, 100],
        "dictionary.held_out": 0.1,
        "model.window": 5,
        "model.dimensions": 8,
        "model.hidden": 16,
        "train.windows": 60_000,
        "train.batch": 128,
        "train.subsample": 0.01,
        "breeding.rounds": 3,
        "breeding.variants": 3,
    }


@pytest.fixture(scope="session")
def toy_corpus(toy_text, tmp_path_factory):
    from wordbreed.data.corpus.prepared import Corpus
    from wordbreed.data.corpus.stage import make_corpus
    from wordbreed.data.documents.read_plan import plan_documents
    from wordbreed.data.documents.stage import make_documents
    from wordbreed.data.settings import DictionarySettings, ExtractSettings
    from wordbreed.data.text.settings import TextSettings
    from wordbreed.infra.running.runner import Runner
    from wordbreed.infra.storage.opening import open_store

    runner = Runner(open_store(tmp_path_factory.mktemp("corpus")))
    documents = make_documents(plan_documents([str(toy_text)], ExtractSettings()), runner)
    dictionary = DictionarySettings(sizes=(20, 100), held_out=0.1)
    return Corpus(runner.store, make_corpus(documents, TextSettings(), dictionary, runner))
