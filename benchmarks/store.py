"""An S3 store as a real process: SeaweedFS, with every port on 127.0.0.1 and keys of its own."""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

HOST, BUCKET = "127.0.0.1", "data"
INSTALLED = Path(__file__).parent.parent / "build" / "seaweedfs" / "bin"
KEY, READER_KEY, SECRET = "writer-key", "reader-key", "a-secret-for-tests"
SERVERS = ("master", "volume", "filer", "s3")


def weed_program() -> str | None:
    """The server that `make seaweedfs` installs, or else one on PATH."""
    return shutil.which("weed", path=f"{INSTALLED}{os.pathsep}{os.environ['PATH']}")


def environment_for(port: int) -> dict[str, str]:
    """With these, nothing asks AWS or the metadata address, or reads the user's own keys."""
    return {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://{HOST}:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": HOST,
    }


class RunningStore(NamedTuple):
    port: int
    client: Any  # botocore's, so that it shares nothing with mrsort

    @property
    def environment(self) -> dict[str, str]:
        return environment_for(self.port)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def _write_keys(path: Path) -> None:
    allowed = {KEY: ["Admin", "Read", "Write", "List"], READER_KEY: ["Read", "List"]}
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in allowed.items()
    ]
    path.write_text(json.dumps({"identities": identities}))


def _client(port: int) -> Any:
    import botocore.config
    import botocore.session

    return botocore.session.Session().create_client(
        "s3",
        region_name="us-east-1",
        endpoint_url=f"http://{HOST}:{port}",
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=botocore.config.Config(retries={"total_max_attempts": 1}, proxies={}),
    )


def _await_bucket(client: Any, server: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline and server.poll() is None:
        with suppress(Exception):
            client.create_bucket(Bucket=BUCKET)
        with suppress(Exception):
            client.put_object(Bucket=BUCKET, Key="ready", Body=b"1")
            client.delete_object(Bucket=BUCKET, Key="ready")
            return
        time.sleep(0.1)
    raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-4000:]}")


@contextmanager
def running_store(folder: Path) -> Iterator[RunningStore]:
    """Runs a store with one empty bucket, and removes its data at the end."""
    (data := folder / "data").mkdir(parents=True)
    _write_keys(keys := folder / "keys.json")
    names = [f"-{server}.port{kind}" for server in SERVERS for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        weed_program() or "weed",
        *("-logtostderr", "server", f"-dir={data}", f"-ip={HOST}", f"-ip.bind={HOST}"),
        *("-master.telemetry=false", "-s3", f"-s3.config={keys}", "-s3.port.iceberg=0"),
        *("-master.raftHashicorp", "-master.electionTimeout=1s", "-volume.max=64"),
        *("-volume.minFreeSpace=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"{name}={port}" for name, port in ports.items()),
    ]
    with (log := folder / "weed.log").open("wb") as said:
        server = subprocess.Popen(command, cwd=folder, env={}, stdout=said, stderr=said)
    try:
        _await_bucket(client := _client(ports["-s3.port"]), server, log)
        yield RunningStore(ports["-s3.port"], client)
    finally:
        server.kill()
        server.wait()
        shutil.rmtree(data)
        for server_name in SERVERS:  # it has no option for where these go
            port = ports[f"-{server_name}.port.grpc"]
            Path(f"/tmp/seaweedfs-{server_name}-grpc-{port}.sock").unlink(missing_ok=True)
