"""Load a watch feature from its folder. No model is loaded."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fullcount.adapters.encoder.entailment import Entailment
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.core.spec import Spec
from fullcount.features.watch import strategies
from fullcount.features.watch.entailment import BILINGUAL, ENGLISH, Verifier
from fullcount.features.watch.judge import Judge, Wishes
from fullcount.features.watch.logic import WatchLogic
from fullcount.features.watch.machine import Machine
from fullcount.features.watch.prompt import prefix
from fullcount.features.watch.rules import Rule
from fullcount.features.watch.strategies import Level, Profiles
from fullcount.files import rules as rule_files
from fullcount.files import settings, toml
from fullcount.files.watch_settings import WatchSettings
from fullcount.runtime import models
from fullcount.runtime.feature import Declaration
from fullcount.runtime.folder import kind_of
from fullcount.runtime.workshop import DiskWorkshop

_RULES = "rules.txt"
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
        return Machine(rules, self.settings.timing.cuts(), self.settings.timing.pace())

    def located(self, name: str) -> str:
        """An `hf:` name as it is, or a path from the feature's folder."""
        return name if name.startswith("hf:") else str(self.path / Path(name).expanduser())

    @functools.cached_property
    def workshop(self) -> DiskWorkshop:
        with self.document.blaming("judge", "encoder"):
            return DiskWorkshop(settings.listed(self.settings.judge.encoder), self.path)

    @functools.cached_property
    def verifiers(self) -> tuple[Entailment, Entailment]:
        judge = self.settings.judge
        return Entailment(self.located(judge.english)), Entailment(self.located(judge.multilingual))

    def declare(self, rules: Sequence[Rule]) -> Declaration:
        chosen = self.settings
        wishes = Wishes(chosen.language, chosen.messages)
        behaviour = chosen.model_dump(mode="json", exclude=_NOT_BEHAVIOUR, exclude_defaults=True)
        parts = {
            "settings": fingerprint(behaviour),
            "rules": fingerprint(rule_files.to_json(rules)),
            "judge": fingerprint([prefix(None).digest, ENGLISH, BILINGUAL]),
        }
        judge = Judge(self.workshop.encoder, Verifier(*self.verifiers), self.profiles, wishes)
        spec = Spec(kind="watch", parts=parts, has_fast_stage=True)
        return Declaration(
            logic=WatchLogic(spec, judge, rules, chosen.sensitivity, wishes),
            name=self.path.resolve().name,
            folder=self.path,
            model=chosen.model,
            context=chosen.context,
            repack=chosen.repack,
            timeout_s=chosen.timeout_s,
            encoders=tuple(self.workshop.names),
        )


def open_folder(path: Path) -> WatchFolder:
    path = path.expanduser()
    file = path if path.name == "feature.toml" else path / "feature.toml"
    if path.is_file() and path != file:
        raise InputError(f"{path}: is a file; name a watch feature's folder before it")
    if not file.is_file():
        lacks = "holds no feature.toml" if path.is_dir() else "no such folder"
        raise InputError(f"{path}: {lacks}. To start one, run: fullcount init watch {path}")
    document = toml.read(file)
    if (kind := kind_of(document)) != "watch":
        raise document.error([(["kind"], f'this needs a watch feature, not one of kind "{kind}"')])
    return of_document(document)


def of_document(document: toml.Document) -> WatchFolder:
    chosen = document.checked(WatchSettings)
    with document.blaming("model"):
        models.engine_of(chosen.model, document.path.parent)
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
    return WatchFolder(document, chosen, Profiles(chosen.judge.route_from, mapping))


def level_named(name: str) -> Level:
    for level in strategies.LEVELS:
        if name.strip().lower() == level:
            return level
    raise InputError(f'unknown sensitivity "{name}"{suggest(name, strategies.LEVELS)}')
