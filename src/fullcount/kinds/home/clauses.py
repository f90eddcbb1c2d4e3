"""Account for every piece of a text: as part of a request, an exception, or a harmless remark."""

import functools
from dataclasses import dataclass, field, replace

from fullcount.kinds.home import cues
from fullcount.kinds.home.frame import Action, DeclinedError, Frame, Target
from fullcount.kinds.home.reading import Piece, Reading
from fullcount.kinds.intent.refusal import Refusal
from fullcount.language.asides import HARMLESS
from fullcount.language.pack import Pack

_OF_TARGET = frozenset({"all", "everything", "everywhere", "here", "it", "other", "any"})
_DEEDS = cues.VERBS | cues.DIRECTIONS | {"shut"}
_JOINTS = frozenset({"and", "so", "except", "leave", "rest"})
_LAST_HOUR = 24
# Each part is looked for among all the home's things.
_MOST_CLAUSES, _LONGEST_CLAUSE = 12, 50
QUESTION_MARKS = ("?", "？")


@dataclass
class Clause:
    pieces: list[Piece] = field(default_factory=list)
    # What stands before it: a joint such as "and", or else "pause" or nothing.
    joint: str = ""

    @property
    def cues(self) -> frozenset[str]:
        return frozenset().union(*(piece.cues for piece in self.pieces))

    @property
    def content(self) -> list[Piece]:
        return [piece for piece in self.pieces if not piece.is_empty]

    @property
    def has_action(self) -> bool:
        return bool(self.cues & _DEEDS) or any(piece.is_value for piece in self.pieces)

    @property
    def has_target(self) -> bool:
        return any(piece.terms for piece in self.pieces)


@dataclass
class Account:
    frames: list[Frame]
    # What the remarks name, which "it" or a bare "the lights" may then mean.
    mentioned: list[Target]


def refused(reason: str, words: str) -> DeclinedError:
    declined = "unsupported" if reason in ("condition", "schedule") else "not_a_command"
    return DeclinedError(declined, Refusal(reason, words).explained("the text"))


def account(said: Reading, language: Pack | None) -> Account:
    """Raises DeclinedError if any word is left over."""
    pieces = said.pieces
    if pieces[1:] and "no" in pieces[0].cues and "verb" in pieces[1].cues:
        pieces = pieces[1:]
    clauses = [c for c in _clauses(pieces, language) if c.content]
    if len(clauses) > _MOST_CLAUSES:
        raise DeclinedError("not_a_command", f"a command has at most {_MOST_CLAUSES} parts")
    if len(clauses) > 1 and all("no" in piece.cues for piece in clauses[0].content):
        del clauses[0]
    is_asked = said.text.rstrip().endswith(QUESTION_MARKS)
    is_polite = any("polite" in piece.cues for piece in said.pieces)
    remarks = [c for at, c in enumerate(clauses) if _is_remark(c, clauses[at + 1 :], is_asked)]
    if not is_asked and _ends_in_reason(clauses, remarks):
        remarks.append(clauses[-1])
    orders = [clause for clause in clauses if not any(clause is one for one in remarks)]
    for clause in remarks:
        _check_bars(said, clause, allowed={"not", "or"})
        if {"not", "verb"} <= clause.cues or (
            "not" in clause.content[0].cues and clause.has_action
        ):
            raise refused("negated", said.quote(clause.pieces))
    mentioned = [target_of(c.pieces) for c in remarks if c.has_target]
    complaints = [clause for clause in remarks if "complaint" in clause.cues]
    if complaints and not any(c.has_action or c.has_target or "ask" in c.cues for c in orders):
        extra = [piece for clause in orders for piece in clause.pieces]
        orders, mentioned = [Clause([*complaints[0].pieces, *extra])], []
    elif not orders and len(remarks) == 1 and _announces_scene(remarks[0]):
        orders, mentioned = [Clause(remarks[0].content[1:])], []
    frames: list[Frame] = []
    left_out: list[Target] = []
    is_excepting = False
    for clause in _merged(orders):
        is_more = is_excepting and clause.joint in ("and", "pause") and not clause.has_action
        is_rejected = "not" in (clause.cues if frames else clause.content[0].cues)
        is_rejected &= not clause.has_action and clause.has_target
        # "Turn on the lamp but turn off the fan" has no exception in it.
        is_own = clause.joint == "except" and "verb" in clause.content[0].cues and clause.has_action
        is_own &= bool(frames) and not frames[-1].target.cues & {"all", "everything"}
        is_excepting = (
            (clause.joint in ("except", "leave") and not is_own) or is_rejected or is_more
        )
        _check_bars(said, clause, allowed={"not"} if is_rejected else set())
        _check_known(said, clause)
        if clause.cues & {"clock", "date"}:
            raise refused("unclear", said.quote(clause.pieces))
        if frames and [piece.number is not None for piece in clause.content] == [True]:
            # "Bedrooms two and three" sets nothing to three.
            raise DeclinedError("unknown", f'nothing is numbered "{said.quote(clause.content)}"')
        if not is_excepting:
            frames.append(Frame(_wish(said, clause, is_asked, is_polite), target_of(clause.pieces)))
            continue
        left_out.append(target_of(clause.pieces))
        if frames and clause.joint != "leave" and clause.has_action:
            # "Turn all the lights but the hall off".
            if not frames[-1].action.is_empty and not frames[-1].action.cues & cues.DIRECTIONS:
                raise refused("exception", said.quote(clause.pieces))
            frames[-1] = replace(frames[-1], action=_wish(said, clause, is_asked, is_polite))
    if not frames:
        raise refused("statement", said.text)
    hint = _wish(said, complaints[0], False, False).cues if complaints and orders else frozenset()
    frames = [_hinted(frame, hint) for frame in _shared(frames)]
    if left_out:
        frames = [replace(r, target=replace(r.target, without=tuple(left_out))) for r in frames]
    return Account(frames, mentioned)


def target_of(pieces: list[Piece]) -> Target:
    found = (cue for piece in pieces for cue in piece.cues)
    return Target(
        terms=tuple(term for piece in pieces for term in piece.terms),
        spelt=frozenset().union(*(piece.spelt for piece in pieces)),
        cues=frozenset(c for c in found if c in _OF_TARGET or c.startswith(("only:", "nth:"))),
    )


@functools.cache
def _remark_endings(language: Pack | None) -> frozenset[str]:
    """The words that a harmless remark is known to end with."""
    samples = (one for one in language.asides if one.label == HARMLESS) if language else ()
    endings = {one.text.split()[-1] for one in samples if one.place == "before"}
    return frozenset(endings - language.grammar.words.governing if language else ())


def _clauses(pieces: list[Piece], language: Pack | None) -> list[Clause]:
    clauses = [Clause()]
    for at, piece in enumerate(pieces):
        current = clauses[-1]
        if len(current.pieces) > _LONGEST_CLAUSE:
            raise DeclinedError("not_a_command", "no command has so many words in one breath")
        content, joints = current.content, piece.cues & _JOINTS
        is_remark = bool(content) and "remark" in content[0].cues
        if joints and not (is_remark and not piece.is_after_pause and joints & {"leave", "rest"}):
            if joints != {"rest"} or current.joint == "except":
                clauses.append(Clause([], min(joints)))
            if piece.cues - _JOINTS:
                clauses[-1].pieces.append(piece)
        elif not content:
            current.pieces.append(piece)
        elif piece.is_after_pause and not current.pieces[-1].cues & {"article", "glue", "to"}:
            clauses.append(Clause([piece], "pause"))
        elif "remark" in piece.cues and not is_remark and current.has_action:
            clauses.append(Clause([piece]))
        elif _opens_another(current, pieces[at:]):
            clauses.append(Clause([piece], "and"))
        elif "verb" in piece.cues and _has_ended(current, is_remark, language):
            clauses.append(Clause([piece], "so"))
        else:
            current.pieces.append(piece)
    return clauses


def _opens_another(clause: Clause, rest: list[Piece]) -> bool:
    """Where a comma is missing: "turn off the fan the lamp and the TV"; "lamp on fan off"."""
    last = clause.pieces[-1]
    if last.terms and "article" in rest[0].cues and clause.has_action and "verb" in clause.cues:
        following = next((piece for piece in rest[1:] if not piece.terms), None)
        return bool(following and rest[1].terms and "and" in following.cues)
    switched = [piece.cues & {"on", "off"} for piece in (last, rest[-1])]
    are_names = all(piece.terms for piece in (*clause.content[:-1], *rest[:-1]))
    is_pair = len(clause.content) > 1 and len(rest) > 1 and are_names
    return is_pair and all(switched) and switched[0] != switched[1]


def _has_ended(clause: Clause, is_remark: bool, language: Pack | None) -> bool:
    """Whether a remark is over, so that a verb after it opens an order with no comma between."""
    last = clause.content[-1]
    if "complaint" in clause.cues and (last.terms or last.cues & {"complaint", "here"}):
        return True
    is_told = len(clause.content) > 1 and not last.cues & {"it", "remark", "not"}
    is_known = last.word in _remark_endings(language) or "polite" in clause.pieces[-1].cues
    return is_remark and is_told and is_known


def _is_remark(clause: Clause, rest: list[Clause], is_asked: bool) -> bool:
    content, found = clause.content, clause.cues
    if found & {"ask", "ensure"} or clause.joint in ("except", "leave"):
        return False
    if "maybe" in found or (is_asked and not rest and "verb" not in found and "is" in found):
        return False
    if "remark" in content[0].cues or ("complaint" in found and "verb" not in found):
        return True
    if "is" in found:
        return "is" not in content[0].cues or (content[0] is content[-1] and bool(rest))
    # "Movie time, dim the lights". One word alone, or one after "in", may be an unknown room.
    is_prose = len(clause.pieces) > 2 and not found & {"on", "off", "up", "down"}
    is_prose &= not any(piece.is_value for piece in content) and "verb" not in content[0].cues
    is_bare = not (clause.has_action or clause.has_target or "verb" in found) or is_prose
    is_bare &= not any(piece.number is not None for piece in content)
    is_bare &= not clause.pieces[0].cues & {"glue", "to"}
    is_set_off = bool(rest) and rest[0].joint in ("pause", "so") and rest[0].has_action
    is_foreign = any(piece.is_unknown for piece in content) and len(clause.pieces) > 1
    if "not" in found:
        # "I don't like this one, skip it", but not "don't, open it" or "not the fan, the lamp".
        is_opinion = len(content) > 1 and not clause.cues & (_DEEDS - {"play"} | {"verb", "to"})
        is_rejecting = "not" in content[0].cues and clause.has_target
        return is_opinion and is_set_off and not is_rejecting
    return is_bare and is_set_off and is_foreign and not found & cues.BARS.keys()


def _ends_in_reason(clauses: list[Clause], remarks: list[Clause]) -> bool:
    """As in "turn on the kettle, fancy some tea". Unknown words there might also tell which thing
    is meant, unless it has been named in full or they open as a sentence does. One word may
    also take the order back, as in "wrong one"; so after a name it takes two."""
    if len(clauses) < 2 or any(one is clause for one in remarks for clause in clauses[-2:]):
        return False
    order, last = clauses[-2:]
    first = next((p for p in last.pieces if not p.cues & {"polite", "filler"}), last.pieces[0])
    is_prose = first.is_unknown or first.cues == {"is"}
    unknown = sum(piece.is_unknown for piece in last.pieces)
    is_prose &= unknown > 0 and not last.has_target
    is_prose &= not (last.has_action or last.cues & {"verb", "ask", *cues.BARS, *cues.TOPICS})
    is_sentence = last.joint == "so" or (last.joint == "pause" and "polite" in last.cues)
    is_named = last.joint == "pause" and unknown > 1 and any(p.spelt for p in order.pieces)
    return is_prose and order.has_action and order.has_target and (is_sentence or is_named)


def _announces_scene(clause: Clause) -> bool:
    """As in "it's movie time", where a scene has just that name."""
    first, *rest = clause.content
    is_scene = len(rest) == 1 and any(one.startswith("scene.") for one in rest[0].spelt)
    return is_scene and "remark" in first.cues


def _check_bars(said: Reading, clause: Clause, allowed: set[str]) -> None:
    for piece in clause.pieces:
        for bar in (piece.cues & cues.BARS.keys()) - allowed:
            if not ("ask" in clause.cues and bar in ("or", "if", "later")):
                raise refused(cues.BARS[bar], said.quote([piece]))
        if piece.seconds is not None:
            raise refused("schedule", said.quote([piece]))


def _check_known(said: Reading, clause: Clause) -> None:
    if unknown := [piece for piece in clause.pieces if piece.is_unknown]:
        declined = "unknown" if clause.has_action and "verb" in clause.cues else "not_a_command"
        raise DeclinedError(declined, f'nothing in the home is "{said.quote(unknown)}"')


def _merged(clauses: list[Clause]) -> list[Clause]:
    """A recogniser puts commas anywhere, so one parts two commands only if both are whole."""
    result: list[Clause] = []
    for clause in clauses:
        last = result[-1] if result else None
        if last and clause.joint == "pause" and last.joint not in ("except", "leave"):
            kinds = [any(t.kind for p in c.pieces for t in p.terms) for c in (last, clause)]
            is_list = (
                any(c.joint == "and" for c in clauses) and last.has_target and clause.has_target
            )
            is_own = (last.has_action and clause.has_action and clause.has_target) or all(kinds)
            is_whole = is_own and last.has_target
            if not (is_whole or is_list or "not" in (last.cues | clause.cues)):
                last.pieces = [*last.pieces, *clause.pieces]
                continue
        result.append(Clause(list(clause.pieces), clause.joint))
    return result


def _wish(said: Reading, clause: Clause, is_asked: bool, is_polite: bool) -> Action:
    pieces, found = clause.pieces, set(clause.cues)
    firm = [piece for piece in pieces if not piece.cues & {"prep", "particle"}]
    firm_deeds = frozenset().union(*(piece.cues & _DEEDS for piece in firm))
    # "Shut it off" is not "shut it".
    if firm_deeds and not (firm_deeds == {"close"} and "off" in found):
        found = set().union(*(piece.cues for piece in firm))
    if "lock" in found:
        # "Close it with the key".
        found.discard("close")
    if "restore" in found:
        # "Open it back up" opens it, and "turn it back up" turns it up.
        found -= {"up"} if found & cues.VERBS else set()
    if "unwanted" in found:
        if found & (_DEEDS | {"verb"}) - {"on", "start", "play"} or any(p.is_value for p in pieces):
            raise refused("negated", said.quote(pieces))
        found = found - _DEEDS | {"off"}
    if {"turn", "open"} <= found:
        found = found - {"open"} | {"up"}
    if "shut" in found:
        found -= {"off", "open", "close", "lock"}
        found.add(
            "unlock"
            if "open" in clause.cues
            else "lock"
            if clause.cues & {"off", "lock"}
            else "close"
        )
    is_order = "verb" in found or is_polite or "ensure" in found
    if is_order or "state" in clause.content[0].cues:
        found.discard("state")
    is_alone = sum("verb" in piece.cues for piece in pieces) == 1
    if (
        "let" in found
        and is_alone
        and frozenset() < found & _DEEDS <= {"on", "off", "open", "close"}
    ):
        raise refused("negated", said.quote(pieces))
    is_inverted = "is" in clause.content[0].cues and "complaint" not in found
    if (is_inverted and "ensure" not in found) or ((is_asked or "maybe" in found) and not is_order):
        found.add("ask")
    if "ask" in found and "verb" in found and not _ends_in_question(clause):
        raise refused("question", said.quote(pieces))
    if "remark" in found and not found & {"ask", "complaint"}:
        raise refused("statement", said.quote(pieces))
    numbers = [at for at, piece in enumerate(pieces) if piece.number is not None]
    for name in cues.VALUES:
        if sum(cue.startswith(f"{name}:") for cue in found) > 1 or len(numbers) > 1:
            raise refused("unclear", said.quote(pieces))
    after = [p for p in pieces[numbers[0] + 1 :] if not p.cues & cues.UNITS][:1] if numbers else []
    if after and "off" in after[0].cues and found & cues.UNITS and not found & {"to", "up"}:
        # "Knock two degrees off".
        found = found - {"off"} | {"down"}
    found -= {"to", "by"}
    for at, piece in enumerate(pieces):
        if piece.is_value:
            before = (p for p in reversed(pieces[:at]) if not p.cues & {*cues.UNITS, "filler"})
            found |= next(before, piece).cues & {"to", "by"}
    if numbers and not found & {*cues.UNITS, *cues.ATTRIBUTES}:
        _check_bare_number(said, pieces[numbers[0] :], found)
    return Action(frozenset(found - _OF_TARGET), pieces[numbers[0]].number if numbers else None)


def _ends_in_question(clause: Clause) -> bool:
    """Such a question is about a state, though it has a verb: "what is it set to"."""
    last = [piece for piece in clause.content if "to" not in piece.cues][-1:]
    # "Is the gate shut" has a verb only in form.
    is_state = (
        "is" in clause.content[0].cues and [p for p in clause.pieces if "verb" in p.cues] == last
    )
    return is_state or any("ask" in piece.cues or piece.cues == {"verb"} for piece in last)


def _check_bare_number(said: Reading, rest: list[Piece], found: set[str]) -> None:
    """With no unit, it may be a time ("on at 6"), or name what the home lacks ("lamp 3")."""
    if "at" in found and found & _DEEDS and (rest[0].number or 0) <= _LAST_HOUR:
        raise refused("schedule", said.quote(rest))
    is_last = all(piece.is_empty for piece in rest[1:])
    if not found & {"to", "by"} and (found & cues.VERBS or not is_last):
        raise DeclinedError("unknown", f'nothing is numbered "{rest[0].word}"')


def _hinted(frame: Frame, hint: frozenset[str]) -> Frame:
    """In "it's too loud, turn it down", the complaint says what is to go down."""
    action = frame.action
    if action.cues & cues.ATTRIBUTES.keys() or not frame.target.is_empty:
        return frame
    if action.has_value or action.cues & cues.DIRECTIONS:
        action = replace(action, cues=action.cues | (hint & cues.ATTRIBUTES.keys()))
    return replace(frame, action=action)


def _shared(frames: list[Frame]) -> list[Frame]:
    """In "dim the hall and the den lights to 30", each takes from the other what it lacks."""
    actions, targets = [r.action for r in frames], [r.target for r in frames]
    for at in range(1, len(actions)):
        before, own = actions[at - 1], actions[at]
        if own.is_empty and "verb" not in own.cues:
            actions[at] = replace(before, cues=before.cues | own.cues | {"borrowed"})
        elif "ask" in before.cues and "verb" not in own.cues:
            # "Is the lamp on and the fan off?"
            actions[at] = replace(own, cues=own.cues | {"ask"})
        elif own.has_value and not own.has_action and "verb" not in own.cues:
            is_open = not before.has_value and not before.cues & {"on", "off"}
            if is_open and not targets[at].is_empty:
                actions[at - 1] = actions[at] = Action(before.cues | own.cues, own.number)
            elif not targets[at].kinds and not own.cues & cues.ATTRIBUTES.keys():
                carried = before.cues & {*cues.ATTRIBUTES} if not targets[at].is_empty else set()
                actions[at] = replace(own, cues=own.cues | carried)
    for at in reversed(range(len(actions) - 1)):
        if actions[at].is_empty:
            actions[at] = replace(actions[at + 1], cues=actions[at + 1].cues | actions[at].cues)
    return list(map(Frame, actions, targets))
