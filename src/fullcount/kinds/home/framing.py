"""Make frames of a command's spans, by the verb, the sort and the roles that the network gives."""

from dataclasses import replace

from fullcount.commands import clauses, cues, resolver
from fullcount.commands.lexicon import COFFEE
from fullcount.commands.tagging import cues_of, target_of
from fullcount.commands.target import Target, Term
from fullcount.kinds.home import checks, forms
from fullcount.kinds.home.frame import Action, Form, Frame
from fullcount.kinds.home.learned import Command


def frames(command: Command, verb: str, without: tuple[Target, ...]) -> list[Frame]:
    """One for each of its targets. Raises DeclinedError if a word stops it."""
    found = action_cues(command)
    checks.check(command, verb, found)
    action, own = _action(command, verb, found), command.having("other", "value", "target")
    first, *rest = (replace(one, without=without) for one in _targets(command))
    said_as = forms.of_learned(action, first, own)
    if checks.objections(command, verb, found):
        said_as |= {Form.INDIRECT}
    shared = replace(action, cues=action.cues | {"borrowed"})
    return [Frame(action, first, said_as), *(Frame(shared, one, said_as) for one in rest)]


def action_cues(command: Command) -> set[str]:
    """Those of its wording and its values, and what a word for a kind says of the action."""
    wording = cues_of(command.having("other"))
    kinds = [span for span in command.having("target") if not span.terms or span.terms[0].kind]
    found = {*wording - cues.of_sort(wording, cues.VALUES), *cues_of(command.having("value"))}
    found |= cues_of(kinds) & {*cues.ATTRIBUTES, *cues.VERBS}
    return found - {"to", "by"} | _leading_to_value(command)


def _action(command: Command, verb: str, found: set[str]) -> Action:
    values = command.having("value")
    number = next((span.number for span in values if span.number is not None), None)
    if number is not None:
        verb = _with_number(command, verb, found)
        checks.check_number(number, verb, found)
    named = command.having("target")
    # A bare word for more or less does not tell of what.
    is_vague = verb in cues.DIRECTIONS and not (named or found & {"verb", *cues.ATTRIBUTES})
    if is_vague and not found & cues.DIRECTIONS:
        raise checks.refused("unclear", command.said.quote(command.spans))
    sort = "any" if is_vague or "everything" in cues_of(named) else command.sort
    is_bare = verb == "bare" or (verb == "set" and not values)
    return Action("" if is_bare else verb, sort, frozenset(found), number)


def _with_number(command: Command, verb: str, found: set[str]) -> str:
    """The known words tell whether a number is a setting or the size of a change."""
    orders = [span for span in command.having("other") if "complaint" not in span.cues]
    ways = cues_of(orders) & cues.DIRECTIONS or ({"down"} if "taken off" in found else set())
    if verb == "set" and len(ways) == 1 and "to" not in found:
        return min(ways)
    is_told = ways or found & {"by", "again"} or (command.passed_over and "complaint" not in found)
    return "set" if verb in cues.DIRECTIONS and not is_told else verb


def _leading_to_value(command: Command) -> set[str]:
    """What stands beside the value, and tells a setting from a change or a shut share."""
    spans, found = command.spans, set[str]()
    for at in (at for at, role in enumerate(command.roles) if role == "value"):
        before = (s for s in reversed(spans[:at]) if not s.cues & {*cues.UNITS, "filler"})
        lead = next(before, spans[at]).cues
        found |= {"to"} if "prep" in lead and not lead & {"off", "close"} else lead & {"to", "by"}
        after = next((s.cues for s in spans[at + 1 :] if not s.cues & cues.UNITS), frozenset())
        if after & {"close", "verb"} == {"close"} or lead >= {"close", "prep"}:
            found.add("closed share")
        if "off" in after and cues_of(spans[at : at + 2]) & cues.UNITS:
            found.add("taken off")
    return found


def _targets(command: Command) -> list[Target]:
    parts = clauses.listed(command.spans, command.having("target"))
    if len(parts) > 1:
        return resolver.completed(command.said.names, parts)
    target = target_of(parts[0])
    return [replace(target, terms=(*target.terms, *_implied(command, target)))]


def _implied(command: Command, target: Target) -> list[Term]:
    """What the wording is about without naming it, as watering is about sprinklers."""
    if target.spelt or not all((term.group or "").startswith("room") for term in target.terms):
        return []
    verbs = (span for span in command.having("other") if span.cues & cues.VERBS)
    terms = (term for span in verbs for term in span.terms)
    own = [term for term in terms if term.kind in cues.IMPLIED_KINDS or term.is_appliance]
    return own or ([Term(("",), COFFEE)] if command.sort == "coffee" else [])
