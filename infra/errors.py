"""The errors that a user sees: one paragraph naming the cause and a remedy, and an exit code."""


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
    """The new vectors were trained but not published."""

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
