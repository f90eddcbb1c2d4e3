import { callView, correctionView } from "./calls.js";
import { correct } from "./correct.js";
import { busy, byId, request } from "./dom.js";
import { houseView } from "./house.js";

const REFRESH_MS = 3000;
// So that "turn it off" follows the last sentence that was tried in this tab.
const conversation = `page-${Math.random().toString(36).slice(2)}`;
let form = null;
// The call that was last tried here, and the end of the line of sentences that wait their turn.
let tried = null;
let line = Promise.resolve();
// An answer to an older request for the state never replaces a newer one's.
let [refreshes, drawnRefresh] = [0, 0];
const drawn = new Map();

function ask(method, path, body) {
  const token = sessionStorage.getItem("token");
  return request(method, path, body, token ? { Authorization: `Bearer ${token}` } : {});
}

// A server that has been restarted counts its calls from 1 again.
const callId = ({ number, at }) => `${number} ${at}`;
const callKey = (call) => JSON.stringify([callId(call), call.corrected]);

function listedCall(call, tag = "li") {
  const send = (correction) => ask("POST", "page/corrections", correction);
  return callView(call, tag, form && call.draft && (() => correct(call, form, send, () => refresh().catch(fail))));
}

function listedCorrection(correction) {
  return correctionView(correction, ({ target }) => busy(target, async () => {
    byId("undo-error").textContent = byId("said").textContent = "";
    try {
      await ask("DELETE", `page/corrections/${correction.id}`);
    } catch (error) {
      byId("undo-error").textContent = `“${correction.text}”: ${error.message}`;
      return;
    }
    await refresh();
    byId("recent-title").focus();
    byId("said").textContent = "The correction is undone.";
  }).catch(fail));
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
    if (byId("app").hidden) byId("about").textContent = "";
    notice(error.message);
  }
}

async function refresh() {
  const own = ++refreshes;
  const found = await ask("GET", "page/state");
  if (own < drawnRefresh) return;
  drawnRefresh = own;
  form = found.form;
  document.title = `${found.name} · fullcount`;
  byId("name").textContent = found.name;
  byId("about").textContent = `${found.kind} feature · ${found.model === "none" ? "no language model" : found.model}`;
  notice([
    found.link?.problem && `Home Assistant is not being followed, so what depends on a state is declined:\n${found.link.problem}`,
    found.problem && `The last edit to the folder is not being served:\n${found.problem}`,
  ].filter(Boolean).join("\n\n"));
  tried &&= found.recent.find((call) => callId(call) === callId(tried)) ?? tried;
  drawAnswer();
  fill(byId("recent"), found.recent.toSorted((a, b) => !!a.corrected - !!b.corrected), callKey, (call) => listedCall(call));
  fill(byId("corrections"), found.corrections, JSON.stringify, listedCorrection);
  byId("no-calls").hidden = found.recent.length > 0;
  byId("corrected").hidden = !found.corrections.length;
  byId("sign-in").hidden = true;
  byId("views").hidden = byId("harmless").hidden = !found.has_house;
  const inHouse = found.has_house && location.hash === "#house";
  if (inHouse || (found.has_house && !byId("rooms").children.length)) drawHouse(await ask("GET", "page/house"), found.link);
  [byId("house-view").hidden, byId("sentences-view").hidden] = [!inHouse, inHouse];
  for (const link of byId("views").children) link.ariaCurrent = (link.hash === "#house") === inHouse ? "page" : null;
  if (byId("app").hidden) {
    byId("app").hidden = false;
    byId("text").focus();
  }
}

function drawAnswer() {
  fill(byId("answer"), tried ? [tried] : [], callKey, (call) => listedCall(call, "div"));
}

function drawHouse(house, link) {
  fill(byId("house-view"), houseView(house, link), (card) => card.textContent, (card) => card);
  fill(byId("rooms"), house.rooms.filter((room) => room.name), (room) => room.name, (room) => new Option(room.name));
}

async function tryText(asked) {
  byId("asking").textContent = `Waiting for the answer to “${asked.text}”…`;
  try {
    tried = await ask("POST", "page/try", asked);
    drawAnswer();
  } catch (error) {
    byId("ask-error").textContent = `“${asked.text}” got no answer. ${error.message}`;
  }
  byId("asking").textContent = "";
  refresh().catch(fail);
}

function onSubmit(id, work) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    work();
  });
}

// One at a time and in order, as a sentence may answer the one before.
onSubmit("try", () => {
  const [text, lang, area] = ["text", "lang", "area"].map((id) => byId(id).value.trim() || null);
  byId("text").value = byId("ask-error").textContent = "";
  if (text) line = line.then(() => tryText({ text, lang, area, conversation }));
});
onSubmit("sign-in", () => {
  sessionStorage.setItem("token", byId("token").value.trim().replace(/[^ -~]/g, "?"));
  refresh().catch(fail);
});
addEventListener("hashchange", () => refresh().catch(fail));
document.addEventListener("visibilitychange", () => document.hidden || refresh().catch(fail));

(async function keepFresh() {
  if (!document.hidden && byId("sign-in").hidden) await refresh().catch(fail);
  setTimeout(keepFresh, byId("app").hidden ? 500 : REFRESH_MS);
})();
