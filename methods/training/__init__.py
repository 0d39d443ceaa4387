"""targbench."""
