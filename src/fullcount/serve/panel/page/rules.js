// The list of rules, and the dialog in which one is edited and tried.
import { byId, make } from "./dom.js";
import { act, button, explained, keyed, known, mute, mutedUntil, post, redraw, toast } from "./server.js";
import { say } from "./words.js";

const TYPING_MS = 250;
// The rule as it was when the dialog opened. The server refuses an edit if that is out of date.
let was = null;
let typing;

export function showRules() {
  redraw(byId("rule-list"), known.rules.map((one) => keyed(one.rule.id, item(one))), byId("add"));
}

function item({ rule, read, muted }) {
  const onchange = async () => {
    await act(() => post("rule", { was: rule, now: { ...rule, off: !rule.off } }), say("saved", known.about.file));
    showRules();
  };
  const examples = rule.fires.length + rule.quiet.length;
  return make("li", rule.off ? "card off" : "card",
    make("label", "row", make("input", { type: "checkbox", checked: !rule.off, onchange }), make("span", "", rule.text)),
    make("div", "", ...reading(read), examples && make("p", "reading", say("counts", rule.fires.length, rule.quiet.length))),
    make("div", "row",
      button("edit", () => edit(rule)),
      muted ? button("unmute", () => mute(rule.id, 0)) : !rule.off && button("mute", () => mute(rule.id)),
      muted && make("span", "badge warn", mutedUntil(muted))));
}

const reading = (read) => [
  ...read.triggers.map(([sort, text]) => make("p", "reading", say(sort, text))),
  ...(read.exceptions.length ? [make("p", "reading", say("except", read.exceptions.join(" · ")))] : []),
  ...read.unread.map((text) => make("p", "notice warn small", say("unread", text))),
];

function edit(rule) {
  was = rule;
  byId("editor-title").textContent = say(rule ? "editing" : "add");
  Object.assign(byId("rule-text"), { value: rule?.text ?? "", placeholder: say("ruleHint") });
  for (const side of ["fires", "quiet"]) byId(side).value = (rule?.[side] ?? []).join("\n");
  byId("examples").open = Boolean(byId("fires").value || byId("quiet").value);
  byId("trial").value = "";
  byId("delete").hidden = !rule;
  byId("editor-problem").hidden = true;
  showReading();
  byId("editor").showModal();
}

function draft() {
  const lines = (side) => [...new Set(byId(side).value.split("\n").map((line) => line.trim()).filter(Boolean))];
  return { ...was, text: byId("rule-text").value.normalize(), fires: lines("fires"), quiet: lines("quiet") };
}

async function showReading() {
  byId("tried").textContent = "";
  const found = byId("rule-text").value.trim() && (await post("try", { rule: draft() }).catch(() => null));
  byId("reading").replaceChildren(...(found ? reading(found.read) : []));
}

async function inDialog(work) {
  byId("editor-problem").hidden = true;
  try {
    await work();
  } catch (error) {
    byId("tried").textContent = "";
    Object.assign(byId("editor-problem"), { textContent: explained(error), hidden: false });
  }
}

const trySentence = () => inDialog(async () => {
  if (!byId("trial").value.trim()) return byId("trial").focus();
  clearTimeout(typing);
  Object.assign(byId("tried"), { className: "", textContent: say("trying") });
  const { fires, read } = await post("try", { rule: draft(), text: byId("trial").value });
  byId("reading").replaceChildren(...reading(read));
  Object.assign(byId("tried"), { className: fires ? "warn" : "", textContent: say(fires ? "wouldAlert" : "wouldNot") });
});

const save = (now) => inDialog(async () => {
  const gone = now ? null : was;
  await post("rule", { was, now });
  byId("editor").close();
  if (gone) toast(say("deleted", known.about.file), () => post("rule", { now: gone }));
  else toast(say("saved", known.about.file));
});

byId("add").onclick = () => edit(null);
byId("try").onclick = trySentence;
byId("delete").onclick = () => save(null);
byId("editor").onsubmit = (event) => {
  event.preventDefault();
  save(draft());
};
byId("trial").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  trySentence();
};
byId("rule-text").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(showReading, TYPING_MS);
};
byId("sensitivity").onchange = async ({ target }) => {
  const sensitivity = target.value;
  await act(() => post("settings", { sensitivity }), say("saved", "feature.toml"));
  // If it was saved, the server says so, and the box follows.
  target.value = known.about.sensitivity;
};
