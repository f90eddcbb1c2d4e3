"""The "code" part of a fingerprint follows the user's own imports."""

import importlib
import os
import sys
import threading
from pathlib import Path

import pytest

import fullcount
from fullcount.engine import imports
from fullcount.engine.feature import declaration_of
from fullcount.engine.sources import source_fingerprint, texts
from fullcount.kinds.folder import declare
from fullcount.serve.versions import Versions

FILES = {
    "entry.py": "import json, numpy\nfrom shop_maker import make\nbuilt = make(1)\n"
    "def run(text: str, other: str = ''):\n    from shop.rules import decide\n",
    "shop_maker.py": "def make(n):\n    return lambda text: n\n",
    "shop/__init__.py": "",
    "shop/rules.py": "from . import words\nfrom .deep.table import ROWS\nimport entry\n",
    "shop/words.py": "import importlib\nimportlib.import_module('shop_late')\n",
    "shop/deep/table.py": "from ..limits import *\n",
    "shop/limits.py": "",
    "shop_late.py": "",
    "unused.py": "",
}


@pytest.fixture(autouse=True)
def _files():
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    yield
    for name in ("shop_maker", "shop", "shop.limits"):
        sys.modules.pop(name, None)


def changes(fingerprint, name):
    before = fingerprint()
    Path(name).write_text(FILES[name] + "\nEDITED = 1\n")
    return fingerprint() != before


@pytest.mark.parametrize("name", FILES)
def test_an_edit_counts_in_any_file_that_the_function_imports_and_in_no_other(name):
    function = imports.find("entry.py:run", Path())
    del sys.modules["shop_maker"]
    assert changes(lambda: source_fingerprint(function), name) == (name != "unused.py")


def test_installed_packages_are_left_out():
    imports.find("entry.py:run", Path())
    assert sorted(texts([Path("entry.py")])) == sorted(list(FILES.values())[:-1])


def test_the_file_that_builds_a_function_counts_as_well_as_the_one_that_defines_it():
    assert changes(lambda: source_fingerprint(imports.find("entry.py:built", Path())), "entry.py")


@pytest.mark.parametrize(
    "use",
    [
        '[tools.run]\nfunction = "entry.py:run"',
        '[score]\na = "entry.py:run"',
        '[translators.es]\nto_english = "entry.py:run"',
        '[translators.es]\nto_english = ["python", "entry.py"]',
    ],
)
def test_all_code_that_a_folder_names_counts(use):
    head = 'kind = "structured"\nmodel = "m"\ninstructions = "Go."\nschema = {type = "object"}\n'
    Path("feature.toml").write_text(head + use)
    assert changes(lambda: declare(Path()).logic.spec.parts["code"], "shop/limits.py")


@pytest.mark.parametrize("use", [lambda f: {"fallback": f}, lambda f: {"score": {"a": f}}])
def test_a_fallback_or_comparison_given_in_python_counts(use):
    def code():
        given = use(imports.find("entry.py:run", Path()))
        feature = fullcount.structured({"type": "object"}, "Go.", model="m", **given)
        return declaration_of(feature).logic.spec.parts["code"]

    assert changes(code, "shop/limits.py")


def test_an_edit_of_the_same_size_within_a_second_is_what_runs(monkeypatch):
    """Python's cached bytecode is kept by the file's size and its time in whole seconds."""
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for number in (1, 2):
        Path("quick.py").write_text(f"NUMBER = {number}\n")
        os.utime("quick.py", (1e9, 1e9))
        assert imports.find("quick.py:NUMBER", Path()) == number


@pytest.mark.parametrize(
    ("name", "result"),
    [("shop_maker.py", "broken"), ("entry.py", "loaded"), ("shop_late.py", "loaded")],
)
def test_a_server_takes_up_only_code_that_it_will_really_run(name, result):
    """Of these, only shop_maker.py has been imported by Python, which does not read it again."""
    Path("replies.json").write_text('{"replies": {}}')
    Path("feature.toml").write_text(
        'kind = "structured"\nmodel = "replay:replies.json"\ninstructions = "Go."\n'
        'schema = {type = "object"}\ntools.run.function = "entry.py:run"\n'
    )
    versions, stopping, told = Versions(".", None), threading.Event(), []
    versions.load()
    before = versions.declared.logic.spec.parts["code"]
    Path(name).write_text(FILES[name] + "EDITED = 1\n")
    versions.follow_edits(stopping, lambda word: (told.append(word), stopping.set()))
    is_new = versions.declared.logic.spec.parts["code"] != before
    assert (told, is_new) == ([result], result == "loaded")


def with_tool(folder, reference="entry.py:run"):
    Path(folder, "feature.toml").write_text(
        'kind = "structured"\nmodel = "m"\nschema = {type = "object"}\n'
        f'tools.run.function = "{reference}"\n'
    )
    return fullcount.load(folder, lazy=True)


@pytest.mark.parametrize("reference", ["entry.py:run", "shop_maker:tool"])
def test_a_second_load_refuses_an_edited_module_until_it_is_reloaded(reference):
    code = FILES["shop_maker.py"] + "def tool(text: str): ...\n"
    Path("shop_maker.py").write_text(code)
    first = with_tool(".", reference).fingerprint
    Path("shop_maker.py").write_text(code + "EDITED = 1\n")
    with pytest.raises(fullcount.FullcountError, match=r"shop_maker\.py: was edited after"):
        with_tool(".", reference)
    importlib.reload(sys.modules["shop_maker"])
    assert with_tool(".", reference).fingerprint != first


def test_a_copy_of_a_feature_never_runs_the_originals_module_in_place_of_its_own():
    Path("copy").mkdir()
    for name in ("entry.py", "shop_maker.py"):
        Path("copy", name).write_text(FILES[name])
    with_tool(".")
    with_tool("copy")
    Path("copy/shop_maker.py").write_text("def make(n): ...\n")
    with pytest.raises(fullcount.FullcountError, match=r"copy/shop_maker\.py: Python has imported"):
        with_tool("copy")


def test_nor_a_module_in_the_originals_package():
    for folder, answer in ((".", 1), ("copy", 2)):
        Path(folder, "shop").mkdir(parents=True, exist_ok=True)
        Path(folder, "shop/__init__.py").touch()
        Path(folder, "shop/limits.py").write_text(f"def tool(text: str):\n    return {answer}\n")
    with_tool(".", "shop.limits:tool")
    with pytest.raises(fullcount.FullcountError, match=r"copy/shop/.*: Python has imported"):
        with_tool("copy", "shop.limits:tool")


def test_a_reload_also_serves_for_a_module_that_was_imported_after_the_first_load():
    first = with_tool(".").fingerprint
    late = importlib.import_module("shop.limits")
    Path("shop/limits.py").write_text("EDITED = 1\n")
    with pytest.raises(fullcount.FullcountError, match=r"limits\.py: was edited after"):
        with_tool(".")
    importlib.reload(late)
    assert with_tool(".").fingerprint != first


def test_an_edit_after_a_reload_is_refused_too():
    with_tool(".")
    Path("shop_maker.py").write_text(FILES["shop_maker.py"] + "EDITED = 1\n")
    importlib.reload(sys.modules["shop_maker"])
    Path("shop_maker.py").write_text(FILES["shop_maker.py"] + "EDITED = 22\n")
    with pytest.raises(fullcount.FullcountError, match=r"shop_maker\.py: was edited after"):
        with_tool(".")


def test_so_is_one_between_the_users_own_import_and_the_first_load(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.syspath_prepend(Path.cwd())
    module = importlib.import_module("shop_maker")
    Path("shop_maker.py").write_text(FILES["shop_maker.py"] + "EDITED = 1\n")
    with pytest.raises(fullcount.FullcountError, match=r"shop_maker\.py: was edited after"):
        with_tool(".")
    importlib.reload(module)
    assert with_tool(".").fingerprint


def test_a_file_that_was_only_touched_since_its_import_is_taken(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.syspath_prepend(Path.cwd())
    importlib.import_module("shop_maker")
    os.utime("shop_maker.py", (4e9, 4e9))
    assert with_tool(".").fingerprint


def test_a_named_file_runs_the_reloaded_code_of_what_it_imports():
    assert imports.find("entry.py:built", Path())("") == 1
    Path("shop_maker.py").write_text("def make(n):\n    return lambda text: n + 1\n")
    importlib.reload(sys.modules["shop_maker"])
    assert imports.find("entry.py:built", Path())("") == 2


def test_a_module_that_still_holds_a_reloaded_ones_old_code_is_refused():
    Path("shop/limits.py").write_text("from shop_maker import make\ndef tool(text: str): ...\n")
    with_tool(".", "shop.limits:tool")
    Path("shop_maker.py").write_text(FILES["shop_maker.py"] + "EDITED = 1\n")
    importlib.reload(sys.modules["shop_maker"])
    with pytest.raises(fullcount.FullcountError, match=r'limits\.py: still has the "make"'):
        with_tool(".", "shop.limits:tool")
    importlib.reload(sys.modules["shop.limits"])
    assert with_tool(".", "shop.limits:tool").fingerprint


def test_a_server_takes_up_an_edit_of_a_file_that_is_named_in_another_folder():
    Path("replies.json").write_text('{"replies": {}}')
    Path("shop/schema.json").write_text('{"type": "object"}')
    Path("feature.toml").write_text(
        'kind = "structured"\nmodel = "replay:replies.json"\nschema = "shop/schema.json"\n'
    )
    versions, stopping, told = Versions(".", None), threading.Event(), []
    versions.load()
    Path("shop/schema.json").write_text('{"type": "object", "required": []}')
    giving_up = threading.Timer(20, stopping.set)
    giving_up.start()
    versions.follow_edits(stopping, lambda word: (told.append(word), stopping.set()))
    giving_up.cancel()
    assert told == ["loaded"]
