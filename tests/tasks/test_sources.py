import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from decoybench.tasks.sources import MissingSourceError, Source, locate

CONTENT = b'{"data": []}'
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The address of a loopback server for tmp_path/site, with an empty data folder and cache."""
    for name in ("site", "data"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("DECOYBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("DECOYBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("DECOYBENCH_OFFLINE", raising=False)
    (tmp_path / "site/good").write_bytes(CONTENT)
    (tmp_path / "site/error").write_text("<html>Quota exceeded</html>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_goes_to_the_cache_and_is_found_there_next_time(site, tmp_path):
    path = locate(Source("f.json", f"{site}/good", SHA256))
    assert path.read_bytes() == CONTENT
    assert path.is_relative_to(tmp_path / "cache")
    assert not list((tmp_path / "data").iterdir())
    assert locate(Source("f.json", f"{site}/gone", SHA256)) == path


def test_the_data_folder_comes_first_and_is_never_overwritten(site, tmp_path):
    (tmp_path / "data/f.json").write_text("packed anew")
    assert locate(Source("f.json", f"{site}/good", SHA256)).read_text() == "packed anew"


@pytest.mark.parametrize("sha256", [SHA256, None])
def test_an_error_page_is_not_kept_as_the_download(site, tmp_path, sha256):
    with pytest.raises(MissingSourceError, match="failed its check"):
        locate(Source("f.tar.gz", f"{site}/error", sha256))
    assert not list((tmp_path / "cache/data").iterdir())


def test_an_archive_with_no_published_checksum_is_accepted_if_whole(site, tmp_path):
    with tarfile.open(tmp_path / "site/a", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("empty"), io.BytesIO())
    assert locate(Source("f.tar.gz", f"{site}/a", None)).read_bytes() == (tmp_path / "site/a").read_bytes()


def test_a_failed_download_says_which_file_is_missing_and_where_to_put_it(site, tmp_path):
    with pytest.raises(MissingSourceError) as caught:
        locate(Source("f.json", f"{site}/gone", SHA256))
    assert all(
        part in str(caught.value) for part in ("f.json is missing", f"{site}/gone", str(tmp_path / "data"))
    )


def test_offline_forbids_the_download(site, tmp_path, monkeypatch):
    monkeypatch.setenv("DECOYBENCH_OFFLINE", "1")
    with pytest.raises(MissingSourceError, match="DECOYBENCH_OFFLINE"):
        locate(Source("f.json", f"{site}/good", SHA256))
    assert not (tmp_path / "cache").exists()
