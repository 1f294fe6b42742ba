import uuid

import fsspec
import pytest
import vshvm
from moto.server import ThreadedMotoServer
from vshvm.fsspec import BLOCK_BYTES, FsspecBackend


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


class Store:
    def __init__(self, url, **options):
        self.url, self.options = url, options
        self.fs, self.root = fsspec.url_to_fs(url, use_listings_cache=False, **options)
        self.fs.makedirs(self.root.rpartition("/")[0], exist_ok=True)
        self.fs.pipe({f"{self.root}/a.txt": b"b\na\n", f"{self.root}/deep/er/c": b"c\n", f"{self.root}-other": b"x"})

    def mounted(self, mode):
        backend = FsspecBackend(self.url, **self.options)
        return vshvm.Sandbox(mounts=[vshvm.Mount(backend, "/data", mode)], cwd="/data")

    def contents(self):
        return {path.removeprefix(f"{self.root}/"): self.fs.cat_file(path) for path in self.fs.find(self.root)}


@pytest.fixture(params=["s3", "memory", "file"])
def store(request, endpoint, tmp_path):
    if request.param == "s3":
        return Store(f"s3://{uuid.uuid4()}/prefix", endpoint_url=endpoint)
    return Store(f"{request.param}://{tmp_path}/prefix", **({"auto_mkdir": True} if request.param == "file" else {}))


def output_of(sandbox, script):
    result = sandbox.exec(f"set -e; {script}")
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


def test_reading(store):
    sandbox = store.mounted("ro")
    assert output_of(sandbox, "find . | sort; sort a.txt; stat -c %s deep/er/c") == (
        ".\n./a.txt\n./deep\n./deep/er\n./deep/er/c\na\nb\n2\n"
    )
    assert "No such file" in sandbox.exec("cat missing").stderr
    assert "Read-only" in sandbox.exec("touch new").stderr


def test_a_file_of_several_blocks_and_an_empty_one(store):
    content = bytes(range(251)) * (BLOCK_BYTES // 100)
    store.fs.pipe({f"{store.root}/large": content, f"{store.root}/empty": b""})
    assert store.mounted("ro").exec("cat empty large").stdout_bytes == content


def test_each_call_sees_what_others_have_stored(store):
    sandbox = store.mounted("ro")
    assert output_of(sandbox, "ls; cat a.txt") == "a.txt\ndeep\nb\na\n"
    store.fs.pipe({f"{store.root}/a.txt": b"changed\n", f"{store.root}/new": b""})
    assert output_of(sandbox, "ls; cat a.txt") == "a.txt\ndeep\nnew\nchanged\n"


def test_an_overlay_and_a_fork_change_nothing(store):
    before = store.contents()
    for sandbox in (store.mounted("overlay"), store.mounted("rw").fork()):
        assert output_of(sandbox, "echo c >>a.txt; rm -r deep; cat *") == "b\na\nc\n"
    assert store.contents() == before


def test_writing(store):
    sandbox = store.mounted("rw")
    output_of(
        sandbox,
        """echo c >>a.txt; sed -i s/b/z/ a.txt; mkdir -p x/y; seq 3 >x/y/n; cp -p a.txt 'a*'; touch gone; rm gone
        printf Q | dd of=x/y/n bs=1 seek=2 conv=notrunc status=none; mv x moved; mv 'a*' '[b]'; rm deep/er/c""",
    )
    assert store.contents() == {"a.txt": b"z\na\nc\n", "[b]": b"z\na\nc\n", "moved/y/n": b"1\nQ\n3\n"}
    assert "not empty" in sandbox.exec("rmdir moved").stderr
    assert output_of(sandbox, "ls deep; rm -r deep moved; ls") == "er\n[b]\na.txt\n"
    sandbox.files.write("run", "echo ran\n", 0o755)
    assert (store.contents()["run"], output_of(sandbox, "./run")) == (b"echo ran\n", "ran\n")


def test_what_a_store_cannot_take_fails(store):
    sandbox = store.mounted("rw")
    assert "not supported" in sandbox.exec("ln -s a.txt link").stderr
    assert sandbox.exec("truncate -s 1T a.txt").limit == "file_bytes"
    assert store.contents()["a.txt"] == b"b\na\n"
    with pytest.raises(NotADirectoryError):
        FsspecBackend(f"{store.url}/missing", **store.options)


def test_an_upload_that_fails_is_raised_and_stops_no_other(store, monkeypatch):
    backend = FsspecBackend(store.url, **store.options)
    upload = backend._fs.put_file

    def refuse_one(source, target):
        if target.endswith("refused"):
            raise PermissionError("Access Denied")
        upload(source, target)

    monkeypatch.setattr(backend._fs, "put_file", refuse_one)
    sandbox = vshvm.Sandbox(mounts=[vshvm.Mount(backend, "/data", "rw")])
    with pytest.raises(PermissionError):
        sandbox.exec("echo kept >/data/refused; echo >/data/taken")
    assert store.contents().keys() & {"refused", "taken"} == {"taken"}
    monkeypatch.undo()
    assert sandbox.exec("cat /data/refused").stdout == "kept\n"
    assert "refused" in store.contents()
