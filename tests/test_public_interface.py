"""The names that the docs show, and no more. Programs are written against them."""

import inspect
from operator import attrgetter

import pytest
import typer

import fullcount
from fullcount.cli import app

NAMES = (
    "Alert Device Feature FullcountError Notice Outcome Rule Watcher "
    "assert_passes load structured watch"
)
ARGUMENTS = {
    "load": "folder * model log lazy sealed",
    "assert_passes": "feature * corpus model min_accuracy latency_gate runs_dir",
    "structured": "schema instructions * model tools score fallback gate attempts tool_budget "
    "timeout_s tool_timeout_s max_tokens context json_mode log",
    "watch": "folder * model sensitivity rules me sealed",
    "Rule": "text * id fires quiet off",
    "Watcher.listen": "self source * on_alert on_notice on_text on_ready on_message "
    "real_time rate device",
    "Feature.__call__": "self text * lang area conversation",
    "Feature.acall": "self text * lang area conversation",
    "Device": "name kind room synonyms *",
}
MEMBERS = {
    "Watcher": "__enter__ __exit__ close events listen rules set_rules stop",
    "Alert": "at delay end message quote rule rule_text score speaker start to_json window",
    "Notice": "at detail kind reason rule to_json window",
    "Feature": "__call__ __enter__ __exit__ acall close devices fingerprint set_devices "
    "set_home warm",
    "Outcome": "attempts cause confidence fallback intent ms ok output params reason replies stage "
    "status sure to_json tool_calls",
}
VIEWS = "--out --junit --markdown --csv --record --runs-dir"
FLAGS = {
    "init": "--from --columns",
    "ask": "--json --model --models --model-only --lang --area",
    "eval": f"{VIEWS} --corpus --models --model --runs --tag --min-accuracy --model-only "
    "--no-latency-gate --columns --baseline --only-failed --round-trip --resume --jobs --cluster "
    "--stress "
    "--sensitivity --source-text --speaking-rate --audio --transcript --me --labels",
    "watch": "--json --sensitivity --model --models --rules --show-text --save-transcript "
    "--real-time --rate --device --panel --port --notify --sound --hide-quote --on-alert "
    "--me --sealed",
    "serve": "--host --port --wyoming --home-assistant --allow --model --models --log --sealed",
    "correct": "--area --earlier --home-assistant --from --undo --model --models --lang",
    "profiles": "--json",
    "label": "--out --runs-dir",
    "calibrate": "--fresh --runs-dir",
    "report": "--out --runs-dir",
    "compare": "--json --runs-dir",
    "runs": "--last --runs-dir",
    "rescore": "--labels --gate --min-accuracy --no-latency-gate --out --tag --runs-dir",
    "export": VIEWS,
    "audit": "--out",
    "seal": "--runs-dir",
    "harvest": "--out --feature",
    "doctor": "--models --model",
}


def test_the_public_names():
    assert sorted(fullcount.__all__) == NAMES.split()
    assert all(callable(getattr(fullcount, name)) for name in fullcount.__all__)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arguments_keep_their_names_and_order(name):
    in_order, _, by_name = ARGUMENTS[name].partition("*")
    found = list(inspect.signature(attrgetter(name)(fullcount)).parameters)
    assert found[: len(in_order.split())] == in_order.split()
    assert set(found) == {*in_order.split(), *by_name.split()}


@pytest.mark.parametrize("name", MEMBERS)
def test_classes_keep_their_members(name):
    found = getattr(fullcount, name)
    assert set(MEMBERS[name].split()) <= {*dir(found), *inspect.get_annotations(found)}


def test_commands_keep_their_flags():
    found = {
        name: {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        for name, command in typer.main.get_command(app).commands.items()
    }
    assert found == {name: set(flags.split()) for name, flags in FLAGS.items()}
