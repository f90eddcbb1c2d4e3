"""The line on which each value of a JSON or YAML file stands. YAML's parser reads both."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import yaml

from fullcount.files.records import Place

LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
# Escapes, tabs and unprintable letters, some of which JSON allows and YAML does not.
_NOT_ALWAYS_YAML = re.compile(r"\\.|[^\n -~\w]")


@dataclass
class _Open:
    """A list or a mapping whose end has not come yet."""

    place: Place
    is_mapping: bool
    # The values that it has had, keys among them, and the last of those keys.
    count: int = 0
    key: str = ""


def in_yaml(source: str) -> Iterator[tuple[Place, int]]:
    """Each value's place, which starts with its document's index, and its line."""
    inside = [_Open((), is_mapping=False)]
    for event in yaml.parse(source, LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            inside.pop()
        elif isinstance(event, yaml.NodeEvent):
            outer = inside[-1]
            place = (*outer.place, outer.key if outer.is_mapping else outer.count)
            if outer.is_mapping and outer.count % 2 == 0:
                outer.key = getattr(event, "value", "")
            else:
                yield place, event.start_mark.line + 1 if event.start_mark else 1
            outer.count += 1
            if isinstance(event, yaml.CollectionStartEvent):
                inside.append(_Open(place, isinstance(event, yaml.MappingStartEvent)))


def in_json(source: str) -> Iterator[tuple[Place, int]]:
    """It ends early at what YAML cannot follow, such as a key on another line than its colon."""
    with suppress(yaml.YAMLError):
        yield from in_yaml(_NOT_ALWAYS_YAML.sub(" ", source))
