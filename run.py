"""Set up .venv on first use, then run the command or the tests in it.

python run.py eval examples/smart-home    any fullcount command
python run.py test [PYTEST ARGUMENTS]     ruff, mypy, import-linter and pytest
"""

import hashlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
BIN = HOME / ("Scripts" if os.name == "nt" else "bin")
CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
# A worker holds up to 3 GB of models. It takes whole files, as their tests share a model or server.
WHOLE_SUITE = ["--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile", "--durations=10"]


def numpy_for_this_processor() -> list[str]:
    sys.path.insert(0, str(ROOT / "src"))
    from fullcount.models import processor

    return [processor.OLDER_NUMPY] if processor.lacking(processor.NUMPY_NEEDS) else []


def install(extras: str) -> None:
    """Done again only when pyproject.toml changes."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    done = HOME / f"installed-{digest}{extras}"
    if done.exists():
        return
    print(f"Installing fullcount{extras} into {HOME}; this happens once", file=sys.stderr)
    if not (HOME / "pyvenv.cfg").exists():
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    pip = [BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += numpy_for_this_processor()
    if not sys.dont_write_bytecode:
        pip.append("--no-compile")  # Python compiles the few modules that are used, by itself.
    if subprocess.call([*pip, "--editable", f"{ROOT}{extras}"], stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    done.touch()


def extras_for(arguments: list[str]) -> str:
    """These packages are large, so each waits until a command needs it."""
    kinds = set(map(kind_of, arguments))
    needed = {
        "home": "home" in kinds or arguments[:2] == ["init", "home"],
        "serve": arguments[:1] == ["serve"] or "--panel" in arguments,
        "speech": "watch" in kinds and arguments[0] == "watch",
        "synthesis": "watch" in kinds and arguments[0] == "eval",
    }
    names = ",".join(name for name, is_needed in needed.items() if is_needed)
    return names and f"[{names}]"


def kind_of(argument: str) -> str | None:
    try:
        settings = Path(argument, "feature.toml").read_bytes()
    except OSError:
        return None
    found = re.search(rb"""(?im)^\W*kind\s*=\s*["']\s*(\w+)""", settings)
    return found[1].decode().lower() if found else None


def main(arguments: list[str]) -> int:
    if arguments[:1] != ["test"]:
        install(extras_for(arguments))
        return subprocess.call([BIN / "python", "-m", "fullcount", *arguments])
    install("[dev]")
    for name, *rest in CHECKS if len(arguments) == 1 else ():
        if status := subprocess.call([BIN / name, *rest], cwd=ROOT):
            return status
    return subprocess.call(
        [BIN / "python", "-m", "pytest", *(arguments[1:] or WHOLE_SUITE)], cwd=ROOT
    )


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("fullcount needs Python 3.11 or later.")
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
