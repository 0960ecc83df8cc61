import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import quantbandit as qb
from quantbandit.data import cache_folder
from quantbandit.experiments.paper import load_ratings, ratings

U_DATA = b"7\t10\t3\t881250949\n8\t2\t5\t881250950\n9\t10\t3\t881250951\n7\t2\t1\t881250952\n"
EXPECTED = {"2": [1, 0, 0, 0, 1], "10": [0, 0, 2, 0, 0]}
HEADER = "film,stars_1,stars_2,stars_3,stars_4,stars_5\n"


def as_dict(counts):
    return counts.T.to_dict("list")


def zipped(content, member="ml-100k/u.data"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        U_DATA,
        b"userId,movieId,rating,timestamp\r\n" + U_DATA.replace(b"\t", b","),
        f"{HEADER}10,0,0,2,0,0\n3,0,0,0,0,0\n2,1,0,0,0,1\n".encode(),
        "Counts\n\nFILM;5 Stars;4 Stars;3 Stars;2 Stars;1 Star\n2;1;0;0;0;1\n;;;;;\n10;0;0;2;0;0\n"
        "Total;1;0;2;0;1\n".encode("utf-16"),
    ],
)
def test_every_form_gives_the_same_counts(tmp_path, content):
    (tmp_path / "u.data").write_bytes(content)
    assert as_dict(load_ratings(tmp_path / "u.data")) == as_dict(load_ratings(tmp_path)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (U_DATA.replace(b"\t5\t", b"\t4.5\t"), "line 2: .* whole rating from 1 to 5"),
        (U_DATA.replace(b"\t3\t", b"\t\t", 1), "line 1: .* whole rating"),
        (f"{HEADER}1,0,0,2,0,0\n2,1,-1,0,0,1\n".encode(), "line 3: .* five whole counts"),
        (f"{HEADER}1,0,0,2,0,0\n1,1,0,0,0,1\n".encode(), "line 3: .* a new film"),
        (HEADER.encode(), "has no ratings"),
        (b"date,open,high,close\n2024-01-02,1,2,3\n", "not a table of ratings"),
        (b"", "is empty"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(qb.QuantbanditError, match=cause):
        load_ratings(tmp_path / "bad.csv")


def test_the_size_limit_counts_unzipped_bytes(tmp_path, monkeypatch):
    (tmp_path / "ml.zip").write_bytes(zipped(U_DATA * 100))
    assert load_ratings(tmp_path / "ml.zip").to_numpy().sum() == 400
    monkeypatch.setattr(ratings, "MOST_BYTES", 1000)
    with pytest.raises(qb.QuantbanditError, match="over the limit"):
        load_ratings(tmp_path / "ml.zip")


def test_the_real_counts(real_data):
    counts = load_ratings(real_data / "movielens-100k-counts.csv")
    assert (len(counts), counts.to_numpy().sum()) == (1682, 100_000)


@pytest.fixture
def grouplens(monkeypatch):
    """A server on loopback that answers with `status` and `body`, and counts its `calls`."""

    class Handler(BaseHTTPRequestHandler):
        status, body, calls = 200, zipped(U_DATA), 0

        def do_GET(self):
            Handler.calls += 1
            self.send_response(self.status)
            self.end_headers()
            self.wfile.write(self.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(ratings, "ARCHIVE_URL", f"http://127.0.0.1:{server.server_port}/ml-100k.zip")
        monkeypatch.setattr(ratings, "RATINGS_MD5", hashlib.md5(U_DATA).hexdigest())
        yield Handler
        server.shutdown()


def test_the_archive_is_downloaded_once_and_again_if_the_copy_is_damaged(grouplens):
    assert (
        as_dict(load_ratings()) == as_dict(load_ratings(offline=True)) == as_dict(load_ratings()) == EXPECTED
    )
    assert grouplens.calls == 1
    (cache_folder() / "movielens/u.data").write_bytes(U_DATA[:17])
    assert (as_dict(load_ratings()), grouplens.calls) == (EXPECTED, 2)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, zipped(U_DATA + U_DATA), "MD5"),
        (200, zipped(U_DATA)[:60], "not a whole zip"),
        (200, zipped(U_DATA, "other"), "not a whole zip"),
        (404, b"", "404"),
    ],
    ids=["hash", "cut", "member", "missing"],
)
def test_a_bad_download_is_not_kept(grouplens, status, body, cause):
    grouplens.status, grouplens.body = status, body
    with pytest.raises(qb.QuantbanditError, match=f"{cause}.*--ratings"):
        load_ratings()
    assert not list(cache_folder().iterdir())


def test_offline_asks_for_nothing(grouplens):
    with pytest.raises(qb.QuantbanditError, match="--offline"):
        load_ratings(offline=True)
    assert grouplens.calls == 0
