"""A run, from checking its input to sealing its files. Only this package imports Prefect."""
