"""The errors that a user sees: one paragraph naming the cause and a remedy, and an exit code."""

import re


class WordbreedError(Exception):
    """The job failed while it ran."""

    exit_code = 1


class SettingsError(WordbreedError):
    """A setting or argument is wrong, or asks for something that this machine or cluster lacks."""

    exit_code = 2


class InputError(WordbreedError):
    """A file is missing, empty, malformed or too large."""

    exit_code = 3


class RunFolderError(WordbreedError):
    """The run folder holds other work, is damaged, or comes from a later release."""

    exit_code = 4


class BusyError(WordbreedError):
    """Another job holds the run folder."""

    exit_code = 5


class GateError(WordbreedError):
    """The gate kept the new vectors from being published."""

    exit_code = 6


class Stopped(WordbreedError):
    """A signal or the time limit ended the job; the same command resumes it."""

    exit_code = 75


class Unavailable(Stopped):
    """Something that the job needs has been away for too long; the same command resumes it."""


def require(holds: bool, setting: str, value: object, remedy: str) -> None:
    """Reject a setting's value unless `holds`."""
    if not holds:
        raise SettingsError(f"{setting} = {value!r} is not allowed: {remedy}.")


def require_ranges(settings: object, prefix: str, *ranges: tuple[str, float, float]) -> None:
    """Reject any of the named settings that is outside its least and most."""
    for name, least, most in ranges:
        value = getattr(settings, name)
        require(least <= value <= most, prefix + name, value, f"use {least} to {most}")


# How libraries say that they got no memory, when they do not raise MemoryError.
NO_MEMORY = re.compile(
    r"(failed to map segment|cannot allocate|can't allocate|can't start new thread|bad_alloc|out of memory"
    r"|failed to launch worker thread|malloc of size)",
    re.IGNORECASE,
)
EXTRAS = {"matplotlib": "plot", **dict.fromkeys(("pycrfsuite", "scipy", "sklearn", "ufal"), "arabic")}
"""The modules that a plain install may lack, and the extra that brings each."""


def as_short_error(error: BaseException) -> WordbreedError | None:
    """The error to show for an exception, or None for a fault of our own, which deserves its traceback."""
    if isinstance(error, WordbreedError):
        return error
    if isinstance(error, ModuleNotFoundError) and (module := str(error.name).partition(".")[0]) in EXTRAS:
        return SettingsError(
            f"This needs the module {module}, which comes with Wordbreed's extra `{EXTRAS[module]}`. "
            f'Install it in a clone of Wordbreed: pip install ".[{EXTRAS[module]}]"'
        )
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, MemoryError) or NO_MEMORY.search(str(cause)):
            detail = " ".join(str(cause).split())[:200] or "an allocation failed"
            return WordbreedError(
                f"Out of memory ({detail}). Allow more, or lower workers or the model's sizes."
            )
        cause = cause.__cause__ or cause.__context__
    return WordbreedError(str(error)) if isinstance(error, OSError) else None
