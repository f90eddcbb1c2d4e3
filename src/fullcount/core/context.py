"""What goes with a call besides its text."""

import math
import threading
from dataclasses import dataclass

from fullcount.core.home import Snapshot


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    # A code such as "en" or "zh-cn". A feature's logic gets it in lower case, and gets "en" for
    # a text that was translated. None where neither the call nor the feature names one.
    language: str | None = None
    # The room that the speaker is in, by id or name.
    area: str | None = None
    # Calls that share this are turns of one conversation.
    conversation: str | None = None
    # The home for this call alone, in place of the feature's: a case may bring its own states.
    home: Snapshot | None = None
    # When the caller stops waiting, on the `time.monotonic` clock.
    deadline: float = math.inf
    # Set if the caller goes away before then, so that the model can stop.
    abandoned: threading.Event | None = None
