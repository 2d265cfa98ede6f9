"""Every setting of a job, and how they are decoded."""
