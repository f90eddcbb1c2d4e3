import { byId, make, request } from "./dom.js";

const REFRESH_MS = 3000;
// So that "turn it off" follows the last sentence that was tried in this tab.
const conversation = `page-${Math.random().toString(36).slice(2)}`;
let form = null;
let correcting = null;
const drawn = new Map();

function ask(method, path, body) {
  const token = sessionStorage.getItem("token");
  return request(method, path, body, token ? { Authorization: `Bearer ${token}` } : {});
}

const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const time = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);
const tell = (text) => { byId("said").textContent = text; };

/** A label in bold, then its values: one line for each command. */
function answerLines(output) {
  if (output === null || typeof output !== "object") return [make("p", "answer", shown(output))];
  const commands = output.commands ?? output.pending ?? output.calls ?? [output];
  return commands.map((command) => {
    const { [form?.label_field ?? "intent"]: label, ...rest } = command;
    const values = Object.entries(rest.params ?? rest.slots ?? rest).filter(([, value]) => value !== null);
    return make("p", "answer", label && make("b", "", label), ...values.map(([k, v]) => `  ${k}=${shown(v)}`));
  });
}

function state(call) {
  if (call.status !== "answered") return ["bad", call.status.replace("_", " ")];
  if (call.refusal) return ["warn", `declined: ${call.refusal.replaceAll("_", " ")}`];
  return call.sure ? ["good", "sure"] : ["warn", "unsure"];
}

function callView(call, tag) {
  const [tone, word] = state(call);
  const words = call.pieces.map(([text, role]) => (
    role ? make("mark", role === "refused" ? "warn" : "", text, make("small", "", ` ${role}`)) : text
  ));
  const facts = [`${call.stage} stage`, time(call.ms), new Date(call.at * 1000).toLocaleTimeString()];
  const correct = form && make("button", { className: "light", type: "button", onclick: () => open(call) }, "Correct");
  if (correct) correct.ariaLabel = `Correct the answer to: ${call.text}`;
  return make(tag, "call",
    make("p", "sentence", ...words),
    ...(call.output === null ? [] : answerLines(call.output)),
    call.reply && make("p", "", `“${call.reply}”`),
    call.reason && make("p", "quiet small", call.reason),
    make("p", "facts quiet small", make("span", `badge ${tone}`, word), facts.join(" · ")),
    correct);
}

const inRoom = (area) => `in the room “${area}”`;
const after = (earlier) => `after ${earlier.map((turn) => `“${turn}”`).join(", then ")}`;

function correctionView({ id, text, expected, lang, area, earlier }) {
  const situation = [lang && `in the language “${lang}”`, area && inRoom(area), earlier && after(earlier)].filter(Boolean).join(", ");
  const undo = make("button", { className: "light", type: "button", ariaLabel: `Undo the correction of: ${text}` }, "Undo");
  undo.onclick = () => busy(undo, async () => {
    await ask("DELETE", `page/corrections/${id}`);
    await refresh();
    byId("recent-title").focus();
    tell("The correction is undone.");
  }).catch(fail);
  return make("li", "call", make("p", "sentence", text), ...answerLines(expected),
    situation && make("p", "quiet small", `Said ${situation}`), undo);
}

/** Entries that are already there stay, so that the keyboard's place and a selection do too. */
function fill(list, entries, keyOf, view) {
  const old = drawn.get(list) ?? new Map();
  const now = new Map(entries.map((entry) => [keyOf(entry), old.get(keyOf(entry)) ?? view(entry)]));
  for (const [key, element] of old) if (!now.has(key)) element.remove();
  [...now.values()].forEach((element, at) => {
    if (list.children[at] !== element) list.insertBefore(element, list.children[at] ?? null);
  });
  drawn.set(list, now);
}

function notice(text) {
  byId("problem").hidden = !text;
  if (byId("problem").textContent !== text) byId("problem").textContent = text;
}

function fail(error) {
  if (error.cause === "token") {
    byId("app").hidden = true;
    byId("about").textContent = "";
    notice(sessionStorage.getItem("token") ? "That is not the server’s token." : "");
    if (byId("sign-in").hidden) {
      byId("sign-in").hidden = false;
      byId("token").focus();
    }
  } else if (error.cause === "loading") {
    byId("about").textContent = "Loading the models…";
  } else {
    notice(error.message);
  }
}

async function refresh() {
  const found = await ask("GET", "page/state");
  form = found.form;
  document.title = `${found.name} · fullcount`;
  byId("name").textContent = found.name;
  byId("about").textContent = `${found.kind} feature · ${found.model === "none" ? "no language model" : found.model}`;
  notice([
    found.link && `Home Assistant is not being followed, so what depends on a state is declined:\n${found.link}`,
    found.problem && `The last edit to the folder is not being served:\n${found.problem}`,
  ].filter(Boolean).join("\n\n"));
  fill(byId("recent"), found.recent, (call) => call.number, (call) => callView(call, "li"));
  fill(byId("corrections"), found.corrections, JSON.stringify, correctionView);
  byId("no-calls").hidden = found.recent.length > 0;
  byId("corrected").hidden = !found.corrections.length;
  byId("sign-in").hidden = true;
  if (byId("app").hidden) {
    byId("app").hidden = false;
    byId("text").focus();
  }
}

/** The button keeps the keyboard's focus while it waits, which a disabled one would lose. */
async function busy(button, work) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  try {
    await work();
  } finally {
    button.ariaDisabled = "false";
  }
}

async function tryText(text, lang, area) {
  const call = await ask("POST", "page/try", { text, lang, area, conversation });
  byId("answer").replaceChildren(callView(call, "div"));
  await refresh();
}

function picker(name, choices, value, blank) {
  const options = choices.map((choice) => new Option(shown(choice), JSON.stringify(choice), false, choice === value));
  const input = choices.length
    ? make("select", { name }, blank && new Option(blank, ""), ...options)
    : make("input", { name, value: value === undefined ? "" : shown(value), autocomplete: "off" });
  return make("label", "", name, input);
}

/** What a field holds. Typed text is a number or a truth value if it reads as one. */
function picked({ value }) {
  try {
    return JSON.parse(value);
  } catch {
    return value.trim();
  }
}

function open(call) {
  correcting = call;
  const first = call.output?.calls?.[0] ?? call.output?.pending?.[0] ?? call.output ?? {};
  const given = (form.under ? first[form.under] : first) ?? {};
  const label = picker(form.label_field, Object.keys(form.fields), call.label);
  const drawFields = () => {
    const fields = Object.entries(form.fields[picked(label.lastChild)] ?? {});
    while (label.nextSibling) label.nextSibling.remove();
    label.after(...fields.map(([name, choices]) => picker(name, choices, given[name], "not said")));
  };
  label.oninput = drawFields;
  byId("picks").replaceChildren(label);
  drawFields();
  const only = (id, checked, where) => make("label", "", make("input", { id, type: "checkbox", checked }), `Only ${where}`);
  byId("only").replaceChildren(...[
    call.area && only("only-area", true, inRoom(call.area)),
    call.earlier.length > 0 && only("only-earlier", call.follows, after(call.earlier)),
  ].filter(Boolean));
  byId("quoted").textContent = `“${call.text}”`;
  byId("trial").replaceChildren();
  byId("save").hidden = byId("picks").hidden = byId("only").hidden = false;
  byId("close").textContent = "Cancel";
  byId("dialog").showModal();
}

async function save() {
  const [label, ...fields] = byId("picks").querySelectorAll("select, input");
  const values = Object.fromEntries(fields.filter((one) => one.value.trim()).map((one) => [one.name, picked(one)]));
  const expected = { [form.label_field]: picked(label), ...(form.under ? { [form.under]: values } : values) };
  const show = (tone, ...children) => byId("trial").replaceChildren(make("div", `notice ${tone}`, ...children));
  show("", "Refitting, and running the feature’s cases…");
  try {
    const area = byId("only-area")?.checked ? correcting.area : null;
    const earlier = byId("only-earlier")?.checked ? correcting.earlier : [];
    const trial = await ask("POST", "page/corrections", { text: correcting.text, lang: correcting.lang, area, earlier, expected });
    if (!trial.is_live) {
      show("bad", make("b", "", "Not saved."), make("ul", "",
        ...trial.reasons.map((reason) => make("li", "", reason)),
        ...trial.broken.map(({ text, why }) => make("li", "", `“${text}” `, make("code", "", why)))));
      return;
    }
    show("good", make("b", "", "Saved, and live. "), `Of ${trial.cases} cases: ${trial.fixed} fixed, ${trial.broken_count || "none"} broken.`);
    byId("save").hidden = byId("picks").hidden = byId("only").hidden = true;
    byId("close").textContent = "Done";
    byId("close").focus();
    await refresh();
  } catch (error) {
    show("bad", error.message);
  }
}

function onSubmit(id, work) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    busy(byId(id).querySelector(".primary"), work).catch(fail);
  });
}

onSubmit("try", () => tryText(byId("text").value, byId("lang").value || null, byId("area").value || null));
onSubmit("correct", save);
onSubmit("sign-in", () => {
  sessionStorage.setItem("token", byId("token").value.trim().replace(/[^ -~]/g, "?"));
  return refresh();
});
byId("close").onclick = () => byId("dialog").close();

(async function keepFresh() {
  if (!document.hidden && byId("sign-in").hidden) await refresh().catch(fail);
  setTimeout(keepFresh, byId("app").hidden ? 500 : REFRESH_MS);
})();
