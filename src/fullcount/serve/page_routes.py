"""The routes behind the server's own page. They may change with it, so programs use the others."""

import asyncio
import functools
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Annotated, Any

from msgspec import Meta
from starlette.requests import Request

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.outcome import HIDDEN, jsonable
from fullcount.core.text import identity
from fullcount.core.threads import in_background
from fullcount.kinds.corrections import Correction
from fullcount.kinds.presenter import Pick, Presenter
from fullcount.serve import messages, threads, web
from fullcount.serve.house_link import HouseLink
from fullcount.serve.messages import Name, Text
from fullcount.serve.service import Service
from fullcount.serve.telemetry import PastCall
from fullcount.serve.web import HttpError

_MOST_LISTED = 50
_KEPT_READINGS = 1024


class PageRoutes:
    def __init__(
        self,
        service: Service,
        link: HouseLink | None,
        call: Callable[[Request, str, Context], Awaitable[PastCall]],
    ) -> None:
        self._service, self._versions, self._call = service, service.versions, call
        self._getting_ready: Future[None] | None = None
        self._correcting, self._link = asyncio.Lock(), link
        self._described = functools.lru_cache(_KEPT_READINGS)(self._describe)
        # By id, when each correction was saved here.
        self._saved_at: dict[str, float] = {}

    async def state(self, _: Request) -> object:
        version = self._service.version()
        if self._versions.can_learn and not self._getting_ready:
            # A correction meets any fault again, and reports it.
            self._getting_ready = in_background(self._versions.corrector.get_ready)

        def described() -> dict[str, Any]:
            declared, presenter = version.declared, version.presenter
            return {
                "name": declared.name,
                "kind": declared.logic.spec.kind,
                "model": declared.model.rpartition("/")[2],
                "problem": self._versions.problem,
                "link": self._link and {"state": self._link.state, "problem": self._link.problem},
                "has_house": bool(declared.set_home),
                "form": presenter.form() if self._versions.can_learn else None,
                "corrections": [
                    {**one.to_json(), "picks": presenter.picks(one.expected)}
                    for one in version.corrections
                ],
                "recent": [self._shown(call) for call in self._service.telemetry.recent()],
            }

        return await threads.apart(described)

    async def house(self, _: Request) -> object:
        return await threads.apart(self._service.version().presenter.house)

    async def try_text(self, request: Request) -> object:
        asked = await web.body(request, messages.CallRequest)
        call = await self._call(request, asked.text, asked.context())
        return await threads.apart(lambda: self._shown(call.kept()))

    async def correct(
        self,
        text: Annotated[str, Meta(min_length=1, max_length=limits.TEXT.most)],
        expected: dict[str, Any] | list[tuple[str, dict[str, Any]]],
        lang: Name | None = None,
        area: Name | None = None,
        earlier: Annotated[tuple[Text, ...], Meta(max_length=limits.EARLIER.most)] = (),
        saves: bool = True,
    ) -> object:
        """`expected` is as in examples.jsonl, or each command's label and values from the form."""
        presenter = self._learning()
        if isinstance(expected, list):
            expected = presenter.expected([Pick(*one) for one in expected])
        correction = Correction(text, expected, lang, area, earlier)
        async with self._correcting:
            trial = await threads.apart(lambda: self._versions.correct([correction], saves))
        if is_live := saves and not trial.reasons:
            self._saved_at[trial.added[0].id] = time.time()
        broken = trial.broken[:_MOST_LISTED]
        return {
            "id": trial.added[0].id,
            "is_live": is_live,
            "reasons": list(map(presenter.reworded, trial.reasons)),
            "cases": trial.cases,
            "broken_count": len(trial.broken),
            "broken": [{"text": r.text, "why": presenter.reworded(r.why or "")} for r in broken],
            "fixed": len(trial.fixed),
            "others": [{"text": text, "picks": presenter.picks(new)} for text, new in trial.others],
        }

    async def undo(self, request: Request) -> object:
        self._learning()
        async with self._correcting:
            undone = await threads.apart(lambda: self._versions.undo(request.path_params["id"]))
        if undone is None:
            raise HttpError(404, "correction", "there is no such correction")
        return undone.to_json()

    def _learning(self) -> Presenter:
        presenter = self._service.version().presenter
        if not self._versions.can_learn:
            raise HttpError(400, "kind", "only a feature folder with examples can be corrected")
        return presenter

    def _shown(self, call: PastCall) -> dict[str, Any]:
        version = self._service.version()
        since = (one for one in version.corrections if self._saved_at.get(one.id, 0) > call.at)
        mended = next((one for one in since if _is_about(one, call)), None)
        corrected = mended and version.presenter.picks(mended.expected)
        return {**self._described(call), "corrected": corrected}

    def _describe(self, call: PastCall) -> dict[str, Any]:
        presenter, text, at = self._service.version().presenter, call.text, 0
        # In pieces, as JavaScript counts a text's characters in another way.
        pieces: list[tuple[str, str | None]] = []
        for taken in presenter.taken(text, call.context, call.outcome):
            pieces += [(text[at : taken.start], None), (text[taken.start : taken.end], taken.role)]
            at = taken.end
        return {
            "number": call.number,
            "at": call.at,
            "text": text,
            "lang": call.context.language,
            **self._situation(call),
            "pieces": [*pieces, (text[at:], None)],
            "picks": presenter.picks(jsonable(call.outcome.output)),
            "draft": text != HIDDEN and presenter.draft(text, call.context, call.outcome),
            "refusal": call.refusal,
            "reply": presenter.spoken(call.outcome).reply,
            **call.outcome.to_json(),
            "reason": presenter.reworded(call.outcome.reason or ""),
        }

    def _situation(self, call: PastCall) -> dict[str, Any]:
        """What a correction of the call can be kept to. `earlier` is the turns up to the last, and
        `follows` whether the call is known to have answered that one or followed on from it."""
        version = self._service.version()
        if not version.declared.set_home:
            return {"area": None, "earlier": [], "follows": False}
        turns = [*call.before, call]

        def follows(at: int) -> bool:
            was_asked = version.presenter.spoken(turns[at - 1].outcome).asks
            return at > 0 and (was_asked or self._differs_alone(turns[at]))

        first = max(len(turns) - 2, 0)
        while follows(first):
            first -= 1
        return {
            "area": call.context.area,
            "earlier": [turn.text for turn in turns[first:-1]],
            "follows": follows(len(turns) - 1),
        }

    def _differs_alone(self, call: PastCall) -> bool:
        """Whether its text does something else with no conversation. No model is waited for."""
        version = self._service.version()
        done = version.presenter.spoken(call.outcome)
        if call.outcome.stage != "fast" or not (done.calls or done.asks):
            return False
        alone = version.driver.run(call.text, replace(call.context, conversation=None, deadline=0))
        then = version.presenter.spoken(alone)
        return (done.calls, done.asks) != (then.calls, then.asks)


def _is_about(one: Correction, call: PastCall) -> bool:
    last = [turn.text for turn in call.before[-1:]]
    is_there = one.area in (None, call.context.area) and [*one.earlier[-1:]] in ([], last)
    is_same_text = identity(one.text) == identity(call.text)
    return is_there and is_same_text and one.lang == call.context.language
