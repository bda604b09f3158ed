"""Every store keeps the same contract, so whatever works on one works on the others."""

import gzip
import io
import zipfile

import pytest

import mrsort
from mrsort.job_record import load_job_record
from mrsort.storage.memory import MemoryStore
from mrsort.storage.paths import STORES, store_of
from tests.support import numbered_rows

GIVEN, SORTED = (each.encode() for each in numbered_rows(3000))


@pytest.fixture(params=["folder", "memory"])
def root(request, tmp_path, monkeypatch):
    monkeypatch.setitem(STORES, "memory", MemoryStore())
    return f"{tmp_path}/" if request.param == "folder" else "memory://bucket/"


def put(path, data):
    writer = store_of(path).create(path)
    writer.write(data)
    writer.finish()
    return path


def get(path):
    with store_of(path).open(path) as file:
        return file.read(0, file.size())


def test_a_file_appears_when_it_is_finished_or_never(root):
    store = store_of(root)
    kept, dropped = store.create(f"{root}kept"), store.create(f"{root}dropped")
    for writer in (kept, dropped):
        writer.write(b"01234")
        writer.release_descriptor()
        writer.write(b"56789")
    assert store.stamp(f"{root}kept") is None
    kept.finish()
    kept.abandon()
    dropped.abandon()
    assert store.list(root) == ["kept"]
    with store.open(f"{root}kept") as file:
        assert (file.size(), file.read(3, 4), file.read(8, 9)) == (10, b"3456", b"89")
        with pytest.raises(EOFError):
            list(file.chunks(0, 11, 4))


def test_a_stamp_changes_with_its_file(root):
    store, path = store_of(root), put(f"{root}f", b"one")
    stamp = store.stamp(path)
    assert (stamp.kind, stamp.size, store.stamp(root).kind) == ("file", 3, "folder")
    assert stamp.matches(store.stamp(path)) and store.list(path) is None
    put(path, b"two")
    assert not stamp.matches(store.stamp(path))
    store.remove(path)
    store.remove(path)
    assert not stamp.matches(store.stamp(path))
    with pytest.raises(FileNotFoundError):
        store.open(path)


@pytest.mark.parametrize("commits", [False, True])
def test_a_draft_replaces_the_old_output_only_at_its_commit(root, commits):
    store, path = store_of(root), put(f"{root}out", b"old")
    draft = store.draft(path, is_folder=False)
    draft.begin()
    staged = draft.staging.create("staged")
    staged.write(b"ne")
    staged.finish()
    draft.adopt("staged", "")
    draft.append("", [b"w"])
    draft.prepare(fsync=False)
    assert draft.replaces.size == 3 and get(path) == b"old"
    if commits:
        draft.commit(fsync=False)
    draft.close()
    assert (get(path), store.list(root)) == (b"new" if commits else b"old", ["out"])


def zipped(data):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("in.csv", data)
    return content.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zipped])
def test_a_sort_reads_and_writes_any_store(root, pack):
    mrsort.sort(put(f"{root}in", pack(GIVEN)), f"{root}out", "k", split_size="4K", workers=1)
    assert get(f"{root}out") == SORTED


def test_a_directory_in_any_store_is_replaced_searched_and_read_again(root):
    given, out = put(f"{root}in", GIVEN), f"{root}out"
    mrsort.sort(given, out, "n", reducers=3, workers=1)
    with pytest.raises(mrsort.Error, match="already exists"):
        mrsort.sort(given, out, "k", reducers=2, workers=1)
    mrsort.sort(given, out, "k", reducers=2, workers=1, overwrite=True)
    assert sorted(store_of(out).list(out)) == load_job_record(out)["files"]
    assert b"".join(mrsort.lookup(out, 0)) == b"0,0\n0,1000\n0,2000\n"
    mrsort.sort(out, f"{root}again", "k", merge=True, workers=1)
    assert get(f"{root}again") == SORTED
