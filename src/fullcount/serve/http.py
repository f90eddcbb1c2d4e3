"""The HTTP routes that programs call, and the checks that every request passes first."""

from http import HTTPStatus

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.errors import BusyError
from fullcount.core.version import __version__
from fullcount.serve import messages, web
from fullcount.serve.house_link import HouseLink
from fullcount.serve.page_routes import PageRoutes
from fullcount.serve.service import ClientLeftError, LoadingError, Service
from fullcount.serve.shedding import Caller
from fullcount.serve.telemetry import PastCall
from fullcount.serve.web import Endpoint, HttpError

_RASA = "/model/parse"
# What Rasa calls a text that it has no intent for.
_RASA_FALLBACK = "nlu_fallback"
_STATUSES: web.Statuses = {
    LoadingError: (503, "loading"),
    BusyError: (503, "busy"),
    # nginx's number for it. Nobody receives it.
    ClientLeftError: (499, "client_left"),
}


class Routes:
    def __init__(self, service: Service, token: str | None, link: HouseLink | None) -> None:
        self._service, self._token, self._link = service, token, link

    def app(self) -> Starlette:
        own = PageRoutes(self._service, self._link, self._called)
        guarded: list[tuple[str, str, Endpoint]] = [
            ("POST", "/v1/call", self._call),
            ("POST", _RASA, self._parse),
            ("GET", "/metrics", self._metrics),
            ("GET", "/openapi.json", self._openapi),
            ("GET", "/page/state", own.state),
            ("GET", "/page/house", own.house),
            ("POST", "/page/try", own.try_text),
            ("POST", "/page/corrections", web.from_body(own.correct)),
            ("DELETE", "/page/corrections/{id}", own.undo),
        ]
        routes = [self._guarded(*one) for one in guarded]
        # These hold nothing of the feature. The page asks its user for the token.
        routes += [Route("/health", self._health), *web.page_files("page")]
        app = Starlette(routes=routes, exception_handlers={HTTPException: _no_route})
        app.router.redirect_slashes = False
        return app

    async def _call(self, request: Request) -> object:
        asked = await web.body(request, messages.CallRequest)
        return (await self._called(request, asked.text, asked.context())).outcome.to_json()

    async def _parse(self, request: Request) -> messages.ParseReply:
        asked = await web.body(request, messages.ParseRequest)
        # Rasa's own client puts it in the body, and others in the address.
        self._check_token(request, asked.token or request.query_params.get("token", ""))
        version = self._service.version()
        if not version.presenter.speaks:
            raise HttpError(404, "kind", f"{_RASA} is for intent features; use /v1/call")
        if request.query_params.get("emulation_mode"):
            raise HttpError(400, "input", "emulation_mode is not supported")
        outcome = (await self._called(request, asked.text, Context())).outcome
        if outcome.status == "failed":
            raise HttpError(503, outcome.cause or "model", outcome.reason or "no answer")
        if "commands" in (outcome.output or {}) or version.presenter.spoken(outcome).calls[1:]:
            # Rasa's reply holds one command, and half of a request is worse than none.
            intent = messages.RasaIntent(_RASA_FALLBACK, 1.0)
            return messages.ParseReply(asked.text, intent, [intent], [], {})
        confidence = float(outcome.ok) if outcome.confidence is None else outcome.confidence
        intent = messages.RasaIntent(version.presenter.label(outcome) or _RASA_FALLBACK, confidence)
        entities = [
            messages.RasaEntity(one.role, one.value, one.start, one.end)
            for one in version.presenter.taken(asked.text, Context(), outcome)
            if one.value is not None
        ]
        return messages.ParseReply(asked.text, intent, [intent], entities, outcome.params)

    async def _health(self, _: Request) -> Response:
        """A link that is down is told, but is no reason to restart: most commands still work."""
        versions = self._service.versions
        running = versions.declared.logic.spec.fingerprint if versions.current else None
        link = self._link.state if self._link else None
        health = messages.Health(self._service.status(), link, running, versions.is_sealed)
        return web.answer(health, 200 if health.status == "ready" else 503)

    async def _metrics(self, _: Request) -> Response:
        return Response(self._service.telemetry.metrics(), media_type="text/plain; version=0.0.4")

    async def _openapi(self, _: Request) -> object:
        return messages.description(has_token=bool(self._token))

    async def _called(self, request: Request, text: str, context: Context) -> PastCall:
        if len(text) > limits.TEXT.most:
            raise HttpError(413, "too_large", f"the text: {limits.TEXT.breach(len(text))}")
        client = request.client
        # Once the body has been read, all that is left to receive is the client's leaving.
        caller = Caller(("http", client and client.host), client, request.receive)
        return await self._service.call(text, context, caller)

    def _guarded(self, method: str, path: str, endpoint: Endpoint) -> Route:
        async def checked(request: Request) -> object:
            # With a token, a name that points here gains nothing, and a proxy may use any.
            web.check_site(request, any_host=bool(self._token))
            if path != _RASA:
                self._check_token(request)
            return await endpoint(request)

        def refused(refusal: HttpError) -> Response:
            self._service.telemetry.rejected.labels(refusal.cause).inc()
            return _for_rasa(refusal) if path == _RASA else refusal.response()

        return Route(path, web.answering(checked, _STATUSES, refused), methods=[method])

    def _check_token(self, request: Request, otherwise: str = "") -> None:
        if not self._token:
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        given = given if scheme.lower() == "bearer" else otherwise
        if not web.is_secret(given.strip(), self._token):
            message = "send the server's token as: Authorization: Bearer TOKEN"
            raise HttpError(401, "token", message, {"WWW-Authenticate": "Bearer"})


def _for_rasa(refusal: HttpError) -> Response:
    body = messages.RasaError(__version__, "failure", refusal.cause, str(refusal), refusal.status)
    return web.answer(body, refusal.status, refusal.headers)


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    said = f"{HTTPStatus(error.status_code).phrase}; /openapi.json lists the routes"
    return HttpError(error.status_code, "route", said, error.headers).response()
