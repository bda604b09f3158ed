"""Object stores: S3, and whatever else fsspec reaches. This package is loaded on use.

`store.py` puts a `Client` behind the storage boundary. There are two: `s3.py` and `filesystem.py`.
"""
