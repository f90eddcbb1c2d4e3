import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fullcount.models import cache, cores


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path))


@pytest.mark.parametrize(
    "damage",
    [Path.unlink, lambda file: file.write_text("wh"), lambda file: file.write_text("wrong")],
)
def test_an_entry_with_a_damaged_file_is_built_again(damage):
    def build(partial):
        partial.mkdir()
        (partial / "weights").write_text("whole")

    file = cache.build_once(cache.entry("shelf", 1), build) / "weights"
    damage(file)
    if file.exists():
        os.utime(file, (1, 1))  # A write in the same instant could leave the time as it was.
    cache.build_once(cache.entry("shelf", 1), build)
    assert file.read_text() == "whole"


def test_a_new_cache_is_for_its_owner_alone(monkeypatch, tmp_path):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "new"))
    cache.note("key", "words from an example")
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o700


def test_an_entry_with_no_record_of_its_files_is_built_again():
    (path := cache.entry("shelf", 1)).parent.mkdir()
    path.write_text("half")
    assert (
        cache.build_once(path, lambda partial: partial.write_text("whole")).read_text() == "whole"
    )


def test_an_interrupted_build_leaves_nothing_and_is_done_again():
    def interrupted(partial):
        partial.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.build_once(Path("shelf/thing"), interrupted)
    assert not Path("shelf/thing").exists()
    assert (
        cache.build_once(Path("shelf/thing"), lambda p: p.write_text("whole")).read_text()
        == "whole"
    )


def test_builders_that_start_together_build_once():
    built = []

    def build(partial):
        built.append(partial.write_text("whole"))

    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda _: cache.build_once(Path("thing"), build), range(4)))
    assert (len(built), {path.read_text() for path in paths}) == (1, {"whole"})


@pytest.mark.parametrize(
    ("text", "count"), [("250000 100000", 2), ("50000 100000", 1), ("max 100000", None)]
)
def test_a_containers_quota_limits_the_threads(tmp_path, text, count):
    (tmp_path / "cpu.max").write_text(text)
    assert cores.quota(tmp_path) == count
