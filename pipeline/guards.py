"""What a job may not do to its folders. Each check comes before the work that it would waste."""

from contextlib import suppress
from pathlib import Path

from ..data.sources.finding import is_output_folder
from ..infra.errors import InputError, RunFolderError, SettingsError
from ..infra.storage.disk import DiskStore
from ..infra.storage.store import Store
from ..vectors.layout import CARD, CARD_FORMAT, EXPORT, PORTABLE, TEXT, portable_names
from .request import Request
from .run_folder.manifest import Manifest
from .settings.schema import CORPUS_SETTINGS, TRAINING_SETTINGS, first_difference


def refusal(store: Store, reason: str) -> RunFolderError:
    return RunFolderError(
        f"{store.uri} {reason}. Nothing was changed. Use a new folder, or add --force to replace it."
    )


def admit(request: Request) -> Manifest:
    """Return the run's manifest, if the job may go on in that folder."""
    store, manifest = request.store, request.manifest()
    _check_export_names(store)
    _check_outputs_hide_no_input(request)
    if request.force:
        return manifest
    # Until a stage has finished, the input may be mended or added to.
    if request.inputs and manifest.documents and manifest.inputs != request.inputs.inputs_fingerprint:
        sources = ", ".join(manifest.sources[:3])
        raise refusal(store, f"was made from other input ({sources}), or its files have changed")
    if manifest.has_trained(store):
        if request.origin:
            raise refusal(store, "holds a training that did not start from that origin")
        if request.cold and manifest.origin:
            raise refusal(store, "holds a training that did not start cold")
        if difference := other_training(manifest, request):
            raise refusal(store, difference)
    return manifest


def other_training(manifest: Manifest, request: Request) -> str | None:
    """Say how the run's training differs from the one asked for, in its command or its settings."""
    if not (training := manifest.training):
        return "holds no training"
    if request.command not in (None, training["command"]):
        return f"holds the training of `wordbreed {training['command']}`"
    stages = CORPUS_SETTINGS + (TRAINING_SETTINGS if request.command else ())
    difference = first_difference(training["settings"], request.settings.to_record(), stages)
    return difference and f"was trained with {difference}"


def _check_export_names(store: Store) -> None:
    needed = [CARD, TEXT, *(name for tool in PORTABLE for name in portable_names(tool))]
    needed += [
        each.name for each in PORTABLE.values() if each.files and store.is_file(f"{EXPORT}/{each.name}")
    ]
    names = (f"{EXPORT}/{name}" for name in needed)
    if foreign := [name for name in names if store.exists(name) and not store.is_claimed(name)]:
        with suppress(InputError):  # a run may have lost its ledger, or be older than ledgers
            if (
                (card := store.record(f"{EXPORT}/{CARD}", CARD_FORMAT))
                and card["format"] == "run"
                and Manifest.find(store)
            ):
                return
        raise RunFolderError(
            f"{store.locate(foreign[0])} is not this run's, and its export needs that name. Move it, or "
            "use another folder."
        )


def _check_outputs_hide_no_input(request: Request) -> None:
    """A search passes over a run or a publish folder, so the next start would miss the text in there."""
    for option, store in (("--out", request.store), ("--publish", request.target)):
        if not (request.inputs and isinstance(store, DiskStore)) or is_output_folder(store.root):
            continue
        folder = store.root.resolve()
        for source in request.inputs.inputs:
            if not source.root or source.root.resolve() not in folder.parents:
                continue
            as_found = source.root / folder.relative_to(source.root.resolve())
            for entry in source.entries:
                if entry.file.name.startswith(f"{as_found}/"):
                    raise SettingsError(
                        f"{option} {store.uri} lies inside the input {source.name}, and holds "
                        f"{Path(entry.file.name).name}, which is part of that input. Use a folder of its own."
                    )
