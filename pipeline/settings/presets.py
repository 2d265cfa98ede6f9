"""Named sets of settings."""

PRESETS: dict[str, dict[str, object]] = {
    # Collobert et al. (2011), section 4.
    "paper": {
        "model.window": 11,
        "model.dimensions": 50,
        "model.hidden": 100,
        "train.negatives": 1,
        "train.group": 1,
        "train.batch": 32,
        "train.noise_power": 0.0,
        "train.subsample": 0.0,
        "train.optimiser": "sgd",
        "train.schedule": "constant",
        "train.vector_rate": 0.01,
        "train.dense_rate": 0.01,
        "train.vector_decay": 0.0,
        "train.first_scale": 1.0,
        "train.ngrams": False,
        "dictionary.sizes": [5_000, 10_000, 30_000, 50_000, 100_000],
    },
    # A batch that fills a GPU even on a short run. With fewer steps, the dense weights take longer ones.
    "gpu": {"train.batch": 16_384, "train.dense_rate": 0.012},
}
