import hashlib
import socket
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from trainables.data import download
from trainables.data.download import Source, UnavailableError, fetch


@pytest.fixture
def source(tmp_path, empty_cache):
    """An archive on a loopback server, behind a mirror that lacks it."""
    (web := tmp_path / "web").mkdir()
    (web / "a.xml").write_text("downloaded")
    with tarfile.open(web / "set.tgz", "w:gz") as archive:
        archive.add(web / "a.xml", "set/datasets/a.xml")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=web)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        urls = tuple(f"http://127.0.0.1:{server.server_port}/{path}set.tgz" for path in ("gone/", ""))
        sha256 = hashlib.sha256((web / "set.tgz").read_bytes()).hexdigest()
        yield Source(folder="set", files=("a.xml",), urls=urls, sha256=sha256)
        server.shutdown()


def test_the_users_folder_comes_first_then_the_cache_then_the_web(source, tmp_path):
    assert fetch(source, tmp_path / "data")[0].read_text() == "downloaded"
    (tmp_path / "web" / "set.tgz").unlink()
    assert fetch(source, None)[0].read_text() == "downloaded"
    (tmp_path / "data" / "set").mkdir(parents=True)
    (tmp_path / "data" / "set" / "a.xml").write_text("mine")
    assert fetch(source, tmp_path / "data")[0].read_text() == "mine"


def test_a_single_file_is_downloaded_as_it_is(source):
    url, sha256 = source.urls[1].replace("set.tgz", "a.xml"), hashlib.sha256(b"downloaded").hexdigest()
    assert fetch(replace(source, urls=(url,), sha256=sha256), None)[0].read_text() == "downloaded"


def test_a_zip_archive_is_unpacked(source, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "web" / "set.zip", "w") as archive:
        archive.writestr("a.xml", "zipped")
    url, sha256 = source.urls[1].replace(".tgz", ".zip"), hashlib.sha256(path.read_bytes()).hexdigest()
    assert fetch(replace(source, urls=(url,), sha256=sha256), None)[0].read_text() == "zipped"


def test_a_wrong_checksum_is_refused_and_nothing_is_kept(source, empty_cache):
    with pytest.raises(UnavailableError, match="SHA256"):
        fetch(replace(source, sha256="0" * 64), None)
    assert not [path for path in empty_cache.rglob("*") if path.is_file()]


def test_a_silent_server_is_given_up_on_with_where_to_put_the_files(source, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "PATIENCE", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UnavailableError) as error:
        fetch(replace(source, urls=(f"http://127.0.0.1:{silent.getsockname()[1]}/set.tgz",)), tmp_path / "data")
    assert f"put the files in {tmp_path / 'data' / 'set'}" in str(error.value)
