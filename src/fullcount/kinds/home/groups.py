"""A group passes a call on to the entities in its `entity_id` attribute, and so stands for them."""

from collections.abc import Collection, Iterable

from fullcount.core.home import Snapshot, State, Thing

# A scene lists entities too, and so does a sensor that averages some, but each is a thing itself.
_GROUPED = ("light", "switch", "fan", "cover", "valve", "lock", "media_player", "binary_sensor")


def reach(snapshot: Snapshot, id_: str) -> list[str]:
    """The id, and those of all that it lists at any depth, whether or not the home has them."""
    found, seen = [id_], {id_}
    for one in found:
        listed = snapshot.states.get(one, State()).listed("entity_id") or ()
        new = [member for member in listed if member not in seen and "." in member]
        seen.update(new)
        found += dict.fromkeys(new)
    return found


def targets(snapshot: Snapshot, thing: Thing) -> list[str]:
    """What a call to the thing acts on."""
    return reach(snapshot, thing.id) if thing.kind in _GROUPED else [thing.id]


def members(
    snapshot: Snapshot, things: Iterable[Thing], without: Collection[str] = ()
) -> list[Thing]:
    """The things with each group replaced by its members, less those whose ids are `without`.

    A group with a member that the home lacks can only be called whole, and so stays, in place of
    its other members. But it does not if that would undo an exception.
    """
    home, found, covered = snapshot.home.thing, dict[str, Thing](), set[str]()
    for thing in things:
        inside = targets(snapshot, thing)[1:]
        is_open = all(one in home and home[one].kind == thing.kind for one in inside)
        leaves = [one for one in inside if one in home and len(targets(snapshot, home[one])) == 1]
        if not inside or (not is_open and not any(one in without for one in inside)):
            found[thing.id] = thing
            covered.update(inside if thing.id not in covered else ())
        else:
            found |= {one: home[one] for one in leaves if home[one].kind == thing.kind}
    return [thing for one, thing in found.items() if one not in without and one not in covered]
