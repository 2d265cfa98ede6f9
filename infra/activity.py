"""What this process is doing at the moment. Stages, progress bars and the runner say so; views read it."""

import time
from dataclasses import dataclass, field


@dataclass
class Activity:
    stage: str = ""
    step: str = ""
    """The title of the progress bar, which `fraction` and `seconds_left` are about."""
    fraction: float | None = None
    seconds_left: float | None = None
    hardware: str = ""
    placement: str = ""
    units: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The fraction done and the latest training loss of each unit that has reported one."""
    waiting: str = ""
    """What holds the work up, if anything is known to."""
    advanced: float = field(default_factory=time.time)
    """When the work last moved on."""

    def enter(self, stage: str) -> None:
        self.stage, self.placement, self.units = stage, "", {}
        self.advance("", None, None)

    def advance(self, step: str, fraction: float | None, seconds_left: float | None) -> None:
        self.step, self.fraction, self.seconds_left = step, fraction, seconds_left
        self.waiting, self.advanced = "", time.time()


current = Activity()
