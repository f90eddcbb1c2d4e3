// The view of the house: the link, what a voice cannot reach, and every thing by its room.
import { make } from "./dom.js";

const isUnavailable = (thing) => thing.state === "unavailable";

function card(title, about, ...children) {
  return make("section", { className: "card", ariaLabel: title }, make("h2", "", title), make("p", "quiet small", about), ...children);
}

/** With `inFull`, each thing has its room and its id, by which Home Assistant finds it. */
function listed(things, inFull) {
  return make("ul", "things", ...things.map((thing) => {
    const about = [thing.kind, ...thing.aliases.map((alias) => `also “${alias}”`), ...(inFull ? [thing.room ?? "no room", thing.id] : [])];
    return make("li", "", thing.name, make("span", "quiet small", about.join(" · ")),
      make("span", isUnavailable(thing) ? "badge bad" : "quiet small", thing.state));
  }));
}

function linkCard(link) {
  const [tone, word, about] = !link
    ? ["", "not linked", "This is home.json as it was saved. Start the server with --home-assistant to follow the house."]
    : link.state === "up" ? ["good", "up", "Names, rooms and states follow the house."]
      : ["bad", link.state, "No state is known until it is up, so what depends on one is declined."];
  const view = card("The link to Home Assistant", about);
  view.firstChild.append(" ", make("span", `badge ${tone}`, word));
  return view;
}

export function houseView({ alike, rooms }, link) {
  const things = rooms.flatMap((room) => room.things);
  const unavailable = things.filter(isUnavailable);
  const none = link && link.state !== "up" ? "This is not known without the link." : "None.";
  return [
    linkCard(link),
    card("Cannot be told apart by voice", alike.length
      ? "These share a name, and no room sets them apart. In Home Assistant, give one an alias, another name or a room, or stop exposing it."
      : "None: every thing has a name of its own in its room.", ...alike.map((group) => listed(group, true))),
    card("Unavailable", unavailable.length ? "Home Assistant cannot reach these, so commands leave them out." : none,
      unavailable.length > 0 && listed(unavailable, true)),
    card("Every thing, by room", "A thing that is not listed cannot be spoken of. Expose it to Assist in Home Assistant.",
      ...rooms.filter((room) => room.things.length).flatMap((room) => [make("h3", "", room.name ?? "In no room"), listed(room.things)])),
  ];
}
