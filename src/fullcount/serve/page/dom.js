// Text reaches a page only through `make`, as text nodes and never as markup.

export const byId = (id) => document.getElementById(id);

/** `properties` may be just the class. Children that are false, null or empty are left out. */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** A failure has the server's `cause`, or "offline" where it could not be reached. */
export async function request(method, path, body, headers = {}) {
  let reply;
  try {
    reply = await fetch(path, { method, headers, body: body instanceof Blob ? body : JSON.stringify(body) });
  } catch {
    throw Object.assign(new Error("The server cannot be reached."), { cause: "offline" });
  }
  const value = await reply.json().catch(() => ({}));
  if (reply.ok) return value;
  const { message = `The server answered ${reply.status}.`, cause = "unknown" } = value.error ?? {};
  throw Object.assign(new Error(message), { cause });
}

/** The button keeps the keyboard's focus while it waits, which a disabled one would lose. */
export async function busy(button, work) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  try {
    await work();
  } finally {
    button.ariaDisabled = "false";
  }
}
