"""`wordbreed settings`."""


def settings() -> None:
    """List every setting, with its default and its meaning."""
    from ..settings_table import settings_table

    print(settings_table())
