import gzip
import hashlib
import http.server
import io
import sys
import threading
import zipfile

import pooch
import pytest

from tfgrl import InputError
from tfgrl.data.checksums import SHA256
from tfgrl.data.datasets import DATASETS, load_dataset

EDGES, LABELS = DATASETS["usa-airports"].files
AIRPORTS = {EDGES: b"7 8\n8 9\n", LABELS: b"node label\n7 0\n8 1\n9 0\n"}
OGB = {
    f"arxiv/raw/{name}.csv.gz": gzip.compress(text)
    for name, text in {"num-node-list": b"2\n", "edge": b"0,1\n", "node-label": b"0\n1\n"}.items()
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path[1:])
        body = self.server.files.get(self.path[1:])
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.missing_bytes))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Mirror(http.server.HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.missing_bytes = dict(AIRPORTS), [], 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.delenv("TFGRL_DATA", raising=False)
    monkeypatch.setenv("TFGRL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def mirror(monkeypatch, cache):
    server = Mirror()
    monkeypatch.setenv("TFGRL_MIRROR", server.url + "/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for path, body in AIRPORTS.items():
        monkeypatch.setitem(SHA256, path, hashlib.sha256(body).hexdigest())
    yield server
    server.stop()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return buffer.getvalue()


def failure(name, tmp_path):
    """The message of a download that must fail, in one line and leaving nothing."""
    with pytest.raises(InputError) as caught:
        load_dataset(name)
    assert "\n" not in str(caught.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() or "partial" in path.name]
    return str(caught.value)


def test_downloads_once_and_then_works_offline(mirror, cache, capsys):
    assert load_dataset("usa-airports").ids.tolist() == [7, 8, 9]
    assert load_dataset("usa-airports").num_edges == 2
    assert mirror.requests == [EDGES, LABELS]
    assert set((cache / "airports").iterdir()) == {cache / EDGES, cache / LABELS}
    mirror.stop()
    assert load_dataset("usa-airports").num_edges == 2
    assert capsys.readouterr() == ("", "")


def test_without_a_mirror_the_table_gives_the_address(mirror, monkeypatch):
    monkeypatch.delenv("TFGRL_MIRROR")
    for path, body in AIRPORTS.items():
        mirror.files[f"publisher/{path}"] = body
        monkeypatch.setitem(DATASETS["usa-airports"].files, path, f"{mirror.url}/publisher/{path}")
    assert load_dataset("usa-airports").num_edges == 2
    assert mirror.requests == [f"publisher/{EDGES}", f"publisher/{LABELS}"]


def test_only_absent_files_are_downloaded_and_only_to_the_cache(mirror, monkeypatch, tmp_path):
    data = tmp_path / "data"
    (data / "airports").mkdir(parents=True)
    (data / EDGES).write_text("7 9\n")
    monkeypatch.setenv("TFGRL_DATA", str(data))
    assert load_dataset("usa-airports").num_edges == 1
    assert mirror.requests == [LABELS] and not (data / LABELS).exists()
    assert load_dataset("usa-airports", tmp_path / "elsewhere").num_edges == 2


def test_default_cache_is_the_users(monkeypatch, tmp_path):
    monkeypatch.delenv("TFGRL_CACHE")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
    load_dataset("usa-airports")
    assert (tmp_path / "tfgrl" / EDGES).exists()


def test_a_terminal_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    load_dataset("usa-airports")
    assert "100%" in capsys.readouterr().err


def test_wrong_checksum(mirror, cache, tmp_path):
    mirror.files[EDGES] = b"7 9\n"
    message = failure("usa-airports", tmp_path)
    assert "checksum" in message and message.endswith(f"put the file at {cache / EDGES}")


def test_not_found_points_to_the_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("TFGRL_DATA", str(tmp_path / "data"))
    message = failure("texas", tmp_path)
    assert "404" in message and message.endswith(str(tmp_path / "data/heterophilous/texas.npz"))


def test_server_is_down(mirror, tmp_path):
    mirror.stop()
    assert "refused" in failure("usa-airports", tmp_path)


def test_unpinned_download_is_cut_short(mirror, tmp_path):
    mirror.files["wikipedia-pos/POS.mat"], mirror.missing_bytes = b"start", 100
    assert "POS.mat" in failure("wikipedia-pos", tmp_path)


def test_cache_cannot_be_written(cache):
    cache.write_text("a file in the way")
    with pytest.raises(InputError, match="cannot download"):
        load_dataset("usa-airports")


def test_archive_is_unpacked_and_removed(mirror, cache):
    mirror.files["ogbn_arxiv.zip"] = zipped(OGB)
    assert load_dataset("ogbn-arxiv").num_edges == 1
    assert list(cache.iterdir()) == [cache / "ogbn_arxiv"]
    mirror.stop()
    assert load_dataset("ogbn-arxiv").num_edges == 1


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (zipped(OGB)[:-30], "damaged"),
        (zipped(OGB | {"arxiv/last": b"intact"}).replace(b"intact", b"broken"), "CRC"),
        (zipped(OGB | {"../../../escaped": b""}), "outside"),
        (zipped({}), "one folder"),
    ],
    ids=["truncated", "corrupt", "escaping", "empty"],
)
def test_bad_archive_leaves_nothing(mirror, tmp_path, archive, cause):
    mirror.files["ogbn_arxiv.zip"] = archive
    assert cause in failure("ogbn-arxiv", tmp_path)
