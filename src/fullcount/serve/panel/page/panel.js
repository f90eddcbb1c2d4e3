// The panel's controls, and the stream of updates that draws everything.
import { byId, make, request } from "./dom.js";
import * as microphone from "./microphone.js";
import { showRules } from "./rules.js";
import { act, explained, known, post, rescueFocus, toast } from "./server.js";
import * as talk from "./talk.js";
import { language, say, setLanguage, translatePage } from "./words.js";

const TONES = { listening: "good", behind: "warn", paused: "warn", failed: "bad", offline: "bad" };
const NOTIFYING = ["is_on", "has_sound", "hides_quote"];
const tabs = [...byId("tabs").children];
// A fault that only this tab knows of.
let ownProblem = "";
let needsClick = false;

const isIdle = () => ["stopped", "failed", "offline"].includes(known.status.state);
const listen = (action, more) => post("listen", { action, ...more });

function setText(id, text) {
  // A screen reader would say it again if it were set again.
  if (byId(id).textContent !== text) byId(id).textContent = text;
  byId(id).hidden = !text;
}

function showStatus() {
  const { state, problem, input, level = 0, is_silent, partial = "" } = known.status;
  const isReading = state === "listening" || state === "behind";
  setText("state", say(`state.${state}`));
  byId("state").className = `badge ${TONES[state] ?? ""}`;
  setText("problem", state === "offline" ? say(known.is_crowded ? "crowded" : "offline") : ownProblem || (state === "failed" ? problem : ""));
  const warning = (needsClick && "needsClick") || (["loading", "behind"].includes(state) && state) || (is_silent && "silent");
  setText("warning", warning ? say(warning) : "");
  setText("start", say(isIdle() ? "start" : state === "paused" ? "resume" : "pause"));
  byId("start").className = isIdle() || state === "paused" ? "primary" : "";
  byId("start").ariaDisabled = ["offline", "loading", "finishing"].includes(state);
  if (isIdle() && document.activeElement === byId("stop")) byId("start").focus();
  byId("stop").hidden = byId("source").hidden = isIdle();
  byId("input").hidden = byId("choose").hidden = !isIdle();
  byId("source-name").textContent = input?.kind === "browser" ? say("browser") : input?.name;
  byId("meter").ariaValueNow = level;
  byId("meter").firstChild.style.transform = `scaleX(${level})`;
  setText("invitation", say(isIdle() ? "invitation" : "waiting"));
  talk.showPartial(partial);
  microphone.setWanted(isReading && input.kind === "browser", microphoneFailed, (waits) => (needsClick = waits));
}

function microphoneFailed(message) {
  ownProblem = message;
  act(() => listen("stop"));
  showStatus();
}

function showAbout() {
  byId("name").textContent = known.about.name;
  byId("sensitivity").value = known.about.sensitivity;
  for (const key of NOTIFYING) byId(key).checked = known.about.notifying[key];
  byId("scroller").hidden = known.about.notifying.hides_quote;
  byId("examples").hidden = known.about.notifying.hides_quote;
  byId("covered").hidden = !known.about.notifying.hides_quote;
  if (known.about.notifying.hides_quote) byId("spoken").textContent = "";
  talk.showCards();
}

function announce(alert) {
  byId("spoken").textContent = `${say("alert", alert.rule_text)} ${known.about.notifying.hides_quote ? "" : alert.quote}`;
  if (!known.about.notifying.has_sound) return;
  const context = new AudioContext();
  const [tone, volume] = [new OscillatorNode(context, { frequency: 880 }), new GainNode(context, { gain: 0.15 })];
  volume.gain.setTargetAtTime(0, 0.05, 0.08);
  tone.connect(volume).connect(context.destination);
  tone.start();
  setTimeout(() => context.close(), 800);
}

function update({ is_new_talk, entries = [], ...changed }) {
  Object.assign(known, changed);
  if (is_new_talk) {
    talk.forget();
    byId("spoken").textContent = "";
  }
  if (changed.about) showAbout();
  if (changed.rules) showRules();
  const newest = entries.length ? talk.take(entries).at(-1) : null;
  if (newest && !is_new_talk) announce(newest);
  showStatus();
  if (entries.length || is_new_talk) {
    const open = talk.openAlerts().length;
    document.title = `${open ? `(${open}) ` : ""}${known.about.name} · fullcount`;
  }
  talk.keepUp();
  rescueFocus();
}

async function starting(work) {
  ownProblem = "";
  try {
    await work();
    selectTab(tabs[0]);
  } catch (error) {
    // While it listens, a refusal changes nothing, and must not outlast the session.
    if (isIdle()) ownProblem = explained(error);
    else toast(explained(error));
  }
  showStatus();
}

const hear = (file) => starting(() => request("POST", `recording?name=${encodeURIComponent(file.name)}`, file));

function selectTab(chosen) {
  for (const tab of tabs) {
    Object.assign(tab, { ariaSelected: tab === chosen, tabIndex: tab === chosen ? 0 : -1 });
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

byId("start").onclick = ({ target }) => {
  const choice = byId("input").value;
  if (target.ariaDisabled === "true") return;
  if (!isIdle()) act(() => listen(known.status.state === "paused" ? "resume" : "pause"));
  else if (choice === "recording") byId("file").click();
  else if (choice === "browser") starting(() => microphone.askPermission().then(() => listen("start")));
  else starting(() => listen("start", { device: choice.replace("device:", "") }));
};
byId("stop").onclick = () => act(() => listen("stop"));
byId("forget").onclick = () => confirm(say("reallyForget")) && act(() => listen("forget"));
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => target.files[0] && hear(target.files[0]).then(() => (target.value = ""));
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.ondragleave();
  if (event.dataTransfer.files[0]) hear(event.dataTransfer.files[0]);
};
byId("tabs").onclick = ({ target }) => tabs.includes(target) && selectTab(target);
byId("tabs").onkeydown = ({ key, target }) => {
  const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[key];
  if (!step) return;
  const next = tabs[(tabs.indexOf(target) + step) % tabs.length];
  selectTab(next);
  next.focus();
};
for (const key of NOTIFYING) {
  const notifying = () => Object.fromEntries(NOTIFYING.map((one) => [one, byId(one).checked]));
  byId(key).onchange = () => act(() => post("settings", { notifying: notifying() }));
}
for (const closer of document.querySelectorAll("[data-closes]")) closer.onclick = () => closer.closest("dialog").close();
byId("language").value = language;
byId("language").onchange = ({ target }) => setLanguage(target.value);

translatePage();
selectTab(tabs[0]);
byId("input").append(...["browser", "recording"].map((value) => make("option", { value }, say(value))));
request("GET", "devices").then(({ devices }) => {
  byId("input").lastChild.before(...devices.map((name) => make("option", { value: `device:${name}` }, name)));
});
const updates = new EventSource("events");
updates.onmessage = ({ data }) => update(JSON.parse(data));
updates.onerror = () => update({ status: { state: "offline" } });
