"""How many variants, for how many rounds, and what may vary."""

from dataclasses import dataclass, field

from ..infra.errors import require

RATES = ("vector_rate", "dense_rate")
SIZES = ("window", "hidden", "dimensions")


@dataclass(frozen=True)
class BreedingSettings:
    variants: int = 4
    """Variants trained side by side in each round."""
    winners: int = 1
    """How many of a round's best become the next round's parents."""
    rounds: int = 10
    """Rounds, each with an equal share of `train.windows`."""
    merge: bool = True
    """Merge the updates of the best variant and its siblings into one more candidate."""
    space: dict[str, tuple[float, float]] = field(default_factory=dict)
    """What varies, each with `[low, high]`. Empty means both rates, the window and the hidden size."""
    watch: tuple[str, ...] = ()
    """Words whose neighbours are recorded after each round. Empty means a few from the dictionary."""

    def __post_init__(self) -> None:
        require(1 <= self.variants <= 1000, "breeding.variants", self.variants, "use 1 to 1000")
        require(
            1 <= self.winners <= self.variants, "breeding.winners", self.winners, "use 1 to breeding.variants"
        )
        require(1 <= self.rounds <= 9999, "breeding.rounds", self.rounds, "use 1 to 9999")
        for name, (low, high) in self.space.items():
            setting = f"breeding.space.{name}"
            require(
                name in RATES + SIZES, setting, [low, high], f"only {', '.join(RATES + SIZES)} can be bred"
            )
            require(0 < low <= high < 1e9, setting, [low, high], "give [low, high], both above 0")
