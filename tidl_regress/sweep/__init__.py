"""A pinned set of generated models, to catch what no case watches."""
