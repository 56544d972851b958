"""`partonladder fetch`, against a server of our own on loopback and never any other."""

import fcntl
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import yaml

from partonladder import cli
from partonladder.commands import download, fetch, unpack

TABLE = np.random.default_rng(0).bytes(400_000)
FILES = {"theory_7/fastkernel/A.pineappl.lz4": TABLE, "theory_7/cfactor/CF_QCD_A.dat": b"1.1 0\n"}


def archive(files=FILES, *others):
    """`others` are (name, kind, target)."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o4777
            tar.addfile(member, io.BytesIO(content))
        for name, kind, target in others:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            tar.addfile(member)
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        content = server.files.get(self.path)
        if content is None:
            return self.send_error(404)
        version, start = f'"{hash(content)}"', 0
        if server.ranges and self.headers["If-Range"] == version:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("ETag", version)
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        server.starts.append(start)
        try:
            return self.wfile.write(content[start : server.breaks_at])
        except ConnectionError:  # the client wanted only the headers
            return None

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, here):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        index = json.dumps({"files": ["theory_7.tgz", "theory_70.tgz", "notes.txt"]}).encode()
        server.files = {"/tables/theorydata.json": index, "/tables/theory_7.tgz": archive()}
        server.asked, server.starts, server.ranges, server.breaks_at = [], [], True, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(fetch, "NNPDF_SERVERS", ())  # even if a test forgets --server
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("XDG_CACHE_HOME", str(here / "default"))
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def run(server, theory="7", cache="cache", folders=("tables",)):
    servers = [word for folder in folders for word in ("--server", f"{server.url}/{folder}")]
    return cli.main(["fetch", theory, *(["--cache", cache] if cache else []), *servers])


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


@pytest.mark.parametrize("cache", ["cache", "a: #b [é]", None])
def test_a_theory_is_unpacked_once_and_its_config_line_printed(server, here, capsys, cache):
    folder = here / (cache or "default/partonladder/theories")
    for _ in range(2):
        assert run(server, cache=cache) == 0
        printed = yaml.safe_load(capsys.readouterr().out)
        assert printed == {"theory": {"tables": str(folder / "theory_7")}}
    assert files_in(folder) == FILES
    assert server.asked == ["/tables/theorydata.json", "/tables/theory_7.tgz"]
    assert not any((folder / name).stat().st_mode & 0o7111 for name in FILES)


@pytest.mark.parametrize("then", ["resumes", "no ranges", "a new file", "a passing fault"])
def test_a_broken_download_is_completed_by_the_next(server, here, capsys, then):
    server.breaks_at = 300_000
    assert run(server) == 1
    assert "The same command resumes it" in capsys.readouterr().err
    assert not (here / "cache/theory_7").exists()
    server.breaks_at, files = None, FILES
    server.ranges = then != "no ranges"
    if then == "a new file":
        files = {name: content[::-1] for name, content in FILES.items()}
        server.files["/tables/theory_7.tgz"] = archive(files)
    if then == "a passing fault":
        content = server.files.pop("/tables/theory_7.tgz")
        assert run(server) == 1
        server.files["/tables/theory_7.tgz"] = content
    assert run(server) == 0
    assert files_in(here / "cache") == files
    assert (server.starts[-1] > 200_000) == (then in ("resumes", "a passing fault"))


def test_a_full_disk_while_unpacking_does_not_cost_the_download(server, here, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(unpack.shutil, "copyfileobj", full)
        assert run(server) == 1
    assert run(server) == 0
    assert server.starts[-1] == len(server.files["/tables/theory_7.tgz"]) - 1
    assert files_in(here / "cache") == FILES


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


BAD_ARCHIVES = {
    "parent": (lambda _: archive(FILES | {"theory_7/../../../out": b"!"}), "leads out"),
    "absolute": (lambda here: archive(FILES | {f"{here}/out": b"!"}), "leads out"),
    "link": (lambda _: archive(FILES, ("theory_7/a", tarfile.SYMTYPE, "../..")), "not a file"),
    "hard link": (lambda _: archive(FILES, ("theory_7/a", tarfile.LNKTYPE, "../b")), "not a file"),
    "loop": (lambda _: archive(FILES, ("theory_7/a", tarfile.SYMTYPE, "a")), "not a file"),
    "pipe": (lambda _: archive(FILES, ("theory_7/a", tarfile.FIFOTYPE, "")), "not a file"),
    "one bit": (lambda _: flipped(archive(), 200_000), "damaged"),
    "cut": (lambda _: archive()[:-4], "damaged"),
    "a page": (lambda _: b"<html>Sign in</html>", "no archive"),
    "no tables": (lambda _: archive({"theory_7/notes": b""}), "fastkernel/ or grids/"),
    "old": (lambda _: archive({"theory_7/fastkernel/FK_A.dat": b""}), "no PineAPPL"),
}


@pytest.mark.parametrize("case", BAD_ARCHIVES)
def test_a_bad_archive_is_refused_and_leaves_nothing(server, here, capsys, case):
    make, message = BAD_ARCHIVES[case]
    server.files["/tables/theory_7.tgz"] = make(here)
    assert run(server) == 1
    assert message in capsys.readouterr().err
    assert files_in(here) == {}


def test_a_link_inside_the_archive_becomes_a_copy(server, here):
    link = ("theory_7/fastkernel/B.pineappl.lz4", tarfile.SYMTYPE, "A.pineappl.lz4")
    server.files["/tables/theory_7.tgz"] = archive(FILES, link)
    assert run(server) == 0
    assert files_in(here / "cache") == FILES | {link[0]: TABLE}
    assert not (here / "cache" / link[0]).is_symlink()


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (download, "MOST_BYTES", "larger than"),
        (download, "MOST_INDEX_BYTES", "larger than"),
        (unpack, "MOST_BYTES", "unpacks to more"),
        (unpack, "MOST_MEMBERS", "more than 1 files"),
    ],
)
def test_the_limits_hold(server, here, monkeypatch, capsys, module, limit, message):
    monkeypatch.setattr(module, limit, 1)
    assert run(server) == 1
    assert message in capsys.readouterr().err
    assert files_in(here) == {}


def test_the_servers_are_asked_in_turn_and_their_faults_named(server, capsys):
    server.files |= {"/page/theorydata.json": b"<html>", "/list/theorydata.json": b"[]"}
    assert run(server, "71") == 1
    assert "Valid choices: 7, 70" in capsys.readouterr().err
    assert run(server, folders=["none", "page", "list"]) == 1
    message = capsys.readouterr().err
    assert all(f"/{name}/theorydata.json" in message for name in ("none", "page", "list"))
    assert run(server, "0_07", folders=["none", "tables/"]) == 0


@pytest.mark.parametrize("theory", ["../7", "7.tgz", "", "٧"])
def test_an_id_is_a_number(server, theory):
    with pytest.raises(SystemExit):
        run(server, theory)
    assert server.asked == []


def test_one_theory_is_fetched_by_one_command_at_a_time(server, here, capsys):
    (here / "cache").mkdir()
    with (here / "cache/.theory_7.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert run(server) == 1
    assert "another command" in capsys.readouterr().err
