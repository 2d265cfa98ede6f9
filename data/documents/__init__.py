"""The first stage: from input files to stored documents."""
