"""Parquet, through pyarrow.

Nothing here calls `pa.array` or `pa.scalar`, which take half a second to import pandas.
"""
