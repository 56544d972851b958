"""`partonladder fetch`, against a server of our own on loopback and never any other."""

import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import yaml

from partonladder import cli
from partonladder.commands import download, fetch
from partonladder.commands.fetch import NNPDF_SERVERS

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
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        try:
            return self.wfile.write(content[: server.breaks_at])
        except ConnectionError:  # the client wanted only the headers
            return None

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, here):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        index = json.dumps({"files": ["theory_7.tgz", "theory_70.tgz", "notes.txt"]}).encode()
        server.files = {"/tables/theorydata.json": index, "/tables/theory_7.tgz": archive()}
        server.asked, server.breaks_at = [], None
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
    paths = [path for path in folder.rglob("*") if path.is_file()]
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
    assert not any((folder / name).stat().st_mode & 0o7022 for name in FILES)


def test_a_broken_download_leaves_nothing_and_the_next_succeeds(server, here, capsys):
    server.breaks_at = 300_000
    assert run(server) == 1
    assert "theory_7.tgz failed" in capsys.readouterr().err
    assert list((here / "cache").iterdir()) == []
    server.breaks_at = None
    assert run(server) == 0
    assert files_in(here / "cache") == FILES


def test_a_server_that_lists_a_theory_but_lacks_it_is_named_or_passed_over(server, here, capsys):
    server.files["/stale/theorydata.json"] = server.files["/tables/theorydata.json"]
    assert run(server, folders=["stale"]) == 1
    message = capsys.readouterr().err
    assert "/stale/theory_7.tgz is not available: the server answers 404" in message
    assert "resume" not in message
    assert run(server, folders=["stale", "tables"]) == 0
    assert files_in(here / "cache") == FILES


def test_without_a_server_all_three_of_nnpdfs_are_asked(server, here, monkeypatch):
    folders = [url.removeprefix("https://") for url in NNPDF_SERVERS]
    monkeypatch.setattr(fetch, "NNPDF_SERVERS", [f"{server.url}/{name}" for name in folders])
    for name in ("theorydata.json", "theory_7.tgz"):
        server.files[f"/nnpdf.nikhef.nl/nnpdf/theories/{name}"] = server.files[f"/tables/{name}"]
    assert run(server, folders=[]) == 0
    assert len(server.asked) == 4
    assert files_in(here / "cache") == FILES


@pytest.mark.parametrize("name", ["theory_7", "theory_7/notes.txt"])
def test_what_is_in_the_way_is_kept(server, here, capsys, name):
    (here / "cache" / name).parent.mkdir(parents=True)
    (here / "cache" / name).write_bytes(b"mine")
    assert run(server) == 1
    assert "holds no tables" in capsys.readouterr().err
    assert files_in(here / "cache") == {name: b"mine"}


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


BAD_ARCHIVES = {
    "parent": (lambda: archive(FILES | {"theory_7/../../../out": b"!"}), "outside"),
    "link": (lambda: archive(FILES, ("theory_7/a", tarfile.SYMTYPE, "../..")), "outside"),
    "hard link": (lambda: archive(FILES, ("theory_7/a", tarfile.LNKTYPE, "b")), "damaged"),
    "pipe": (lambda: archive(FILES, ("theory_7/a", tarfile.FIFOTYPE, "")), "special file"),
    "one bit": (lambda: flipped(archive(), 200_000), "damaged"),
    "cut": (lambda: archive()[:-4], "damaged"),
    "a page": (lambda: b"<html>Sign in</html>", "no archive"),
    "no tables": (lambda: archive({"theory_7/notes": b""}), "fastkernel/ or grids/"),
    "old": (lambda: archive({"theory_7/fastkernel/FK_A.dat": b""}), "Older theories"),
}


@pytest.mark.parametrize("case", BAD_ARCHIVES)
def test_a_bad_archive_is_refused_and_leaves_nothing(server, here, capsys, case):
    make, message = BAD_ARCHIVES[case]
    server.files["/tables/theory_7.tgz"] = make()
    assert run(server) == 1
    assert message in capsys.readouterr().err
    assert files_in(here) == {}


def test_a_link_inside_the_archive_is_followed(server, here):
    link = ("theory_7/fastkernel/B.pineappl.lz4", tarfile.SYMTYPE, "A.pineappl.lz4")
    server.files["/tables/theory_7.tgz"] = archive(FILES, link)
    assert run(server) == 0
    assert files_in(here / "cache") == FILES | {link[0]: TABLE}


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (download, "MOST_BYTES", "larger than"),
        (fetch, "MOST_INDEX_BYTES", "larger than"),
        (download, "MOST_UNPACKED_BYTES", "unpacks to more"),
        (download, "MOST_MEMBERS", "more than 1 files"),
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
