"""The self-check of a case."""
