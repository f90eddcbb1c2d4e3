"""fullcount serve"""

from pathlib import Path
from typing import Annotated

import typer

from fullcount.cli import options as shared

_Option = typer.Option


def command(
    feature: shared.FeatureName,
    host: Annotated[
        str, _Option("--host", metavar="HOST", help="Any but loopback needs FULLCOUNT_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, _Option(metavar="N", min=0, max=65_535, help="0 is any free one.")] = 8400,
    wyoming: Annotated[
        int | None,
        _Option(
            metavar="PORT", min=0, max=65_535, help="Also be Home Assistant's conversation agent."
        ),
    ] = None,
    home_assistant: Annotated[
        str | None,
        _Option(
            metavar="URL",
            envvar="HASS_URL",
            help="Follow this house, with the token in HASS_TOKEN.",
        ),
    ] = None,
    allow: Annotated[
        list[str] | None,
        _Option(
            metavar="ADDRESS",
            help="Who may use Wyoming, in place of Home Assistant. Repeat for more.",
        ),
    ] = None,
    model: shared.Model = None,
    log: Annotated[
        Path | None, _Option(metavar="FILE", help="Append each call, with its text, to this file.")
    ] = None,
    sealed: shared.Sealed = False,
) -> None:
    """Serve a feature over HTTP, with a page to try and correct it. SIGTERM ends it cleanly."""
    with shared.needing_extra("serve"):
        from fullcount.serve import server

    settings = server.Settings(
        feature=feature, model=model, host=host, port=port, wyoming=wyoming, house=home_assistant,
        allow=allow or (), log=log, sealed=sealed,
    )  # fmt: skip
    server.run(settings)
