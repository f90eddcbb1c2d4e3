"""Start a real Ollama or llama-server on loopback."""

import http.client
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_START_S = 120
# For a client that sets neither. A tiny model that samples freely may write for minutes.
_STEADY = "PARAMETER temperature 0\nPARAMETER num_predict 40\n"
_FOLDERS = {"ollama": "ollama", "llama-server": "llama"}


def program(name: str) -> str | None:
    """Where `ollama` or `llama-server` is: under $FULLCOUNT_TEST_TOOLS, or else on PATH."""
    tools = os.environ.get("FULLCOUNT_TEST_TOOLS")
    own = tools and shutil.which(name, path=Path(tools, _FOLDERS[name], "bin"))
    return own or shutil.which(name)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def ollama(gguf_by_name: Mapping[str, Path], threads: int | None = None) -> Iterator[str]:
    """An Ollama that has these models and no others. Gives the value for OLLAMA_HOST."""
    binary, port = _required("ollama"), free_port()
    with tempfile.TemporaryDirectory() as home:
        environment = {
            **os.environ,
            "HOME": home,
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_MODELS": str(Path(home, "models")),
            "OLLAMA_NO_CLOUD": "1",
        }
        with _serving([binary, "serve"], port, "/api/tags", environment):
            modelfile = Path(home, "Modelfile")
            for name, gguf in gguf_by_name.items():
                limit = f"PARAMETER num_thread {threads}\n" if threads else ""
                modelfile.write_text(f"FROM {Path(gguf).resolve()}\n{_STEADY}{limit}")
                command = [binary, "create", name, "-f", modelfile]
                made = subprocess.run(command, env=environment, capture_output=True, text=True)
                if made.returncode:
                    raise RuntimeError(f"ollama create {name} failed:\n{made.stderr[-2000:]}")
            yield f"http://127.0.0.1:{port}"


@contextmanager
def llama_server(
    gguf: Path, name: str = "model", context: int = 4096, threads: int | None = None
) -> Iterator[str]:
    """A llama-server that serves the file as `name`. Gives the value for OPENAI_BASE_URL."""
    port = free_port()
    command = [
        _required("llama-server"), "--model", str(gguf), "--alias", name,
        "--host", "127.0.0.1", "--port", str(port), "--ctx-size", str(context), "--parallel", "1",
        *(["--threads", str(threads)] if threads else []),
    ]  # fmt: skip
    with _serving(command, port, "/health", os.environ):
        yield f"http://127.0.0.1:{port}/v1"


def _required(name: str) -> str:
    if found := program(name):
        return found
    raise FileNotFoundError(f"{name} is neither under $FULLCOUNT_TEST_TOOLS nor on PATH")


@contextmanager
def _serving(
    command: Sequence[str], port: int, health: str, environment: Mapping[str, str]
) -> Iterator[None]:
    with tempfile.TemporaryFile() as log:
        # In this process's group, so that what kills the tests kills the server too.
        server = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        try:
            deadline = time.monotonic() + _START_S
            while not _is_healthy(port, health):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    said = log.read()[-2000:].decode(errors="replace")
                    raise RuntimeError(f"{command[0]} did not start:\n{said}")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(10)
            server.kill()
            server.wait()


def _is_healthy(port: int, path: str) -> bool:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
