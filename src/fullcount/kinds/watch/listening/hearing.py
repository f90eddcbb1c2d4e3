"""Turn audio into a timeline of what was heard, on either clock."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from fullcount.core.encoder import Floats
from fullcount.core.speech import RATE, SIDES, Heard
from fullcount.kinds.watch import wording
from fullcount.kinds.watch.events import Event, Notice
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import WatchFolder
from fullcount.kinds.watch.listening.live import LiveClock
from fullcount.kinds.watch.listening.worker import judge_threads
from fullcount.kinds.watch.rules import Rule
from fullcount.models import cache, cores
from fullcount.models.speech import audio, sides, whisper, whisper_source
from fullcount.models.speech.recogniser import Recogniser
from fullcount.models.speech.voice import VoiceDetector

# Further behind than this, partial text would only delay the final.
_BEHIND_S = 0.5

AnyRecogniser = Recogniser | sides.Sides


def of_file(path: Path, me: str | None) -> tuple[Iterator[Floats], Sequence[str]]:
    """Its sound, and the speakers of its channels if `me` is one of them."""
    if (me or "").lower() in SIDES:
        return sides.from_file(path), SIDES
    return audio.from_file(path), ()


def microphone(device: str | None, folder: WatchFolder) -> Callable[[], Iterator[Floats]]:
    """What opens it. With `other_device`, it has a channel for each of the `live_speakers`."""

    def opened() -> Iterator[Floats]:
        own, other = audio.from_microphone(device), folder.settings.speech.other_device
        return sides.without_echo(own, audio.from_microphone(other)) if other else own

    # Nothing is recorded yet, but a device that is missing is refused now.
    opened()
    return opened


class SpeechModel:
    """The loaded Whisper models, which every stream of audio shares."""

    def __init__(self, folder: WatchFolder) -> None:
        self._speech, self._timing = folder.settings.speech, folder.settings.timing
        threads = max(1, cores.available() - judge_threads())
        model, self.digests = None, {}
        for name in self._speech.models:
            found = whisper_source.locate(folder.located(name))
            self.digests[name] = cache.digest(found / "model.bin")
            with folder.document.blaming("speech", "languages"):
                model = whisper.Whisper(found, self._speech.languages, threads, model)
        assert model
        self._model = model

    def recogniser(
        self, rules: Callable[[], Sequence[Rule]], speakers: Sequence[str] = ()
    ) -> AnyRecogniser:
        """For one stream of audio. The names in the rules of the moment are its hints."""

        def transcribe(sound: Floats, is_final: bool) -> str:
            return self._model(sound, is_final, wording.terms(rules()))

        def for_one() -> Recogniser:
            cuts, partial_s = self._timing.cuts(), self._speech.partial_s
            return Recogniser(VoiceDetector(), transcribe, cuts, partial_s)

        return sides.Sides(for_one, speakers) if speakers else for_one()


def recorded(
    recogniser: AnyRecogniser,
    chunks: Iterable[Floats],
    timer: Callable[[], float] = time.perf_counter,
) -> Iterator[Timed]:
    """As fast as it goes. Text is stamped with when it would have been ready in a live session.

    With a `timer` that stands still, recognition takes no time.
    """
    at = ready = 0.0

    def stamped(heard: Iterator[Heard]) -> list[Timed]:
        nonlocal ready
        began, found = timer(), list(heard)
        ready = max(ready, at) + timer() - began
        return [Timed(ready, one) for one in found]

    for at, chunk in timed(chunks):
        yield from stamped(recogniser.feed(chunk, is_behind=ready > at + _BEHIND_S))
    yield from stamped(recogniser.flush())


def live(
    recogniser: AnyRecogniser, chunks: Iterable[Floats], clock: LiveClock, stale_s: float
) -> Iterator[Event]:
    """Once audio has waited so long that any alert would be stale, it skips to the present."""
    lost_from: float | None = None
    for _, chunk in clock.paced(timed(chunks)):
        lag = clock.unheard_s
        if lag > (stale_s if lost_from is None else _BEHIND_S):
            lost_from = recogniser.seconds if lost_from is None else lost_from
            yield from recogniser.skip(len(chunk))
            continue
        if lost_from is not None:
            yield _lost(lost_from, recogniser.seconds)
            lost_from = None
        yield from recogniser.feed(chunk, is_behind=lag > _BEHIND_S)
    if lost_from is not None:
        yield _lost(lost_from, recogniser.seconds)
    yield from recogniser.flush()


def timed(chunks: Iterable[Floats]) -> Iterator[tuple[float, Floats]]:
    """Each chunk with the time at which it ends."""
    samples = 0
    for chunk in chunks:
        samples += len(chunk)
        yield samples / RATE, chunk


def _lost(start: float, end: float) -> Notice:
    detail = f"the audio from {start:.0f} to {end:.0f} s was not heard: the recogniser is behind"
    return Notice(kind="dropped", reason="recogniser_behind", detail=detail, at=end)
