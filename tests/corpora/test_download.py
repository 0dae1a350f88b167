"""Downloads, against a server on loopback that this file starts."""

import hashlib
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ccl_lib.cli import main
from ccl_lib.corpora import CorpusError, is_available, load_tables
from ccl_lib.corpora.catalogue import SOURCES
from ccl_lib.corpora.source import Download

FILES = {
    name: "".join(f"Review {i} from {name}\t{i % 2}\n" for i in range(1000)).encode()
    for name in SOURCES["sentences"].files
}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(f"a folder/{name}", content)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"../../{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


ARCHIVE = zipped(FILES)
CHECKSUM = hashlib.sha256(ARCHIVE).hexdigest()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.server.agent = self.headers["User-Agent"]
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(self.server.promised or len(self.server.body)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *args):
        pass


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Points the corpus `sentences` at the local server, and says what that will send."""
    server = HTTPServer(("127.0.0.1", 0), Publisher)
    server.requests, original = 0, SOURCES["sentences"]
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("CCL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(body, sha256=CHECKSUM, status=200, promised=None, name="reviews.zip", **guards):
        server.body, server.status, server.promised = body, status, promised
        item = Download(f"http://127.0.0.1:{server.server_port}/{name}", name, sha256)
        source = replace(original, downloads=(item,), **guards)
        monkeypatch.setitem(SOURCES, "sentences", source)
        monkeypatch.delenv("CCL_OFFLINE", raising=False)
        return server

    yield publish
    server.shutdown()
    server.server_close()


def files_in(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )


def test_a_download_prints_the_licence_and_happens_once(publish, capsys):
    server = publish(ARCHIVE)
    assert not is_available("sentences")
    assert main(["data", "sentences"]) == 0
    printed = capsys.readouterr()
    assert "CC BY 4.0" in printed.err
    assert "train 2,000" in printed.out
    assert len(load_tables("sentences")["test"]) == 600
    assert server.requests == 1


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"body": ARCHIVE[:500], "promised": len(ARCHIVE)}, "cut off"),
        ({"body": ARCHIVE[:500], "sha256": None}, "not a complete archive"),
        ({"body": ARCHIVE + b" "}, "its checksum is"),
        ({"body": b"\n<!DOCTYPE html><p>Sign in"}, "a web page"),
        ({"body": b"<html>Sign in", "sha256": None}, "a web page"),
        ({"body": b"gone", "status": 404}, "404"),
        ({"body": zipped({"other.txt": b""}), "sha256": None}, "the archive lacks"),
        ({"body": ARCHIVE, "sha256": None, "positives": {"train": 1}}, "should have"),
    ],
)
def test_a_bad_download_is_explained_and_leaves_nothing(publish, tmp_path, sent, cause):
    publish(**sent)
    with pytest.raises(CorpusError, match=cause) as caught:
        load_tables("sentences")
    for advice in ("reviews.zip", "http://127.0.0.1", str(tmp_path / "data/sentiment_sentences")):
        assert advice in str(caught.value)
    assert files_in(tmp_path) == []

    publish(ARCHIVE)
    assert len(load_tables("sentences")["train"]) == 2000


def test_an_archive_cannot_write_outside_the_folder(publish, tmp_path):
    publish(tarred(FILES), sha256=None, name="reviews.tgz")
    load_tables("sentences")
    assert files_in(tmp_path) == [f"data/sentiment_sentences/{name}" for name in sorted(FILES)]


def test_an_archive_put_there_by_hand_needs_no_network_or_checksum(publish, tmp_path):
    server = publish(b"", sha256="0" * 64)
    (tmp_path / "data/sentiment_sentences").mkdir(parents=True)
    (tmp_path / "data/sentiment_sentences/reviews.zip").write_bytes(ARCHIVE)
    assert is_available("sentences")
    assert len(load_tables("sentences")["dev"]) == 400
    assert server.requests == 0


def test_offline_mode_names_the_command_and_asks_nobody(publish, monkeypatch, capsys):
    server = publish(ARCHIVE)
    monkeypatch.setenv("CCL_OFFLINE", "1")
    assert main(["data", "sentences"]) == 1
    assert "ccl data sentences" in capsys.readouterr().err
    assert server.requests == 0


def test_the_client_names_itself_and_a_dead_address_is_not_recommended(publish):
    server = publish(b"gone", status=404)
    with pytest.raises(CorpusError, match="no longer at") as caught:
        load_tables("sentences")
    assert "cut off" not in str(caught.value) and "Download it from" not in str(caught.value)
    assert server.agent.startswith("ccl_lib/")
    publish(b"no", status=403)
    with pytest.raises(CorpusError, match=r"refused \(HTTP 403\)\nDownload it from"):
        load_tables("sentences")


def test_every_download_is_guarded():
    for source in SOURCES.values():
        by_members = set(source.member_checksums) == set(source.files)
        assert by_members or source.positives or all(item.sha256 for item in source.downloads)


def test_an_archive_with_no_checksum_is_guarded_by_those_of_its_members(publish):
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    publish(zipped(FILES | {"imdb_labelled.txt": b"x"}), sha256=None, member_checksums=checksums)
    with pytest.raises(CorpusError, match=r"the checksum of its imdb_labelled\.txt is"):
        load_tables("sentences")
    publish(ARCHIVE, sha256=None, member_checksums=checksums)
    assert len(load_tables("sentences")["train"]) == 2000


def test_a_folder_that_cannot_be_written_is_named_before_any_download(publish, tmp_path):
    server = publish(ARCHIVE)
    (tmp_path / "data").touch()
    with pytest.raises(CorpusError, match=r"not a writable folder\n.*CCL_DATA_DIR"):
        load_tables("sentences")
    assert server.requests == 0
