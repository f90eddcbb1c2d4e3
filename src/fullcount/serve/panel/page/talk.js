// The transcript, and the alerts that are still open.
import { byId, make } from "./dom.js";
import { act, button, keyed, known, mute, post, redraw } from "./server.js";
import { knows, say } from "./words.js";

// Rows are grouped, so that the browser can skip whole groups that are out of sight.
const STRETCH = 60;
const MOST_CARDS = 20;
const [transcript, scroller] = [byId("transcript"), byId("scroller")];
let entries = [];
let rows = [];
let follows = true;
// The transcript is one stop for Tab. The arrow keys move within it.
let tabStop;

export const openAlerts = () => entries.filter((one) => one.type === "alert" && one.state === "open");

export function forget() {
  [entries, rows, tabStop, follows] = [[], [], undefined, true];
  transcript.replaceChildren();
  showCards();
}

/** Gives the alerts among `changed` that are new. */
export function take(changed) {
  const fresh = changed.filter((one) => one.type === "alert" && !entries[one.id]);
  for (const entry of changed) entries[entry.id] = entry;
  // An alert's lines change with it, as one that was wrong is no longer marked.
  const alerts = new Set(changed.filter((one) => one.type === "alert").map((one) => one.id));
  const quoted = alerts.size ? entries.filter((one) => one.marks?.some((mark) => alerts.has(mark.alert))) : [];
  for (const entry of [...changed, ...quoted]) place(entry);
  if (alerts.size) showCards();
  if (fresh.length) byId("alerts").scrollTop = 0;
  if (!transcript.contains(document.activeElement)) moveTabStop(rows.findLast(control));
  return fresh;
}

export function showPartial(text) {
  Object.assign(byId("partial"), { textContent: text, hidden: !text });
  byId("empty").hidden = Boolean(entries.length || text);
}

export function keepUp() {
  if (follows) scroller.scrollTop = scroller.scrollHeight;
}

export function showCards() {
  const open = openAlerts().reverse();
  if (open.length < 2 && document.activeElement === byId("dismiss-all")) byId("tab-talk").focus();
  Object.assign(byId("dismiss-all"), {
    textContent: say("dismissAll", open.length),
    hidden: open.length < 2,
    onclick: () => open.forEach((one) => decide(one, "dismissed")),
  });
  redraw(byId("alerts"), open.slice(0, MOST_CARDS).map((one) => keyed(one.id, card(one))), byId("tab-talk"));
}

function card(alert) {
  const hides = known.about.notifying.hides_quote;
  return make("li", "card",
    make("p", "quiet small", `${clock(alert.start)} · ${alert.speaker ? `${alert.speaker} · ` : ""}${alert.rule_text}`),
    hides ? make("p", "quiet", say("hidden")) : make("q", "", alert.quote),
    !hides && alert.message && make("p", "", alert.message),
    make("div", "row",
      button("dismiss", () => decide(alert, "dismissed")),
      button("notThis", () => decide(alert, "wrong")),
      button("mute", () => mute(alert.rule))));
}

function decide(alert, state) {
  const set = (to) => post("alert", { alert: alert.id, state: to });
  const done = state === "wrong" ? say("savedQuiet", known.about.file) : alert.state === "wrong" && say("undone");
  act(() => set(state), done, state === "wrong" ? () => set(alert.state) : undefined);
}

function place(entry) {
  const [row, old] = [{ line, alert, note }[entry.type](entry), rows[entry.id]];
  rows[entry.id] = row;
  if (control(row)) control(row).tabIndex = -1;
  if (old) {
    const hadFocus = old.contains(document.activeElement);
    old.replaceWith(row);
    if (tabStop === old) moveTabStop(row);
    if (hadFocus) control(row).focus();
    return;
  }
  // Later lines may have been heard while an alert's own was judged.
  const quoted = entry.type === "alert" && entries.findLast((one) => one?.marks?.some((mark) => mark.alert === entry.id));
  if (quoted) return rows[quoted.id].after(row);
  if (!transcript.lastChild || transcript.lastChild.childElementCount >= STRETCH) transcript.append(make("div", "stretch"));
  transcript.lastChild.append(row);
}

function line(entry) {
  const marks = entry.marks.filter((mark) => entries[mark.alert]?.state !== "wrong");
  const letters = Array.from(entry.text);
  const cuts = [...new Set([0, ...marks.flatMap((mark) => [mark.start, mark.end]), letters.length])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, at) => {
    const text = letters.slice(cuts[at], end).join("");
    return marks.some((mark) => mark.start < end && end <= mark.end) ? make("mark", "", text) : text;
  });
  return make("button", { type: "button", className: "line", title: say("lineHint"), onclick: () => act(() => askWhichRule(entry)) },
    time(entry), make("span", "", entry.speaker && make("b", "", `${entry.speaker}: `), ...pieces),
    ...entry.missed.map((rule) => make("span", "taught", say("missed", shortly(rule)))));
}

function alert(entry) {
  const isWrong = entry.state === "wrong";
  const action = isWrong ? button("undo", () => decide(entry, "dismissed")) : button("notThis", () => decide(entry, "wrong"));
  return make("p", isWrong ? "aside" : "aside warn", make("span", "", say(isWrong ? "wrong" : "alert", shortly(entry.rule)), action));
}

function note(entry) {
  const key = `note.${entry.reason}`;
  const isPlain = knows(key) && entry.kind !== "dropped";
  const text = isPlain ? say(key) : `${say(`kind.${entry.kind}`)}: ${entry.detail}`;
  return make("p", isPlain ? "aside" : "aside bad",
    make("span", "", text, entry.quote && ` · ${shortly(entry.rule)} `, entry.quote && make("q", "", entry.quote)));
}

async function askWhichRule(entry) {
  const { texts } = await post("teachable", { line: entry.id });
  const choice = ({ rule }) => {
    const isTaught = entry.missed.includes(rule.id);
    const set = (undo) => post("miss", { line: entry.id, rule: rule.id, undo, part: byId("missed-part").selectedIndex });
    const onclick = () => {
      byId("missed").close();
      if (isTaught) act(() => set(true), say("undone"));
      else act(() => set(false), say("savedFires", known.about.file), () => set(true));
    };
    const text = isTaught ? `${say("undo")}: ${rule.text}` : rule.text;
    return make("li", "", make("button", { type: "button", ariaPressed: String(isTaught), onclick }, text));
  };
  byId("missed-part").replaceChildren(...texts.map((text) => make("option", {}, text)));
  byId("missed-part").onchange = () => (byId("missed-line").textContent = texts[byId("missed-part").selectedIndex]);
  byId("missed-part").onchange();
  byId("missed-part").parentElement.hidden = texts.length < 2;
  byId("missed-rules").replaceChildren(...known.rules.filter(({ rule }) => !rule.off).map(choice));
  byId("missed").showModal();
}

// A rule by what it listens for, without its opening words and its exceptions.
const shortly = (id) => known.rules.find(({ rule }) => rule.id === id)?.read.triggers.map(([, text]) => text).join(" / ") ?? id;
const control = (row) => (row.matches("button") ? row : row.querySelector("button"));
const time = (entry) => make("time", "", clock(entry.start));

function clock(seconds) {
  return new Date(seconds * 1000).toISOString().slice(11, 19).replace(/^0(0:0?)?/, "");
}

function moveTabStop(row) {
  if (tabStop) control(tabStop).tabIndex = -1;
  tabStop = row;
  if (row) control(row).tabIndex = 0;
}

transcript.onkeydown = (event) => {
  const usable = [...transcript.querySelectorAll(".stretch > *")].filter(control);
  const at = usable.findIndex((row) => row.contains(event.target));
  const next = usable[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: usable.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  moveTabStop(next);
  control(next).focus();
};

let scrolledTo = 0;
scroller.onscroll = () => {
  const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  // Only a move upwards is the user's. The end also moves away as rows are laid out.
  follows = isAtEnd || (follows && scroller.scrollTop >= scrolledTo);
  scrolledTo = scroller.scrollTop;
  byId("latest").hidden = follows;
};
byId("latest").onclick = () => {
  follows = true;
  keepUp();
};
for (const element of [scroller, transcript]) new ResizeObserver(keepUp).observe(element);
