"""Alerts reach a desktop and a command, and neither holds the watcher up."""

import json
import shlex
import sys
import time
from pathlib import Path

import pytest
from support.desktop import notification_daemon
from support.servers import serving
from support.watching import feature, keyword_model, transcript, until

from fullcount.kinds.watch.events import Alert
from fullcount.kinds.watch.listening.outlets import Notifying, Outlets

SAID = "By friday <b>& $(touch pwned); `touch pwned` then"


@pytest.fixture
def talk(monkeypatch):
    with serving(monkeypatch, "openai") as server:
        server.script = keyword_model
        yield feature(), transcript((SAID, 0, 2))


def python(code):
    return shlex.join([sys.executable, "-c", code])


def test_a_command_gets_each_alert_as_json_and_no_shell_sees_it(cli, talk):
    keep = python("import sys; open('got', 'a').write(sys.stdin.read() + repr(sys.argv[1:]))")
    done = cli("watch", *talk, "--on-alert", f"{keep} $HOME ; '>' out")
    line, arguments = Path("got").read_text().split("\n")
    assert (done.code, json.loads(line)["quote"], json.loads(line)["rule"]) == (0, SAID, "friday")
    assert (arguments, Path("pwned").exists()) == ("['$HOME', ';', '>', 'out']", False)


def test_a_command_that_never_ends_holds_up_no_later_alert():
    waits = "import os, time\nopen(str(os.getpid()) + '.began', 'w')\n"
    outlets = Outlets(
        Notifying(), python(f"{waits}while not os.path.exists('go'): time.sleep(.02)")
    )
    alert = Alert(rule="r", rule_text="R", quote="q", message=None, score=1, start=0, end=1,
                  at=time.time(), window=1)  # fmt: skip
    for _ in range(3):
        outlets.send(alert)
    until(lambda: len(list(Path().glob("*.began"))) == 3)
    Path("go").touch()
    outlets.close()
    assert len(list(Path().glob("*.began"))) == 3


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        (python("raise SystemExit('no luck')"), 0, "ended with 1: no luck"),
        ("no-such-program --now", 2, 'no program is called "no-such-program"'),
        ("say 'hello", 2, "no closing quotation"),
    ],
)
def test_a_command_that_fails_is_reported(process, talk, command, code, said):
    running = process("watch", *talk, "--on-alert", command)
    assert (said in running.communicate()[1], running.returncode) == (True, code)


@pytest.mark.real
def test_a_real_daemon_shows_the_quote_as_text_or_hides_it(cli, talk, monkeypatch):
    with notification_daemon(monkeypatch) as shown:
        assert cli("watch", *talk, "--notify").code == 0
        assert cli("watch", *talk, "--sound", "--hide-quote").code == 0
        escaped = SAID.replace("&", "&amp;").replace("<b>", "&lt;b&gt;")
        assert shown() == [("Alert on friday", f"\u201c{escaped}\u201d"), ("Alert on friday", "")]
        assert cli("watch", talk[0], "gone.wav", "--notify").code == 2
        assert shown()[-1][0] == "fullcount has stopped listening"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without the service")
def test_a_notification_that_nobody_shows_is_reported(process, talk, monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={Path('no-bus').resolve()}")
    out, err = process("watch", *talk, "--notify").communicate()
    assert ("ALERT" in out, "Traceback" in err) == (True, False)
    assert "no notification service answered" in err
