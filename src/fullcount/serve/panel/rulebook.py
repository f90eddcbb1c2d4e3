"""The rules as the panel shows, tries, edits and teaches them. Each edit goes to their file."""

from dataclasses import asdict, replace
from typing import Any, Literal

from fullcount.core.errors import InputError
from fullcount.core.speech import Final
from fullcount.core.text import plain
from fullcount.kinds.watch import quotes, wording
from fullcount.kinds.watch.events import FAILURES, Job, JudgeLost
from fullcount.kinds.watch.files import rule_edits
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.folder import level_named
from fullcount.kinds.watch.listening.session import Setup
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.windows import Window

# Which of a rule's lists of examples a text is in.
Side = Literal["fires", "quiet"] | None


class Rulebook:
    def __init__(self, setup: Setup) -> None:
        assert setup.rules.path
        self._folder, self._worker = setup.folder, setup.worker
        self._rules, self.path = setup.rules, setup.rules.path
        # For each rule and text: the side that it was on, and then each correction's, by its entry.
        self._sides: dict[tuple[str, str], dict[int | None, Side]] = {}
        self._deleted: dict[Rule | None, rule_edits.Edit] = {}

    @property
    def are_the_features(self) -> bool:
        return self.path == self._folder.rules_file

    def shown(self) -> list[dict[str, Any]]:
        muted = self._rules.muted()
        return [
            {"rule": asdict(rule), "read": reading(rule), "muted": muted.get(rule.id)}
            for rule in self._rules.current
        ]

    def change(self, was: Rule | None, now: Rule | None) -> None:
        """A rule that is added just after it was deleted goes back where it stood."""
        if now and (not was or now.text != was.text):
            now = self._as_typed(now, was)
        deletion = None if was else self._deleted.get(now)
        if not (deletion and rule_edits.take_back(self.path, deletion)):
            edit = rule_edits.change_rule(self.path, was, now)
            self._deleted = {} if now else {was: edit}
        self._rules.refresh()

    def set_sensitivity(self, name: str) -> None:
        level = level_named(name)
        rule_edits.change_setting(self._folder.document.path, "sensitivity", level)
        self._worker.level = level

    def teach(self, entry: int, name: str, text: str, side: Side) -> None:
        before = self._move(name, text, side)
        self._sides.setdefault((name, plain(text)), {None: before})[entry] = side

    def unteach(self, entry: int, name: str, text: str) -> None:
        """The latest of the text's other corrections holds again, if it has any."""
        others = {k: v for k, v in self._sides.get((name, plain(text)), {}).items() if k != entry}
        self._move(name, text, next(reversed(others.values()), None))
        self._sides[name, plain(text)] = others

    def tried(self, draft: Rule, text: str, *, waits: bool) -> dict[str, Any]:
        """The real judge's ruling, with `draft` among the other rules, which routing weighs.

        Unless it `waits` for the draft's own bar, which would hold up alerts, that may be cautious.
        """
        draft = replace(draft, off=False)
        rules = [draft, *(rule for rule in self._rules.current if rule.id != draft.id)]
        self._worker.start_if_stopped(rules)
        if waits:
            self._worker.measure([draft])
        window = Window(0, [Final(text, 0.0, 0.0)])
        judged, _ = self._worker.judge(Job(window=window, rules=rules))
        if isinstance(judged, JudgeLost):
            raise InputError(judged.reason)
        ruling = next((one for one in judged.rulings if one.rule == draft.id), None)
        if ruling and ruling.decision in FAILURES:
            raise InputError(f"the judge gave no ruling: {ruling.reason}")
        fires = ruling and ruling.decision == "alert" and quotes.locate(ruling.quote, window.pieces)
        return {"fires": bool(fires), "score": ruling and round(ruling.score, 2)}

    def _as_typed(self, rule: Rule, was: Rule | None) -> Rule:
        """It may open with an [id], as in the file, and may not copy another."""
        if named := rule_files.NAMED.fullmatch(rule.text):
            rule = replace(rule, id=named[1], text=named[2])
        if any(plain(one.text) == plain(rule.text) for one in self._rules.current if one != was):
            raise InputError("there is such a rule already")
        return rule

    def _move(self, name: str, text: str, side: Side) -> Side:
        """Gives the side that the text was on."""
        self._rules.refresh()
        rule = next((rule for rule in self._rules.current if rule.id == name), None)
        if rule is None:
            raise InputError(f'there is no longer a rule "{name}"')
        # The judge compares examples without letter case and punctuation.
        fires, quiet = (
            [one for one in texts if plain(one) != plain(text)]
            for texts in (rule.fires, rule.quiet)
        )
        was: Side = "fires" if len(fires) < len(rule.fires) else None
        was = was or ("quiet" if len(quiet) < len(rule.quiet) else None)
        if was != side:
            fires, quiet = fires + [text] * (side == "fires"), quiet + [text] * (side == "quiet")
            self.change(rule, replace(rule, fires=fires, quiet=quiet))
        return was


def reading(rule: Rule) -> dict[str, Any]:
    """How the rule was understood. Each trigger comes with its sort."""
    read = wording.read(rule.text)
    return {
        "triggers": [
            ["words" if one.words else "act" if one.is_act else "topic", str(one)]
            for one in read.triggers
        ],
        "exceptions": list(map(str, read.exceptions)),
        "unread": read.unread,
    }
