"""Processors and systems unlike this one."""

import ctypes
import os
import platform
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from support import tiny_models
from support.features import intent_folder, labelled, needs

from fullcount.models import processor
from fullcount.models.embedded import native

CASES = [labelled("turn the lamp on", "light.on")]


def emulated(cpu, *arguments):
    if platform.machine() != "x86_64":
        pytest.skip("this Python is not for x86")
    needs(shutil.which("qemu-x86_64"), "qemu-user")
    command = ["qemu-x86_64", "-cpu", cpu, sys.executable, "-m", "fullcount", *map(str, arguments)]
    # Where the host fixes OpenBLAS's kernels, they are for its processor and not the emulated one.
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=240, check=False
    )


@pytest.mark.real
def test_without_avx2_doctor_and_a_call_say_what_to_use_instead():
    folder = intent_folder(CASES, model=tiny_models.gguf_file(Path("m.gguf").resolve(), "llama"))
    for command, code in ((["doctor", folder], 1), (["eval", folder, "--model-only"], 3)):
        done = emulated("Nehalem", *command)
        said = " ".join((done.stdout + done.stderr).split())
        assert done.returncode == code, said
        assert "needs AVX2, FMA, F16C, BMI2" in said
        assert "Name an Ollama" in said


@pytest.mark.real
def test_without_avx2_a_feature_with_no_embedded_model_answers():
    done = emulated("Nehalem", "ask", intent_folder(CASES), "could you make the lamp come on")
    assert (done.returncode, "light.on" in done.stdout) == (0, True), done.stderr


@pytest.mark.real
def test_on_a_virtual_machines_default_processor_doctor_runs_or_names_the_numpy_that_does():
    done = emulated("qemu64", "doctor", intent_folder(CASES))
    is_too_new = tuple(map(int, metadata.version("numpy").split(".")[:2])) >= (2, 4)
    assert done.returncode == (3 if is_too_new else 0)
    assert ("pip install 'numpy<2.4'" in done.stderr) is is_too_new


def test_a_missing_libgomp_is_named_with_its_package(cli, monkeypatch):
    def lacking(path):
        raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")

    assert processor.lacking(["sse4_2"]) == []
    monkeypatch.setattr(ctypes, "CDLL", lacking)
    monkeypatch.setattr(native, "library", native.library.__wrapped__)
    done = cli("doctor", intent_folder(CASES, model="hf:owner/repo"))
    assert (done.code, "apt install libgomp1" in " ".join(done.out.split())) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only the Linux build has OpenMP")
@pytest.mark.parametrize(("chosen", "spins"), [({}, "1000"), ({"GOMP_SPINCOUNT": "7"}, "7")])
def test_waiting_threads_soon_sleep_unless_the_user_says_otherwise(chosen, spins):
    code = "from fullcount.models.embedded import native; native.library()"
    environment = {**os.environ, "OMP_DISPLAY_ENV": "verbose", **chosen}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    )
    assert f"GOMP_SPINCOUNT = '{spins}'" in done.stderr


def test_doctor_finds_a_model_that_is_larger_than_the_memory(cli):
    with Path("huge.gguf").open("wb") as file:
        file.truncate(2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    done = cli("doctor", intent_folder(CASES), "--models", "huge.gguf")
    Path("huge.gguf").unlink()
    assert (done.code, "names smaller ones" in " ".join(done.out.split())) == (1, True)
