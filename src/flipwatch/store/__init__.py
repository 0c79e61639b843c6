"""The Parquet store under data/."""
