import json
import os

import pytest

from benchmarks.store import BUCKET, environment_for, running_store, weed_program
from tests.storage.objects.proxy import Proxy


class Prefix:
    """A test's own part of the bucket, which its shell knows as $S."""

    def __init__(self, store):
        self.client, self.proxy = store.client, Proxy(store.port)
        self.key = f"{os.urandom(4).hex()}/"
        self.url = f"s3://{BUCKET}/{self.key[:-1]}"
        self.environment = environment_for(self.proxy.server_port) | {"S": self.url}

    def put(self, name, content):
        self.client.put_object(Bucket=BUCKET, Key=self.key + name, Body=content)

    def get(self, name):
        return self.client.get_object(Bucket=BUCKET, Key=self.key + name)["Body"].read()

    def delete(self, name):
        self.client.delete_object(Bucket=BUCKET, Key=self.key + name)

    def names(self, folder=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=BUCKET, Prefix=self.key + folder
        )
        return sorted(
            each["Key"].removeprefix(self.key + folder) for each in pages.search("Contents") if each
        )

    def contents(self, folder=""):
        return {name: self.get(folder + name) for name in self.names(folder)}

    def uploads(self):
        return self.client.list_multipart_uploads(Bucket=BUCKET, Prefix=self.key).get("Uploads", [])

    def counters(self, folder):
        return json.loads(self.get(f"{folder}/_job.json"))["counters"]["Object Store"]

    def leftovers(self):
        return [*self.uploads(), *(name for name in self.names() if "mrsort-" in name)]

    def remove_leftovers(self):
        for each in self.leftovers():
            if isinstance(each, str):
                self.delete(each)
            else:
                self.client.abort_multipart_upload(
                    Bucket=BUCKET, Key=each["Key"], UploadId=each["UploadId"]
                )


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    if not weed_program():
        pytest.skip("`make seaweedfs` installs the store")
    with running_store(tmp_path_factory.mktemp("store")) as running:
        yield running


@pytest.fixture
def s3(store, sh, monkeypatch):
    """No test may leave a temporary object or an open upload behind."""
    prefix = Prefix(store)
    sh.environment |= prefix.environment
    for name, value in prefix.environment.items():
        monkeypatch.setenv(name, value)
    yield prefix
    prefix.proxy.shutdown()
    prefix.proxy.server_close()
    assert prefix.leftovers() == []
