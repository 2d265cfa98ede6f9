"""From words to a network's inputs."""
