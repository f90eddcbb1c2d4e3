import pytest


class PanicException(BaseException):
    pass


@pytest.fixture(params=[KeyError, EOFError, PanicException])
def crash(request, monkeypatch):
    def broken(*_):
        raise request.param("deep inside")

    monkeypatch.setattr("fullcount.kinds.watch.folder.open_folder", broken)
    monkeypatch.delenv("FULLCOUNT_DEBUG", raising=False)


def test_a_crash_is_no_verdict_and_says_whose_fault_it_is(cli, crash):
    done = cli("profiles", "any")
    assert (done.code, "Traceback" in done.err) == (3, False)
    assert "a fault in fullcount" in done.err
    assert "FULLCOUNT_DEBUG=1" in done.err


def test_the_traceback_is_shown_when_it_is_asked_for(cli, crash, monkeypatch):
    monkeypatch.setenv("FULLCOUNT_DEBUG", "1")
    done = cli("profiles", "any")
    assert (done.code, "in broken" in done.err) == (3, True)
