// What the server has said, how to ask it for something, and how to tell the user what came of it.
import { byId, make, request } from "./dom.js";
import { say } from "./words.js";

const TOAST_MS = 10_000;
let toastTimer;
let usesKeys = false;
addEventListener("keydown", () => (usesKeys = true));
addEventListener("pointerdown", () => (usesKeys = false));

/** Where the focused control has gone, someone at the keyboard goes on from the open tab. */
export function rescueFocus() {
  const isLost = document.activeElement === document.body || !document.activeElement.checkVisibility();
  if (usesKeys && isLost) document.querySelector('[role="tab"][aria-selected="true"]').focus();
}

export const known = { status: { state: "offline" }, rules: [], about: { notifying: {} } };

export const post = (path, body) => request("POST", path, body);

export const explained = (error) =>
  ({ offline: say("offline"), edited_elsewhere: say("editedElsewhere") })[error.cause] ?? error.message;

export function toast(text, undo) {
  const undoing = undo && button("undo", () => act(undo, say("undone")));
  byId("toast").replaceChildren(make("span", "", text), undoing ?? "");
  rescueFocus();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => {
    byId("toast").replaceChildren();
    rescueFocus();
  }, TOAST_MS);
}

/** Do `work`, and then say `done` or what went wrong. */
export async function act(work, done, undo) {
  try {
    await work();
    if (done) toast(done, undo);
  } catch (error) {
    toast(explained(error));
  }
}

/** A double click counts once, as by its second half another button may have slid under the pointer. */
export const button = (key, onclick, ...values) =>
  make("button", { type: "button", className: "light", onclick: ({ detail }) => detail > 1 || onclick() }, say(key, ...values));

export const mute = (rule, seconds = 600) => act(() => post("mute", { rule, seconds }), seconds && mutedUntil(Date.now() / 1000 + seconds), () => post("mute", { rule, seconds: 0 }));

export const mutedUntil = (time) =>
  say("muted", new Date(time * 1000).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" }));

/** Redraw a list, whose items have a `data-key`. The focus stays on its own item, if that is left. */
export function redraw(list, items, fallback) {
  const controls = (item) => [...(item?.querySelectorAll("button, input") ?? [])];
  const focused = [...list.children].find((item) => item.contains(document.activeElement));
  const place = controls(focused).indexOf(document.activeElement);
  list.replaceChildren(...items);
  if (!focused) return;
  const same = items.find((item) => item.dataset.key === focused.dataset.key);
  (controls(same)[place] ?? controls(same ?? items[0])[0] ?? fallback).focus({ preventScroll: true });
}

export function keyed(key, item) {
  item.dataset.key = key;
  return item;
}
