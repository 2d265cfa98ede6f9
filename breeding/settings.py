"""How many variants, for how many rounds, and what may vary."""

from dataclasses import dataclass, field

from ..infra.errors import require

RATES = ("vector_rate", "dense_rate")
DECAYS = ("ngram_decay", "vector_decay")
SIZES = ("window", "hidden", "dimensions")
GENES = RATES + DECAYS + SIZES


@dataclass(frozen=True)
class BreedingSettings:
    variants: int = 4
    """Variants trained side by side in each round."""
    winners: int = 1
    """How many of a round's best become the next round's parents."""
    rounds: int = 0
    """Rounds, each with an equal share of `train.windows`. 0 follows the curriculum, with short searches."""
    space: dict[str, tuple[float, float]] = field(default_factory=dict)
    """What varies, each with `[low, high]`. Empty means all but the dimensions."""
    watch: tuple[str, ...] = ()
    """Words whose neighbours are recorded after each round. Empty means a few from the dictionary."""

    def __post_init__(self) -> None:
        require(1 <= self.variants <= 1000, "breeding.variants", self.variants, "use 1 to 1000")
        require(
            1 <= self.winners <= self.variants, "breeding.winners", self.winners, "use 1 to breeding.variants"
        )
        require(0 <= self.rounds <= 9999, "breeding.rounds", self.rounds, "use 0 to 9999")
        for name, (low, high) in self.space.items():
            setting = f"breeding.space.{name}"
            require(name in GENES, setting, [low, high], f"only {', '.join(GENES)} can be bred")
            valid = (low > 0 or (low == 0 and name in DECAYS)) and low <= high < 1e9
            require(valid, setting, [low, high], "give [low, high], both above 0")
