"""What a watch feature's feature.toml may say."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from fullcount.core.speech import Cuts
from fullcount.files.settings import Bars, Name, Positive, Rate, Some
from fullcount.files.toml import Table
from fullcount.kinds.watch.strategies import Level, Profiles

_Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Seconds = Annotated[float, Field(ge=0, le=86_400)]
# Whisper hears 30 s at most.
_WindowSeconds = Annotated[float, Field(ge=1, le=28)]
_Count = Annotated[int, Field(ge=1, le=10_000)]
# The default recogniser garbles Chinese.
_CAREFUL_MODEL = "hf:openai/whisper-small"


class RuleTable(Table):
    id: Name | None = None
    text: Name
    fires: list[Name] = Field(default_factory=list)
    quiet: list[Name] = Field(default_factory=list)
    off: bool = False


class Pace(Table):
    stale_s: Annotated[float, Field(gt=0, le=86_400)] = 30.0
    cooldown_s: Seconds = 30.0
    # At most `cap` alerts in any `cap_s` seconds; None is no cap.
    cap: _Count | None = None
    cap_s: Positive = 600.0
    # How many windows may wait for the judge.
    queue: _Count = 16
    carry_s: Seconds = 24.0
    carry_characters: Annotated[int, Field(ge=0, le=10_000)] = 1_500


class TimingTable(Pace):
    silence_s: Annotated[float, Field(ge=0.1, le=10)] = Cuts.silence_s
    soft_window_s: _WindowSeconds | None = None
    window_s: _WindowSeconds = Cuts.longest_s

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if (self.soft_window_s or 0) > self.window_s:
            raise ValueError("soft_window_s must not be more than window_s")
        return self

    def cuts(self) -> Cuts:
        soft = self.soft_window_s or self.window_s * Cuts.soft_s / Cuts.longest_s
        by_phrase = self.soft_window_s is None
        return Cuts(
            silence_s=self.silence_s, soft_s=soft, longest_s=self.window_s, by_phrase=by_phrase
        )


class SpeechTable(Table):
    languages: list[Annotated[Name, _Lower]] = Field(default=["en", "zh"], min_length=1)
    model: Name = "hf:openai/whisper-base"
    careful_model: Name | None = None
    partial_s: Seconds = 4.0
    # A second input beside a system microphone, which has what the other side says.
    other_device: Name | None = None

    @property
    def models(self) -> list[str]:
        """The careful one, if there is one, and then the usual one."""
        is_usual = not self.model_fields_set & {"model", "careful_model"} and self.languages[1:]
        careful = _CAREFUL_MODEL if is_usual else self.careful_model
        return [careful, self.model] if careful and careful != "none" else [self.model]


class JudgeTable(Table):
    route_from: _Count = Profiles.route_from
    # Whether the language model judges by itself, with no entailment before it.
    alone: bool = False
    encoder: Name | Some = "multilingual"
    english: Name = "hf:MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
    multilingual: Name = "hf:MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"


class LevelsTable(Table):
    low: Name | None = None
    medium: Name | None = None
    high: Name | None = None


class ProfilesTable(Table):
    routed: LevelsTable = Field(default_factory=LevelsTable)
    unrouted: LevelsTable = Field(default_factory=LevelsTable)


class WatchGate(Bars):
    """Without a [gate] table, DEFAULT_GATE applies."""

    precision: Rate | None = None
    recall: Rate | None = None
    p95_delay_s: Positive | None = None
    accuracy: Rate | None = None


DEFAULT_GATE = {"precision": 0.8, "recall": 0.8, "p95_delay_s": 10.0}
DEFAULT_VOICES = {"en": "piper:en_US-john-medium", "zh": "espeak:cmn-latn-pinyin"}


class WatchSettings(Table):
    format: Literal[1] = 1
    kind: str
    # Without it, the rules decide.
    model: Name | None = None
    sensitivity: Annotated[Level, _Lower] = "medium"
    language: Annotated[Literal["en", "zh"], _Lower] = "en"
    # Whose words a rule's "I" means: a speaker's name, or a recording's channel.
    me: Name | None = None
    messages: bool = False
    timeout_s: Annotated[float, Field(gt=0, le=86_400)] = 30.0
    context: Annotated[int, Field(ge=256, le=1_048_576)] = 2048
    repack: bool = False
    # A text file, or the rules themselves.
    rules: Name | list[RuleTable | Name] | None = None
    timing: TimingTable = Field(default_factory=TimingTable)
    speech: SpeechTable = Field(default_factory=SpeechTable)
    judge: JudgeTable = Field(default_factory=JudgeTable)
    profiles: ProfilesTable = Field(default_factory=ProfilesTable)
    voices: dict[str, Name | Some] = Field(default_factory=dict)
    gate: WatchGate = Field(default_factory=WatchGate)
