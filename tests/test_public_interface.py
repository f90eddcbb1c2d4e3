"""Programs are written against these names. Add to the lists; never change or remove."""

import inspect

import pytest
import typer

import fullcount
from fullcount.cli import app

NAMES = "Device Feature FullcountError Outcome assert_passes load structured"
ARGUMENTS = {
    "load": "folder * model log lazy",
    "assert_passes": "feature * corpus model min_accuracy latency_gate runs_dir",
    "structured": "schema instructions * model tools score fallback gate attempts tool_budget "
    "timeout_s tool_timeout_s max_tokens context json_mode log",
    "Device": "name kind room synonyms *",
}
MEMBERS = {
    "Feature": "__call__ __enter__ __exit__ acall close devices set_devices warm",
    "Outcome": "attempts cause confidence fallback intent ms ok output params reason replies stage "
    "status sure to_json tool_calls",
}
VIEWS = "--out --junit --markdown --csv --record --runs-dir"
FLAGS = {
    "init": "--from --columns",
    "ask": "--json --model --model-only --lang",
    "eval": f"{VIEWS} --corpus --models --runs --tag --min-accuracy --model-only --no-latency-gate "
    "--columns --baseline --only-failed --round-trip --resume --jobs --cluster",
    "report": "--out --runs-dir",
    "compare": "--json --runs-dir",
    "runs": "--last --runs-dir",
    "rescore": "--gate --min-accuracy --no-latency-gate --out --tag --runs-dir",
    "export": VIEWS,
    "harvest": "--out --feature",
    "doctor": "--models",
}


def test_the_public_names():
    assert sorted(fullcount.__all__) == NAMES.split()
    assert all(callable(getattr(fullcount, name)) for name in fullcount.__all__)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arguments_keep_their_names_and_order(name):
    in_order, _, by_name = ARGUMENTS[name].partition("*")
    found = list(inspect.signature(getattr(fullcount, name)).parameters)
    assert found[: len(in_order.split())] == in_order.split()
    assert set(found) == {*in_order.split(), *by_name.split()}


@pytest.mark.parametrize("name", MEMBERS)
def test_classes_keep_their_members(name):
    assert set(MEMBERS[name].split()) <= set(dir(getattr(fullcount, name)))


def test_commands_keep_their_flags():
    found = {
        name: {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        for name, command in typer.main.get_command(app).commands.items()
    }
    assert found == {name: set(flags.split()) for name, flags in FLAGS.items()}
