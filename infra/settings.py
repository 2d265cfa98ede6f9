"""Where work runs and where it is tracked. None of this changes a result."""

from dataclasses import dataclass

from .errors import require


@dataclass(frozen=True)
class ClusterSettings:
    retries: int = 3
    """How often a unit is tried again after its worker or node is lost, or it hangs."""
    hang_seconds: float = 1800
    """A running unit that reports nothing for this long counts as hung. Reading a large file gets longer."""
    node_seconds: float = 900
    """How long work waits for a cluster to add or replace a node that can run it."""
    outage_seconds: float = 900
    """How long a job waits for S3 or a download's server while it fails or throttles."""
    checkpoint_seconds: float = 120
    """Time between checkpoints inside a round: the most training that a kill can cost."""
    lease_seconds: float = 30
    """How long a dead job's lease on an S3 folder lasts."""

    def __post_init__(self) -> None:
        require(self.retries >= 0, "cluster.retries", self.retries, "use 0 or more")
        for name in ("hang_seconds", "node_seconds", "outage_seconds", "checkpoint_seconds", "lease_seconds"):
            require(getattr(self, name) > 0, f"cluster.{name}", getattr(self, name), "use more than 0")


@dataclass(frozen=True)
class TrackingSettings:
    enabled: bool = True
    """Whether to keep MLflow up to date."""
    uri: str = ""
    """Your MLflow server. Empty means `MLFLOW_TRACKING_URI` if that is set, or else `RUN/mlflow.db`."""
    experiment: str = "wordbreed"
    """The MLflow experiment that holds the job's runs."""
    model: str = ""
    """The published versions' name in MLflow's model registry. Empty means one made from `--publish`."""

    def __post_init__(self) -> None:
        require(not set(self.model) & set("'/:"), "tracking.model", self.model, "leave out ', / and :")
