"""What an intent feature's feature.toml may say."""

from pydantic import Field

from fullcount.files.settings import Common, Name, Score, Some
from fullcount.files.toml import Table


class IntentTable(Table):
    description: str = ""
    params: list[Name] | dict[str, Name | Some] | None = None
    sensitive: bool = False
    action: bool | None = None
    kinds: list[Name] | None = None


class DeviceTable(Table):
    kind: Name | None = None
    room: Name | None = None
    synonyms: list[Name] = Field(default_factory=list)


class IntentSettings(Common):
    otherwise: Name | None = None
    intents: dict[str, IntentTable | str] = Field(default_factory=dict)
    params: dict[str, Name | Some] = Field(default_factory=dict)
    rooms: dict[str, list[Name]] = Field(default_factory=dict)
    kinds: dict[str, list[Name]] = Field(default_factory=dict)
    devices: dict[str, DeviceTable] = Field(default_factory=dict)
    lists: dict[str, dict[str, list[Name]]] = Field(default_factory=dict)
    score: dict[str, Score] = Field(default_factory=dict)
