// A call and a correction, as they are listed.
import { make } from "./dom.js";

const REFUSALS = {
  confirm: "waits for a yes", ambiguous: "declined: not clear enough", unknown: "declined: no such thing",
  unsupported: "declined: cannot be done", not_a_command: "declined: not a command",
};
const TONES = {
  refused: "bad", "fits nothing": "bad", "unclear which": "warn", "not known": "warn",
  remark: "aside", wording: "aside", "left out": "aside",
};
const time = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);

export const inRoom = (area) => `in the room “${area}”`;
export const after = (earlier) => `after ${earlier.map((turn) => `“${turn}”`).join(", then ")}`;
export const button = (text, ariaLabel, onclick) => make("button", { className: "light", type: "button", ariaLabel, onclick }, text);

/** One line for each command: what is done in bold, and then to what. */
export function answerLines(picks, className = "answer") {
  return picks.map(([label, , said]) => make("p", className, label && make("b", "", `${label} `), said));
}

function state(call) {
  if (call.corrected) return ["good", "corrected"];
  if (call.status !== "answered") return ["bad", call.status.replace("_", " ")];
  if (call.output?.pass_on) return ["", "for the other agent"];
  if (call.refusal) return ["warn", REFUSALS[call.refusal] ?? `declined: ${call.refusal}`];
  return call.sure ? ["good", "sure"] : ["warn", "unsure"];
}

function marked([text, role]) {
  return role ? make("mark", TONES[role] ?? "", text, make("small", "", ` ${role === "refused" ? "stopped it" : role}`)) : text;
}

/** `correct` is what its button does, if it can be corrected. */
export function callView(call, tag, correct) {
  const [tone, word] = state(call);
  const facts = [`${call.stage} stage`, time(call.ms), new Date(call.at * 1000).toLocaleTimeString()];
  const answer = call.corrected ? [...answerLines(call.picks, "answer was"), ...answerLines(call.corrected)] : [
    ...answerLines(call.picks),
    call.reply && make("p", "", `“${call.reply}”`),
    call.reason && make("p", "quiet small", `Why: ${call.reason}`),
  ];
  return make(tag, "call",
    make("p", "sentence", ...(call.corrected ? [call.text] : call.pieces.map(marked))),
    ...answer,
    make("p", "facts quiet small", make("span", `badge ${tone}`, word), facts.join(" · ")),
    correct && button("Correct", `Correct the answer to: ${call.text}`, correct));
}

export function correctionView({ text, picks, lang, area, earlier }, undo) {
  const situation = [lang && `in the language “${lang}”`, area && inRoom(area), earlier && after(earlier)].filter(Boolean).join(", ");
  return make("li", "call", make("p", "sentence", text), ...answerLines(picks),
    situation && make("p", "quiet small", `Said ${situation}`), button("Undo", `Undo the correction of: ${text}`, undo));
}
