"""Sets a backend up, and runs toys and users' models on it."""
