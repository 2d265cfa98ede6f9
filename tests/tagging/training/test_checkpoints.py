"""A training that is killed goes on from its last epoch, to the bytes of an undisturbed one."""

import pytest

import wordbreed
from wordbreed.tagging.training.checkpoints import Checkpoint


class Killed(BaseException):
    pass


@pytest.fixture
def kill_after_saving(monkeypatch):
    """Within `with kill_after_saving():` training ends as soon as it has written a checkpoint."""
    save, armed = Checkpoint.save, []

    def save_and_die(*arguments):
        save(*arguments)
        if armed:
            raise armed.pop()

    monkeypatch.setattr(Checkpoint, "save", save_and_die)
    return lambda: armed.append(Killed) or pytest.raises(Killed)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("files", "changes", "epochs"),
    [
        ({"pos": "test", "ner": "test"}, {"epochs": 2, "ensemble": 2}, 4),
        ({"srl": "roles-test"}, {"epochs": 2, "role_hidden": 8}, 3),  # the last is the predicate finder's
        ({"pos": "test"}, {"epochs": 2, "optimiser": "sgd"}, 2),
    ],
)
def test_a_kill_after_each_epoch_changes_no_byte(
    files, changes, epochs, toy_files, toy_vectors, tiny, tmp_path, kill_after_saving, capsys
):
    def train(out):
        given = {task: toy_files / name for task, name in files.items()}
        wordbreed.train_tagger(given, tmp_path / out, tiny | {"recurrent": 4} | changes, vectors=toy_vectors)

    for _ in range(epochs):
        with kill_after_saving():
            train("killed")
    train("killed")
    assert capsys.readouterr().err.count("Epoch") == epochs
    train("whole")
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")
    assert not (tmp_path / "killed" / "tagger-checkpoints").exists()


@pytest.mark.parametrize("change", ["settings", "tags", "vectors", "damage"])
def test_only_a_sound_checkpoint_of_the_same_work_is_resumed(
    change, toy_files, toy_vectors, tiny, tmp_path, kill_after_saving, capsys
):
    file, settings, vectors = tmp_path / "train", tiny | {"epochs": 1, "recurrent": 0}, toy_vectors
    file.write_text(text := (toy_files / "test").read_text())
    with kill_after_saving():
        wordbreed.train_tagger({"pos": file}, tmp_path / "model", settings, vectors=vectors)
    [checkpoint] = (tmp_path / "model" / "tagger-checkpoints").iterdir()
    (checkpoint.parent / "notes.txt").write_text("mine")
    if change == "settings":
        settings["dropout"] = 0.1
    elif change == "tags":
        file.write_text(" JJ ".join(text.rsplit(" NN ", 1)))
    elif change == "vectors":
        vectors = wordbreed.Vectors(vectors.words, -vectors.table, vectors.normaliser)
    else:
        checkpoint.write_bytes(checkpoint.read_bytes()[:-4] + b"rot!")
    wordbreed.train_tagger({"pos": file}, tmp_path / "model", settings, vectors=vectors)
    assert "Resuming" not in capsys.readouterr().err
    assert not checkpoint.exists() and (checkpoint.parent / "notes.txt").exists()
