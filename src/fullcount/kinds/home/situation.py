"""What a text is said in: the home, the speaker and the last turn. Frames are tried on this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fullcount.commands.tagging import Span, Tagged
from fullcount.kinds.home import following, network, plan
from fullcount.kinds.home.conversations import Turn
from fullcount.kinds.home.frame import DeclinedError, Frame
from fullcount.kinds.home.learned import Command
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.ranking import Reading
from fullcount.kinds.home.selection import Selector


@dataclass(frozen=True)
class Situation:
    selector: Selector
    # Home Assistant's code for the language, if it has templates for it.
    code: str | None
    last: Turn | None = None

    @property
    def names(self) -> HouseNames:
        return self.selector.names

    @property
    def thread(self) -> Turn | None:
        """The last turn, unless it only asked a question, which any other command drops."""
        return self.last if self.last and self.last.open_frame is None else None

    def command(self, said: Tagged, spans: Sequence[Span]) -> Command:
        """These spans of the text, as the network reads them."""
        is_asked = said.is_asked and spans[-1] is said.spans[-1]
        return Command(said, spans, network.guess(spans, self.names, is_asked, bool(self.last)))

    def planned(self, frame: Frame) -> Plan:
        selector = self.selector
        return plan.make(frame, selector.select(frame), selector.snapshot, selector.speaker)

    def tried(self, read: Callable[[], Sequence[Frame]], may_follow: bool = False) -> Reading:
        """Plans for all the frames that are read, or none. With `may_follow`, each frame may take
        what it lacks from the one before."""
        frames, plans, thread = list[Frame](), list[Plan](), self.thread
        before, things = (thread.frames[-1], thread.things) if thread else (None, ())
        try:
            frames += read()
            for at, frame in enumerate(frames):
                if may_follow:
                    frames[at] = following.completed(frame, before, things, self.names)
                before = frames[at]
                plans.append(self.planned(before))
                things = [thing.id for thing in plans[-1].selection.things]
            plan.check_agree(plans, self.selector.snapshot)
        except DeclinedError as error:
            return Reading((), error, _question(error, frames, len(plans)))
        return Reading(plans)


def _question(error: DeclinedError, frames: Sequence[Frame], at: int) -> Turn | None:
    offered = [thing.id for thing in error.candidates]
    is_unnamed = error.declined == "ambiguous" and at < len(frames) and frames[at].target.is_empty
    return Turn(frames, offered, at) if offered or is_unnamed else None
