"""With its models cached, a run stays on this machine and in its own folders.

strace sees what native code and child processes do, which Python's own hooks cannot.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants
from support.features import TINY_MODEL, needs

from fullcount.models import cache

pytestmark = pytest.mark.real

# In one process, which is started once. The watcher hears a synthesised voice.
EVERY_KIND = """
import fullcount
from fullcount.models.speech import synthesis

for kind in ("home", "intent", "triage"):
    assert fullcount.load(kind)("turn on the kitchen light").ok
assert fullcount.load("structured", model=MODEL)("a table for two on Friday").attempts
said, heard = synthesis.open_voice("piper:en_US-john-medium")("I promise it by Friday."), []
with fullcount.watch("watch") as watcher:
    sound = (said * 32_767).astype("<i2").tobytes()
    watcher.listen([sound], on_alert=print, on_text=lambda text, _: heard.append(text))
assert heard

from fullcount.cli import app

app(["eval", "f.py:shout", "--corpus", "cases.jsonl", "--no-latency-gate"])
"""
WATCH = """kind = "watch"
model = "none"
rules = ["Alert when I promise a date."]
speech.languages = ["en"]
judge.english = "hf:MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
"""
# Python and the C library use unix sockets within the machine. urllib3 binds one to ::1 at import.
REACHES_OUT = re.compile(r"(connect|sendto|sendm?msg)\(.*AF_INET")
WRITES = re.compile(r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(creat|mkdir|rename|link|symlink|mknod)\w*\(")


def test_no_kind_opens_a_connection_or_writes_outside_its_folders(cli, tmp_path):
    needs(shutil.which("strace"), "strace")
    for kind in ("home", "intent", "triage", "structured", "watch"):
        assert cli("init", kind, kind).code == 0
    Path("watch/feature.toml").write_text(WATCH)
    Path("f.py").write_text("def shout(text):\n    return text.upper()\n")
    Path("cases.jsonl").write_text('{"text": "a", "expected": "A"}\n')
    command = [sys.executable, "-B", "-c", f"MODEL = {TINY_MODEL!r}{EVERY_KIND}"]
    user, temporary = tmp_path / "user", tmp_path / "temporary"
    user.mkdir()
    temporary.mkdir()
    # Nothing is inherited: this process has the switches set, and ONNX Runtime is quiet in CI.
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": os.pathsep.join(sys.path),
        "PYTHONDONTWRITEBYTECODE": "1",
        "FULLCOUNT_THREADS": "1",
        "HOME": str(user),
        "TMPDIR": str(temporary),
        "FULLCOUNT_CACHE": str(cache.root()),
        "HF_HUB_CACHE": constants.HF_HUB_CACHE,
    }
    calls = "trace=connect,sendto,sendmsg,sendmmsg,%file"

    def traced():
        strace = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", calls, "-o", "trace"]
        done = subprocess.run([*strace, *command], env=environment, capture_output=True, text=True)
        return done, Path("trace").read_text(errors="replace").splitlines()

    subprocess.run(command, check=True, capture_output=True)  # This fills the cache.
    done, lines = traced()
    assert done.returncode == 0, done.stderr
    assert [line for line in lines if REACHES_OUT.search(line)] == []
    written = {
        Path(path).absolute()
        for line in lines
        if WRITES.search(line)
        for path in re.findall(r'"([^"]+)"', line)
    }
    assert any(path.is_relative_to(tmp_path / ".fullcount") for path in written)
    own = (tmp_path, cache.root(), "/dev/null")
    assert [path for path in written if not any(map(path.is_relative_to, own))] == []
    assert [*user.iterdir(), *temporary.iterdir()] == []
