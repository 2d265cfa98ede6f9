"""Word vectors from a ranking-loss window network, with hyperparameters bred on Ray."""
