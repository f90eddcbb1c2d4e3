"""Carry out what a run plans and has not done yet. A fresh run and a resumed one take one path."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from fullcount.core.batches import read_ahead
from fullcount.core.errors import FullcountError, InputError
from fullcount.core.model import ModelInfo
from fullcount.core.text import visible
from fullcount.core.threads import in_flight
from fullcount.engine.driver import check_model
from fullcount.evaluate.cases import tally
from fullcount.evaluate.cases.measurer import ChildMeasurer, LocalMeasurer, Measurer, Recipe, Task
from fullcount.evaluate.cases.plan import RunRequest
from fullcount.evaluate.cases.records import Call, CaseHeader, CasePass, Prompt, Start, StoredCase
from fullcount.evaluate.records import End, Halt
from fullcount.evaluate.store import Run, StoreError, Write
from fullcount.models import downloads, progress
from fullcount.models import names as model_names

# The other engines already use every core, or have nothing to wait for.
_TAKES_JOBS = ("ollama", "openai", "function")


def check_models(asked: RunRequest, planned: Sequence[CasePass]) -> dict[str, str]:
    """Why each model that cannot run cannot, found now so that nobody learns it an hour in."""
    if asked.own.cluster:
        return {}  # It is the workers that need the models.
    names, errors = {one.place: one.model for one in planned}, dict[str, FullcountError]()
    is_fitted = any(one.subject == "feature" for one in planned)
    downloads.fetch(asked.declared.encoders if is_fitted else (), list(names))
    for place in names:
        try:
            if model_names.engine_of(place, Path()) == "embedded":
                from fullcount.models.embedded import source

                source.locate(place)
            else:
                check_model(asked.declared, place)
        except FullcountError as error:
            errors[place] = error
    if len(errors) < len(names):
        for place, problem in errors.items():
            progress.say(visible(f"{names[place]} will not run: {problem}"))
    elif all(isinstance(error, InputError) for error in errors.values()):
        raise InputError.listing([str(error) for error in errors.values()])
    return {place: str(error) for place, error in errors.items()}


class Runner:
    def __init__(self, run: Run[CaseHeader], asked: RunRequest, unfit: Mapping[str, str]) -> None:
        """`unfit` is what `check_models` gave."""
        self._run, self._subject, self._scoring = run, asked.subject, asked.scoring
        self._jobs, self._cluster, self._unfit = asked.own.jobs, asked.own.cluster, unfit
        self._planned, self._repeats = run.header.passes, run.header.options.runs
        # For each pass, a byte for each call: whether it has been made.
        self._done = [bytearray(run.header.cases.count * self._repeats) for _ in self._planned]
        self._infos: dict[str, ModelInfo] = {}
        self._prompts: set[str] = set()

    def measure(self) -> None:
        """One model after another, each released before the next, so that none slows another."""
        try:
            with self._run.writer() as write:
                had_ended = self._catch_up()
                left = [number for number, done in enumerate(self._done) if not all(done)]
                for place in dict.fromkeys(self._planned[number].place for number in left):
                    numbers = [n for n in left if self._planned[n].place == place]
                    self._run_model(place, numbers, write)
                if left or not had_ended:
                    write(End.now())
        except StoreError as error:
            hint = f"to finish the run: fullcount eval --resume {self._run.folder}"
            raise StoreError(f"{error}\n{hint}") from error

    def _catch_up(self) -> bool:
        """Note what the run already holds, and say whether it had ended."""
        event = None
        for _, event in tally.events(self._run, Call):
            if isinstance(event, Call):
                self._done[event.number][event.case * self._repeats + event.run] = 1
            elif isinstance(event, Start):
                self._infos[self._planned[event.number].place] = event.info
            elif isinstance(event, Prompt):
                self._prompts.add(event.id)
        return isinstance(event, End)

    def _run_model(self, place: str, numbers: list[int], write: Write) -> None:
        problem = self._unfit.get(place, "")
        if not problem:
            try:
                with closing(self._measurer(place)) as measurer:
                    while numbers:
                        self._run_pass(measurer, numbers[0], write)
                        numbers.pop(0)
            except (StoreError, _ChangedError):
                raise
            except FullcountError as error:
                problem = str(error)
        for number in numbers:
            write(Halt(number=number, reason=problem))

    def _measurer(self, place: str) -> Measurer:
        subject, scoring = self._subject, self._scoring
        if self._cluster:
            from fullcount.evaluate.cases.cluster import ClusterMeasurer

            return ClusterMeasurer(self._cluster, subject, scoring, place)
        is_borrowed = subject.declared.in_use and place == subject.declared.model
        is_embedded = model_names.engine_of(place, Path()) == "embedded"
        if subject.target and is_embedded and not is_borrowed:
            return ChildMeasurer(Recipe.of(subject.target, subject, scoring, place))
        return LocalMeasurer(subject.declared, scoring, place)

    def _run_pass(self, measurer: Measurer, number: int, write: Write) -> None:
        planned = self._planned[number]
        start = measurer.start(number, planned)
        known = self._infos.setdefault(planned.place, start.info)
        if changed := _change(known, start.info):
            raise _ChangedError(
                f"cannot go on: the model {planned.model} {changed}. Start a new run."
            )
        tasks = read_ahead(self._tasks(number))
        wants_threads = self._jobs > 1 and not start.concurrent
        if wants_threads and start.info.engine in _TAKES_JOBS:
            start.concurrent = True
            finished = in_flight(lambda task: measurer.measure(planned, task), tasks, self._jobs)
        else:
            if wants_threads:
                progress.say(visible(f"note: --jobs does not apply to {planned.model}"))
            finished = measurer.measure_all(planned, tasks)
        write(start)
        left = self._done[number].count(0)
        for done in progress.track(finished, left, visible(planned.title)):
            for prefix in done.prefixes:
                if prefix.digest not in self._prompts:
                    self._prompts.add(prefix.digest)
                    messages = [message.to_json() for message in prefix.messages]
                    write(Prompt(id=prefix.digest, messages=messages))
            write(done.call)

    def _tasks(self, number: int) -> Iterator[Task]:
        # Whole rounds, so that no repeat finds the same text still in the model's cache.
        for repeat in range(self._repeats):
            for place, (_, case) in enumerate(self._run.cases(StoredCase)):
                if not self._done[number][place * self._repeats + repeat]:
                    yield Task(number, place, repeat, case)


class _ChangedError(InputError):
    pass


def _change(was: ModelInfo, now: ModelInfo) -> str | None:
    servers = was.details.get("server"), now.details.get("server")
    if servers[0] != servers[1]:
        return f"changed its server from {servers[0]} to {servers[1]}"
    first, second = (
        (i.digest, i.parameters, i.size_bytes, i.details.get("id")) for i in (was, now)
    )
    return None if first == second else "changed"
