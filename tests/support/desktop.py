"""A real sound server and a real notification daemon, each private to one test."""

import json
import shutil
import subprocess
import tempfile
import wave
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from fullcount.core.speech import RATE
from fullcount.kinds.watch.settings import DEFAULT_VOICES
from fullcount.models.speech import synthesis
from support.features import needs
from support.watching import until


def spoken(path, *parts):
    """A WAV file of each sentence, and of each number as that many seconds of silence."""
    voice = synthesis.open_voice(DEFAULT_VOICES["en"])
    sound = np.concatenate(
        [voice(part) if isinstance(part, str) else np.zeros(round(part * RATE)) for part in parts]
    )
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound * 32_767).astype("<i2").tobytes())
    return Path(path).resolve()


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


@contextmanager
def _running(*command):
    needs(shutil.which(command[0]), command[0])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def sound_server(monkeypatch):
    """PulseAudio, whose only microphone hears what `paplay` plays."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("PULSE_RUNTIME_PATH", "PULSE_STATE_PATH"):
            monkeypatch.setenv(name, folder)
        monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/native")
        modules = ("-L", "module-native-protocol-unix auth-anonymous=1")
        modules += ("-L", "module-null-sink sink_name=room norewinds=1")
        with _running("pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm", *modules) as one:
            until(lambda: "room" in output_of("pactl", "list", "short", "sources"))
            yield one


@contextmanager
def notification_daemon(monkeypatch):
    """Dunst, on a screen and a bus of its own. Yields what lists its notifications."""
    with ExitStack() as stack:
        screen = stack.enter_context(_running("Xvfb", "-displayfd", "1", "-nolisten", "tcp"))
        monkeypatch.setenv("DISPLAY", f":{screen.stdout.readline().strip()}")
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        bus = stack.enter_context(_running("dbus-daemon", "--session", "--print-address"))
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
        stack.enter_context(_running("dunst"))
        until(lambda: output_of("dunstctl", "count", "history").strip() == "0")

        def shown():
            output_of("dunstctl", "close-all")
            found = json.loads(output_of("dunstctl", "history"))["data"][0]
            return [(one["summary"]["data"], one["body"]["data"]) for one in reversed(found)]

        yield shown
