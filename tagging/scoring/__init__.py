"""Accuracy and F1, as conlleval and srl-eval compute them."""
