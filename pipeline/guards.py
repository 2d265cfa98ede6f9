"""What a job may not replace without `--force`. Each check comes before the work that it would waste."""

from ..infra.errors import RunFolderError
from ..infra.records import Record
from ..infra.store import Store
from .manifest import Manifest

CORPUS_SETTINGS = ("extract.", "text.", "dictionary.")
TRAINING_SETTINGS = ("seed", "model.", "train.", "breeding.")
WITHOUT_EFFECT = ("train.device", "train.engine", "breeding.watch")


def refusal(store: Store, reason: str) -> RunFolderError:
    return RunFolderError(
        f"{store.uri} {reason}. Nothing was changed. Use a new folder, or add --force to replace it."
    )


def check_inputs(store: Store, manifest: Manifest, inputs: str) -> None:
    # Until a stage has finished, the input may be mended or added to.
    if manifest.documents and manifest.inputs != inputs:
        raise refusal(
            store, f"was made from other input ({', '.join(manifest.sources[:3])}), or its files have changed"
        )


def check_settings(store: Store, manifest: Manifest, settings: Record, command: str | None) -> None:
    """`command` is `train` or `breed`, or None for a job that only prepares."""
    if not (manifest.training and manifest.has_trained(store)):
        return
    earlier = manifest.training
    if command and command != earlier["command"]:
        raise refusal(store, f"holds the training of `wordbreed {earlier['command']}`")
    deciding = CORPUS_SETTINGS + (TRAINING_SETTINGS if command else ())
    for key, value in earlier["settings"].items():
        if key.startswith(deciding) and key not in WITHOUT_EFFECT and settings.get(key) != value:
            raise refusal(store, f"was trained with {key} = {value!r}, not {settings.get(key)!r}")
