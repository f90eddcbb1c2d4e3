"""Read a saved run into a few bytes a case, from which every figure is worked out."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import canonical
from fullcount.evaluate.store import Line, Run

# What happened in at least one of a case's calls. A case is right only if it always was.
WRONG, FALLBACK, ERROR, OUTAGE, UNRUN, WRONG_PARAMS, REPLIED, UNDECODED, WRONG_ACTION, CHANGED = (
    1 << bit for bit in range(10)
)
# The same faults, where no outage was the cause.
OWN_WRONG, OWN_WRONG_PARAMS = 1 << 10, 1 << 11
ANY_FAULT = WRONG | WRONG_PARAMS | WRONG_ACTION


@dataclass
class Cases:
    """What scoring needs to know of each case."""

    labels: list[str | None] = field(default_factory=list)
    languages: list[str | None] = field(default_factory=list)
    has_params: bytearray = field(default_factory=bytearray)
    leaked: bytearray = field(default_factory=bytearray)
    baseline: list[bool | None] = field(default_factory=list)


class Tally:
    """One pass: a model, as shipped or alone, over all the cases."""

    def __init__(self, planned: dict[str, Any], count: int, repeats: int) -> None:
        self.planned, self._repeats = planned, repeats
        self.flags = array("H", bytes(2 * count))
        # Where the call that stands for each case is in the results: its first fault, if any.
        self.shown = array("q", [-1]) * count
        self.stages: list[str | None] = [None] * count
        self.got: list[str | None] = [None] * count
        self.latencies: dict[str | None, array[float]] = defaultdict(lambda: array("d"))
        self.stage_latencies: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self.tokens, self.answered_as = Counter[str](), Counter[str]()
        self.right_calls = 0
        self.start: Line = {}
        self.concurrent = False
        self.halt: str | None = None
        self._seen = bytearray(count * repeats)
        self._answers = array("q", bytes(8 * count * (repeats > 1)))
        self._names: dict[str | None, str | None] = {}

    def add(self, offset: int, line: Line) -> None:
        if line["type"] == "start":
            self.start, self.halt = line, None
            self.concurrent |= line["concurrent"]
        elif line["type"] == "halt":
            self.halt = line["reason"]
        elif (
            line["type"] == "call"
            and not self._seen[at := line["case"] * self._repeats + line["run"]]
        ):
            self._seen[at] = 1
            self._add_call(offset, line)

    def finish(self) -> None:
        at = self._seen.find(0)
        while at >= 0:
            self.flags[at // self._repeats] |= UNRUN | WRONG | ERROR | WRONG_PARAMS
            at = self._seen.find(0, at + 1)

    def _add_call(self, offset: int, line: Line) -> None:
        case, outage = line["case"], line.get("cause") == "outage"
        flags = {"answered": 0, "fell_back": FALLBACK, "failed": ERROR}[line["status"]]
        if line["correct"]:
            self.right_calls += 1
        else:
            flags |= WRONG | (OUTAGE if outage else OWN_WRONG)
        if not line["correct"] or line.get("params_ok") is False:
            flags |= WRONG_PARAMS | (0 if outage else OWN_WRONG_PARAMS)
        if "wrong_action" in line:
            flags |= WRONG_ACTION
        if exchanges := line.get("exchanges"):
            if not outage:
                flags |= REPLIED if exchanges[0]["decodes"] else REPLIED | UNDECODED
            for exchange in exchanges:
                reply = exchange["reply"]
                for key in ("prompt_tokens", "written_tokens"):
                    if key in reply:
                        self.tokens[key] += reply[key]
                if "answered_as" in reply:
                    self.answered_as[reply["answered_as"]] += 1
        if not outage and "ms" in line:
            self.latencies[line.get("host")].append(line["ms"])
            self.stage_latencies[line["stage"]].append(line["ms"])
        first = self.shown[case] < 0
        if self._answers and not outage:
            answer = hash(canonical([line["status"], line["output"]])) or 1
            flags |= CHANGED if self._answers[case] not in (0, answer) else 0
            self._answers[case] = answer
        if first or flags & ANY_FAULT & ~self.flags[case]:
            self.shown[case] = offset
            self.stages[case] = self._names.setdefault(line["stage"], line["stage"])
            self.got[case] = self._names.setdefault(line.get("got"), line.get("got"))
        self.flags[case] |= flags


@dataclass(frozen=True)
class Tallied:
    cases: Cases
    passes: list[Tally]
    finished: bool


def read(run: Run) -> Tallied:
    header, cases, names = run.header, Cases(), dict[Any, Any]()
    try:
        for case in run.cases():
            label, language = case.get("label"), case.get("meta", {}).get("lang")
            language = None if language is None else str(language).strip().lower()
            cases.labels.append(names.setdefault(label, label))
            cases.languages.append(names.setdefault(language, language))
            expected = case["expected"]
            cases.has_params.append(
                header["cases"]["intents"]
                and isinstance(expected, dict)
                and bool(expected.get("params"))
            )
            cases.leaked.append("leaked" in case)
            cases.baseline.append(case.get("baseline"))
        passes = [
            Tally(one, len(cases.labels), header["options"]["runs"]) for one in header["passes"]
        ]
        finished = False
        for offset, line in run.lines():
            finished = line["type"] == "end"
            if "pass" in line:
                passes[line["pass"]].add(offset, line)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{run.folder}: the run's files are damaged ({error!r})") from error
    for tally in passes:
        tally.finish()
    return Tallied(cases, passes, finished)
