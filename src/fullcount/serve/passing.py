"""Pass a text that is not about the house on to another of Home Assistant's agents."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from fullcount.core.context import Context
from fullcount.core.errors import FullcountError
from fullcount.core.text import visible, well_formed
from fullcount.models import progress
from fullcount.serve import threads
from fullcount.serve.house_link import HouseLink

# Home Assistant takes one turn of a conversation at a time, and ours is still open. So the other
# agent has a conversation of its own beside each, by which a text that comes back is known too.
_BESIDE = "fullcount-"
_WAIT_S = 120
_MOST_AT_ONCE = 8


class Answer(NamedTuple):
    reply: str
    # Whether it is a question that the speaker should answer.
    asks: bool


class Passer:
    def __init__(self, link: HouseLink | None) -> None:
        self._link, self._stopping = link, asyncio.Event()
        # The texts that the other agent has now, even if nobody waits for them any more.
        self._passed: set[str] = set()

    def stop(self) -> None:
        self._stopping.set()

    def is_own(self, conversation: str | None) -> bool:
        return (conversation or "").startswith(_BESIDE)

    def check(self, agent: str) -> bool:
        """Whether a text may go to the agent now. Says why not, once."""
        house = self._link.house if self._link and self._link.state == "up" else None
        if house is None:
            problem = "there is no link to Home Assistant"
        elif agent not in house.agents:
            problem = f"Home Assistant has only {', '.join(sorted(house.agents)) or 'no agent'}"
        elif house.agents[agent] is None:
            problem = "it is unavailable"
        elif house.agents[agent]:
            problem = "it may control the house, and so could go round the safety policy"
        else:
            return True
        return _warned(agent, problem)

    async def answer(
        self,
        agent: str | None,
        text: str,
        context: Context,
        client_left: Callable[[], Awaitable[object]],
    ) -> Answer | None:
        """None if there is none. A text that comes again while it is away has gone in a circle."""
        is_full = text in self._passed or len(self._passed) >= _MOST_AT_ONCE
        if not agent or is_full or not self.check(agent):
            return None
        self._passed.add(text)
        asking = asyncio.ensure_future(threads.apart(lambda: self._asked(agent, text, context)))
        asking.add_done_callback(lambda _: self._passed.discard(text))
        await threads.first_of(asking, client_left(), self._stopping.wait())
        return asking.result() if asking.done() else None

    def _asked(self, agent: str, text: str, context: Context) -> Answer | None:
        """The speaker's device is not given, as the agent has no business with it."""
        assert self._link
        try:
            found = self._link.converse(
                _WAIT_S,
                agent_id=agent,
                text=text,
                language=context.language,
                conversation_id=context.conversation and _BESIDE + context.conversation,
            )
        except (FullcountError, PermissionError) as error:
            _warned(agent, str(error))
            return None
        response = found["response"]
        speech = well_formed(str(response["speech"].get("plain", {}).get("speech", "")))
        if response["response_type"] == "error" or not speech.strip():
            _warned(agent, f"it gave {response['data'].get('code', 'no answer')}")
            return None
        return Answer(speech, bool(found.get("continue_conversation")))


def _warned(agent: str, problem: str) -> bool:
    progress.warn_once(visible(f"nothing is passed on to {agent}: {problem}"))
    return False
