"""What a reader of cases needs to know of the answers that they expect."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What a case's `expected` holds."""

    # The field that names a case's class, such as "intent", and the values that it can have.
    label_field: str | None = None
    labels: tuple[str, ...] = ()
    # Each field's JSON type, where it is known, so that a spreadsheet's cells can be read.
    fields: Mapping[str, str | None] = field(default_factory=dict)
    has_params: bool = False
    params: tuple[str, ...] = ()
    # The columns of a user's file that hold `text`, `id` or a field.
    columns: Mapping[str, str] = field(default_factory=dict)
