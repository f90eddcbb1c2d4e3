"""Load a watch feature from its folder. No model is loaded."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.core.model import Prefix
from fullcount.core.spec import Spec
from fullcount.engine.declaration import Declaration
from fullcount.engine.fast.store import FitStore
from fullcount.engine.loop import Mode
from fullcount.files import settings, toml
from fullcount.kinds.kind import name_in
from fullcount.kinds.watch import opinion, quotes, strategies, weights, wording
from fullcount.kinds.watch.background import Background
from fullcount.kinds.watch.cascade import Cascade
from fullcount.kinds.watch.entailment import Proposer
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.glosses import Glosses
from fullcount.kinds.watch.judge import Judge
from fullcount.kinds.watch.logic import WatchLogic
from fullcount.kinds.watch.machine import Machine
from fullcount.kinds.watch.prompt import ModelVerifier
from fullcount.kinds.watch.recordings import AsksEveryRule
from fullcount.kinds.watch.routing import Router
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import WatchSettings
from fullcount.kinds.watch.strategies import Level, Profiles
from fullcount.kinds.watch.verifier import Verifier
from fullcount.models import names as model_names
from fullcount.models import recorded
from fullcount.models.encoder import source as encoder_source
from fullcount.models.encoder.entailment import Entailment

_RULES = "rules.txt"
# The code and data that read a rule and rule on a window. An edit to any may change the alerts.
_JUDGE_FILES = (
    *(f"kinds/watch/{name}" for name in ("*.py", "files/rules.py", "weights.json", "head.npy")),
    "language/**/talk.txt",
    "language/**/rules.py",
    "language/**/rules.toml",
    "language/**/claims.py",
)
_NOT_BEHAVIOUR = {"kind", "gate", "model", "format", "rules", "sensitivity", "voices"}


@dataclass(frozen=True)
class WatchFolder:
    document: toml.Document
    settings: WatchSettings
    profiles: Profiles

    @property
    def path(self) -> Path:
        return self.document.path.parent

    @property
    def rules_file(self) -> Path:
        """Where the rules stand, which may be feature.toml itself."""
        named = self.settings.rules or _RULES
        return (
            self.path / Path(named).expanduser() if isinstance(named, str) else self.document.path
        )

    def rules(self, *, required: bool = True) -> tuple[Rule, ...]:
        """A folder that is only evaluated on scenarios with their own rules needs none."""
        given = self.settings.rules
        if isinstance(given, list) and given:
            return rule_files.of_tables(self.document, given)
        if not given and not self.rules_file.exists():
            if not required:
                return ()
            raise InputError(f"{self.path}: has no rules; write them in {_RULES}, one a line")
        return rule_files.read(self.rules_file)

    def machine(self, rules: Sequence[Rule]) -> Machine:
        timing = self.settings.timing
        return Machine(rules, timing.cuts(), timing, self.settings.me)

    @property
    def live_speakers(self) -> tuple[str, ...]:
        """Who speaks into a system microphone and into `other_device`, if there is one."""
        return (self.settings.me or "me", "other side") if self.settings.speech.other_device else ()

    def with_me(self, me: str | None) -> "WatchFolder":
        return replace(self, settings=self.settings.model_copy(update={"me": me})) if me else self

    def classifiers(self, rules: Sequence[Rule]) -> tuple[Entailment, ...]:
        """The entailment models that these rules may need."""
        if not wording.need_judge(rules):
            return ()
        has_chinese = any(quotes.has_chinese(rule.text) for rule in rules)
        return self.verifiers[: 1 + (has_chinese or self.settings.speech.languages != ["en"])]

    def located(self, name: str) -> str:
        """An `hf:` name as it is, or a path from the feature's folder."""
        return name if name.startswith("hf:") else str(self.path / Path(name).expanduser())

    @functools.cached_property
    def fits(self) -> FitStore:
        with self.document.blaming("judge", "encoder"):
            return FitStore(settings.listed(self.settings.judge.encoder), self.path)

    @functools.cached_property
    def verifiers(self) -> tuple[Entailment, Entailment]:
        judge = self.settings.judge
        return Entailment(self.located(judge.english)), Entailment(self.located(judge.multilingual))

    @functools.cached_property
    def notes(self) -> tuple[str, ...]:
        """One for each model under [judge] that the score's weights were not fitted with."""
        chosen = self.settings.judge.model_dump()
        return tuple(
            f'{self.document.path}: the score\'s weights were fitted with {role} = "{name}". '
            "With another model, check the sensitivity levels with: fullcount calibrate"
            for role, name in weights.fitted().models.items()
            if settings.listed(chosen[role]) != (name,)
        )

    def model_for(self, rules: Sequence[Rule]) -> str:
        """Unless one is named, a language model is used only for Chinese, where it gains much."""
        judged = [rule for rule in rules if wording.need_judge([rule])]
        has_chinese = any(quotes.has_chinese(rule.text) for rule in judged)
        return self.settings.model or (weights.fitted().second_opinion if has_chinese else "none")

    def declare(self, rules: Sequence[Rule]) -> Declaration:
        chosen, router, glosses = self.settings, Router(self.fits.encoder), Glosses()
        english, multilingual = self.verifiers
        fitted = weights.fitted(), weights.head(english.name)
        proposer = Proposer(english, multilingual, Background(english), *fitted)
        by_model = ModelVerifier(chosen.language, chosen.messages)

        def judge(mode: Mode) -> Judge:
            is_alone = mode.model and (chosen.judge.alone or not mode.fast)
            if mode.recorded_job:
                # A recording is replayed as it was made, whatever the settings say now.
                is_alone = mode.recorded_job != opinion.JOB
            if is_alone:
                verifier: Verifier = replace(by_model, compact=mode.compact)
            elif mode.model:
                verifier = Cascade(replace(proposer, glosses=glosses), mode.compact)
            else:
                verifier = Cascade(proposer)
            judge_type = AsksEveryRule if mode.recorded_job == recorded.ONLY_JOB else Judge
            return judge_type(router, verifier, self.profiles, mode.fast)

        behaviour = chosen.model_dump(mode="json", exclude=_NOT_BEHAVIOUR, exclude_defaults=True)
        judges = [] if chosen.judge.alone else [one.name for one in self.classifiers(rules)]
        models = (*judges, *map(self.located, chosen.speech.models))
        parts = {
            "settings": fingerprint(behaviour),
            "rules": fingerprint(rule_files.to_json(rules)),
            "sensitivity": fingerprint(chosen.sensitivity),
            "judge": _judge_fingerprint(),
            **encoder_source.parts([*self.fits.names, *models]),
        }
        spec = Spec(
            kind="watch",
            parts=parts,
            gate=chosen.gate.gate(),
            has_fast_stage=True,
            notes=(*self.notes, *wording.notes(rules)),
        )
        first_prefix = by_model.prefix if chosen.judge.alone else Prefix(())
        suggests_in = chosen.language if chosen.messages else None
        return Declaration(
            logic=WatchLogic(
                spec, judge, router, rules, chosen.sensitivity, first_prefix, suggests_in, glosses
            ),
            name=self.path.resolve().name,
            folder=self.path,
            model=self.model_for(rules),
            context=chosen.context,
            repack=chosen.repack,
            timeout_s=chosen.timeout_s,
            encoders=tuple(self.fits.names) if wording.need_judge(rules) else (),
            other_models=models,
        )


@functools.cache
def _judge_fingerprint() -> str:
    package = Path(__file__).parents[2]
    files = sorted(path for pattern in _JUDGE_FILES for path in package.glob(pattern))
    return fingerprint([path.read_text(encoding="latin-1") for path in files])


def open_folder(path: Path) -> WatchFolder:
    path = path.expanduser()
    file = path if path.name == "feature.toml" else path / "feature.toml"
    if path.is_file() and path != file:
        raise InputError(f"{path}: is a file; name a watch feature's folder before it")
    if not file.is_file():
        lacks = "holds no feature.toml" if path.is_dir() else "no such folder"
        raise InputError(f"{path}: {lacks}. To start one, run: fullcount init watch {path}")
    document = toml.read(file)
    if (kind := name_in(document)) != "watch":
        raise document.error([(["kind"], f'this needs a watch feature, not one of kind "{kind}"')])
    return of_document(document)


def of_document(document: toml.Document) -> WatchFolder:
    chosen = document.checked(WatchSettings)
    with document.blaming("model"):
        model_names.engine_of(chosen.model or "none", document.path.parent)
    mapping: Any = chosen.profiles.model_dump(exclude_none=True)
    problems = []
    for path, levels in mapping.items():
        known = [name for name, one in strategies.STRATEGIES.items() if one.path == path]
        problems += [
            (["profiles", path, level], f'no {path} strategy is "{name}"{suggest(name, known)}')
            for level, name in levels.items()
            if name not in known
        ]
    if problems:
        raise document.error(problems)
    is_alone = chosen.judge.alone and chosen.model not in (None, "none")
    return WatchFolder(document, chosen, Profiles(chosen.judge.route_from, mapping, not is_alone))


def level_named(name: str) -> Level:
    for level in strategies.LEVELS:
        if name.strip().lower() == level:
            return level
    raise InputError(f'unknown sensitivity "{name}"{suggest(name, strategies.LEVELS)}')
