"use strict";
// The table of cases. Text reaches the page only as text nodes, never as markup.

const PAGE_ROWS = 50;
const MOST_CELL_CHARACTERS = 220;
const byId = (id) => document.getElementById(id);
const grouped = (number) => number.toLocaleString("en-US");
// The lines that case_data.py wrote. Calls and prompts have the keys of results.jsonl.
const lines = [];
for (const changes of byId("data").textContent.trim().split("\n")) {
  const held = Object.entries({ ...lines.at(-1), ...JSON.parse(changes) });
  lines.push(Object.fromEntries(held.filter(([, value]) => value !== null)));
}
const all = (type) => lines.filter((line) => line.type === type);
// The kind's own faults. A ceiling counts a harm, which matters beside a wrong answer too.
const FAULTS = all("fault");
const prompts = new Map(all("prompt").map(({ id, messages }) => [id, messages]));
const cases = all("case");
const passes = cases[0].flags.map((_, pass) => cases.map((one) => (
  { case: one, flags: one.flags[pass], calls: [], shown: {} }
)));
for (const call of all("call")) {
  const row = passes[call.pass][call.case];
  call.exchanges ??= [];
  row.calls[call.run] ??= call;
  if (call.isShown) row.shown = call;
}

const has = (row, flag) => row.flags.includes(flag);
const hasFailed = (row) => has(row, "wrong") || FAULTS.some(({ flag }) => has(row, flag));
const anyExchange = (row, test) => row.calls.some((call) => call.exchanges.some(test));
const SHOW = {
  "All cases": () => true,
  "Failures": hasFailed,
  "Right": (row) => !hasFailed(row),
  ...Object.fromEntries(FAULTS.map(({ flag, name, isHarm }) => [
    isHarm ? `${name[0].toUpperCase()}${name.slice(1)}s` : `Partly right: ${name}`,
    (row) => has(row, flag) && (isHarm || !has(row, "wrong")),
  ])),
  "Fallbacks": (row) => has(row, "fallback"),
  "Errors": (row) => has(row, "error") && !has(row, "unrun"),
  "Not run": (row) => has(row, "unrun"),
  "Rejected replies": (row) => anyExchange(row, ({ rejection }) => rejection),
  "Tool calls": (row) => anyExchange(row, ({ tool }) => tool),
  "Changed between runs": (row) => has(row, "changed"),
  "Also an example": (row) => row.case.leaked,
};
// A kind lists its gravest harm first.
const HARMS = FAULTS.filter(({ isHarm }) => isHarm);
// Cases that ran and failed say more than those that did not run, and a harm says the most.
function severity(row) {
  const harms = HARMS.filter(({ flag }) => has(row, flag)).length;
  return has(row, "unrun") ? 1 : harms || has(row, "wrong") ? 3 + harms : hasFailed(row) ? 2 : 0;
}
const ORDERS = {
  failures: (a, b) => severity(b) - severity(a),
  file: () => 0,
  slowest: (a, b) => (b.shown.ms ?? -1) - (a.shown.ms ?? -1),
};
// The first that applies names the row.
const RESULTS = [
  ["unrun", "not run", "not_exercised"], ...HARMS.map(({ flag, name }) => [flag, name, "harm"]),
  ["error", "error", "wrong"], ["fallback", "fell back", "wrong"], ["wrong", "wrong", "wrong"],
  // A kind lists its broadest fault first, and the narrowest says the most.
  ...FAULTS.map(({ flag, name }) => [flag, name, "partly"]).reverse(),
];

const pickers = document.querySelectorAll("select.picker");
let rows = [];
let matches = [];
let page = 0;
// A label, or a label and what was given in its place.
let chosen = null;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

/** Named blocks of text. Those that are absent are left out. */
function blocks(...entries) {
  return make("dl", "", ...entries.flatMap(([name, text, tone]) => (
    text === undefined ? [] : [make("dt", "", name), make("dd", tone, text)]
  )));
}

/** A disclosure whose content is built when it is first opened. */
function folded(className, title, build, open = false) {
  const details = make("details", className, make("summary", "", title));
  if (open) details.append(...build());
  else details.addEventListener("toggle", () => details.append(...build()), { once: true });
  details.open = open;
  return details;
}

const messageBlocks = (messages) => blocks(...messages.map(({ role, content }) => [role, content]));
const joined = (joint, ...parts) => parts.filter(Boolean).join(joint) || undefined;

function exchangeView({ prompt, messages, start, reply, rejection, tool, result, error }, at, others) {
  const earlier = others[at - 1];
  // A retry or a tool's result continues the conversation, so only its last message is new.
  const continues = prompt === earlier?.prompt && messages.length === earlier.messages.length + 2;
  const prefix = prompts.get(prompt) ?? [];
  const remarks = joined(", ",
    reply.text === undefined && "no text", reply.text === "" && "empty", !reply.finished && "cut off",
    reply.written_tokens && `${grouped(reply.written_tokens)} tokens`,
    reply.answered_as && `answered as ${reply.answered_as}`);
  return make("div", "exchange",
    make("h3", "", `Request ${at + 1}${continues && earlier.rejection ? ", a retry" : ""}`),
    !continues && prefix.length && folded("", "The fixed prompt", () => [messageBlocks(prefix)]),
    messageBlocks(continues ? messages.slice(-1) : messages),
    blocks(
      ["Reply begun with", start], ["Raw reply", reply.text], ["About the reply", remarks],
      ["Rejected", rejection, "wrong"], ["Tool call", tool], ["Tool result", result],
      ["Tool error", error, "wrong"],
    ));
}

function callView(call) {
  const facts = joined(" · ",
    `${call.stage} stage`, call.time, "confidence" in call && `confidence ${call.confidence}`,
    call.sure === false && "the fast stage was unsure", call.cause && `cause: ${call.cause}`,
    call.host && `on ${call.host}`);
  return [
    blocks(["Translated", call.translated], ["Given", call.output], ["What went wrong", call.why, "wrong"]),
    make("p", "note", facts),
    ...call.exchanges.map(exchangeView),
  ];
}

function openedView(row) {
  const { text, expected, meta, leaked } = row.case;
  const calls = row.calls.filter(Boolean);
  const repeat = (call) => folded(
    "repeat", `Run ${call.run + 1}: ${call.why ? clipped(call.why) : "right"}`,
    () => callView(call), call === row.shown,
  );
  const cell = make("td", "",
    leaked && make("p", "note", "This text is one of the feature’s examples, or nearly."),
    blocks(["Text", text], ["About", meta], ["Expected", expected]),
    ...(calls.length === 1 ? callView(calls[0]) : calls.map(repeat)));
  cell.colSpan = 5;
  return make("tr", "opened", cell);
}

function clipped(text) {
  if (text.length <= MOST_CELL_CHARACTERS) return text;
  return text.slice(0, MOST_CELL_CHARACTERS).replace(/[\ud800-\udbff]$/, "") + "…";
}

function rowView(row) {
  const { stage, time, why, got, output } = row.shown;
  const [, word, tone] = RESULTS.find(([flag]) => has(row, flag)) ?? [0, "right", "right"];
  const button = make("button", "link", clipped(row.case.id));
  button.setAttribute("aria-expanded", "false");
  const name = make("th", "", button);
  name.scope = "row";
  const line = make("tr", "case", name,
    make("td", "", make("span", `badge ${tone}`, word)),
    make("td", "text", clipped(row.case.text)),
    make("td", why ? "answer" : "answer quiet", clipped(why || got || output || "")),
    make("td", "number", joined(", ", stage, time)));
  line.addEventListener("click", (event) => {
    if (event.target !== button && !getSelection().isCollapsed) return;
    const wasOpen = button.getAttribute("aria-expanded") === "true";
    button.setAttribute("aria-expanded", String(!wasOpen));
    if (wasOpen) line.nextElementSibling.remove();
    else line.after(openedView(row));
  });
  return line;
}

function searchable({ case: { id, text, expected, meta }, calls }) {
  const said = calls.flatMap((call) => [
    call.output, call.why, call.translated,
    ...call.exchanges.flatMap((one) => [one.reply.text, one.rejection, one.tool, one.result, one.error]),
  ]);
  return [id, text, expected, meta, ...said].join("\n").toLowerCase();
}

function isChosen(row) {
  if (!chosen) return true;
  const [label, got] = [row.case.label, row.shown.got];
  if (chosen.got === undefined) return label === chosen.label || got === chosen.label;
  return label === chosen.label && got === chosen.got;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [wanted, stage] = [SHOW[byId("show").value], byId("stage").value];
  matches = rows.filter((row) => wanted(row) && isChosen(row)
    && (!stage || row.shown.stage === stage)
    && words.every((word) => (row.searchable ??= searchable(row)).includes(word)));
  matches.sort(ORDERS[byId("order").value]);
  const about = !chosen ? ""
    : chosen.got === undefined ? `, where ${chosen.label} was expected or given`
      : `, where ${chosen.label} was expected and ${chosen.got} given`;
  byId("count").textContent = `${grouped(matches.length)} of ${grouped(rows.length)} cases${about}`;
  byId("clear").hidden = !(words.length || stage || chosen || byId("show").selectedIndex);
  turnTo(0);
}

function turnTo(wanted) {
  const count = Math.ceil(matches.length / PAGE_ROWS);
  page = wanted;
  byId("rows").replaceChildren(...matches.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS).map(rowView));
  byId("pages").hidden = count < 2;
  byId("page").textContent = `Page ${grouped(page + 1)} of ${grouped(count)}`;
  byId("previous").setAttribute("aria-disabled", String(page === 0));
  byId("next").setAttribute("aria-disabled", String(page >= count - 1));
}

/** Replace a menu's options, keeping the choice if it is still among them. */
function offer(menu, options) {
  const kept = menu.value;
  menu.replaceChildren(...options.map(([name, value]) => new Option(name, value, false, value === kept)));
}

function showPass(number) {
  rows = passes[number];
  for (const picker of pickers) picker.value = number;
  for (const part of document.querySelectorAll("[data-pass]")) part.hidden = part.dataset.pass !== number;
  const counts = Object.entries(SHOW).map(([name, test]) => [name, rows.filter(test).length]);
  offer(byId("show"), counts.filter(([, n]) => n).map(([name, n]) => [`${name} (${grouped(n)})`, name]));
  const stages = [...new Set(rows.map((row) => row.shown.stage))].filter(Boolean).sort();
  const offered = stages.length > 1 ? stages : [];
  offer(byId("stage"), [["Any", ""], ...offered.map((stage) => [stage, stage])]);
  byId("stage").parentElement.hidden = !offered.length;
  filter();
}

function choose(choice) {
  chosen = choice;
  byId("search").value = "";
  byId("show").selectedIndex = byId("stage").selectedIndex = 0;
  filter();
  byId("cases").querySelector("h2").focus({ preventScroll: true });
  byId("cases").scrollIntoView();
}

const headline = document.querySelector("[data-pass]:not([hidden])").dataset.pass;
byId("failures")?.addEventListener("click", () => {
  showPass(headline);
  choose(null);
  byId("show").value = "Failures";
  filter();
});
for (const id of ["search", "show", "stage", "order"]) byId(id).addEventListener("input", filter);
byId("clear").addEventListener("click", () => choose(null));
for (const button of document.querySelectorAll("[data-label]")) {
  button.addEventListener("click", () => choose({ ...button.dataset }));
}
for (const picker of pickers) {
  picker.addEventListener("input", () => {
    // The sections above differ in height from pass to pass, and the menu should stay put.
    const before = picker.getBoundingClientRect().top;
    showPass(picker.value);
    scrollBy(0, picker.getBoundingClientRect().top - before);
  });
}
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    if (byId(id).getAttribute("aria-disabled") === "true") return;
    turnTo(page + step);
    byId("rows").querySelector("button").focus({ preventScroll: true });
    byId("cases").scrollIntoView();
  });
}
showPass(headline);
