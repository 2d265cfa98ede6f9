"""The network's shape, weights and optimiser, as every engine sees them."""
