"""Tree ensembles that several methods use. Nothing here imports torch."""
