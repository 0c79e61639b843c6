"""Running a transformers model in this process. Only its provider imports this, and so torch."""
