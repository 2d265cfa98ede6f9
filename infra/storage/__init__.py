"""Folders on a disk or S3: safe writes, the ledger, locks, and the files that users name."""
