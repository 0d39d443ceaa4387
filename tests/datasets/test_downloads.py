import gzip
import hashlib
import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from targbench.datasets import DataError
from targbench.datasets.files import Download, PublishedFile, fetch

CONTENT = b"abc"
# The same in Unix compress format: a header, then three codes of nine bits.
COMPRESSED = b"\x1f\x9d\x90" + (97 | 98 << 9 | 99 << 18).to_bytes(4, "little")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("rows", CONTENT)
        archive.writestr("rows.Z", COMPRESSED)
    return buffer.getvalue()


BODIES = {
    "/good": CONTENT,
    "/gz": gzip.compress(CONTENT),
    "/zip": zipped(),
    "/page": b"<html>Please sign in</html>",
    "/short": CONTENT[:1],
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in BODIES:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(max(len(BODIES[self.path]), len(CONTENT))))
        self.end_headers()
        self.wfile.write(BODIES[self.path])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def published(*downloads):
    return PublishedFile("set/rows.txt", sha256(CONTENT), downloads)


def cached(tmp_path):
    return [path.name for path in (tmp_path / "cache" / "set").iterdir()]


@pytest.mark.parametrize(
    ("path", "member"), [("/good", None), ("/gz", None), ("/zip", "rows"), ("/zip", "rows.Z")]
)
def test_a_download_is_unpacked_and_then_served_from_the_cache(server, tmp_path, path, member):
    assert (
        fetch(published(Download(server + path, sha256(BODIES[path]), member))).content == CONTENT
    )
    assert cached(tmp_path) == ["rows.txt"]
    assert fetch(published()).content == CONTENT


@pytest.mark.parametrize(
    ("path", "cause"), [("/gone", "HTTP 404"), ("/page", "wrong checksum"), ("/short", "cut short")]
)
def test_a_failed_download_says_what_to_put_where_and_leaves_nothing(server, tmp_path, path, cause):
    with pytest.raises(DataError, match=cause) as error:
        fetch(published(Download(server + path)))
    assert str(tmp_path / "cache" / "set" / "rows.txt") in str(error.value)
    assert "$BENCH_DATA/set/rows.txt" in str(error.value)
    assert cached(tmp_path) == []


def test_an_unreachable_server(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(DataError, match="unreachable"):
            fetch(published(Download(f"http://127.0.0.1:{silent.getsockname()[1]}/good")))
    assert cached(tmp_path) == []


def test_the_next_source_is_tried(server):
    assert (
        fetch(published(Download(f"{server}/page"), Download(f"{server}/good"))).content == CONTENT
    )


def test_a_damaged_file_in_the_cache_is_downloaded_again(server, tmp_path):
    file = published(Download(f"{server}/good"))
    fetch(file)
    (tmp_path / "cache" / file.path).write_bytes(b"ab")
    assert fetch(file).content == CONTENT


def test_a_cache_that_cannot_be_written(server, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    with pytest.raises(DataError, match="cannot be saved"):
        fetch(published(Download(f"{server}/good")))


def test_the_data_folder_comes_first_and_an_edited_copy_is_labelled(server, tmp_path, monkeypatch):
    file = published(Download(f"{server}/good"))
    assert fetch(file).caveat == ""
    monkeypatch.setenv("BENCH_DATA", str(tmp_path))
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "rows.txt.gz").write_bytes(gzip.compress(b"edited"))
    assert fetch(file).content == b"edited"
    assert "differs from the published file" in fetch(file).caveat
    (tmp_path / "set" / "rows.txt.gz").write_bytes(gzip.compress(b"edited")[:-9])
    with pytest.raises(DataError, match=r"Cannot read .*rows\.txt\.gz"):
        fetch(file)
