"""Keeping MLflow and `report.html` up to date with a job's records."""

from ..infra.settings import TrackingSettings
from ..infra.store import Store


class Views:
    def __init__(self, store: Store, settings: TrackingSettings) -> None:
        self.store, self.settings = store, settings

    def __enter__(self) -> "Views":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def refresh(self) -> None:
        pass
