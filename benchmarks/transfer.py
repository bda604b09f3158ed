"""Copies a file to S3 or from it, by s3fs's parallel requests.

python -m benchmarks.transfer FROM TO
"""

import sys

import s3fs

source, target = sys.argv[1:]
files = s3fs.S3FileSystem()
(files.get_file if source.startswith("s3://") else files.put_file)(source, target)
