import json
from pathlib import Path

import pytest
from support.features import ROOT

import fullcount


@pytest.fixture
def written():
    """The example's home.json, to be changed at will."""
    return json.loads((ROOT / "examples" / "house" / "home.json").read_text(encoding="utf-8"))


@pytest.fixture
def folder(written):
    made = Path("house")
    made.mkdir()
    (made / "feature.toml").write_text('kind = "home"\nlanguage = "en"\nmodel = "none"\n')
    (made / "home.json").write_text(json.dumps(written, indent=1))
    return made


@pytest.fixture
def home(folder):
    return fullcount.load(folder)
