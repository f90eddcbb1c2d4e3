// The dialog in which a call is corrected. Each call gets its own, so no result can reach another's.
import { after, answerLines, button, inRoom } from "./calls.js";
import { busy, make } from "./dom.js";

// A longer list of things gets a box to find one with.
const SHORT_LIST = 6;
const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const tick = (text, properties) => make("label", "tick", make("input", { type: "checkbox", ...properties }), text);

/** A menu of the choices, or with none a box for text. `set` gets each new value, or undefined. */
function field(name, title, choices, value, blank, set) {
  const options = choices.map((choice) => new Option(shown(choice), JSON.stringify(choice), false, choice === value));
  const input = choices.length
    ? make("select", { name }, new Option(blank, ""), ...options)
    : make("input", { name, value: shown(value ?? ""), placeholder: blank, autocomplete: "off" });
  input.oninput = () => set(!input.value.trim() ? undefined : choices.length ? JSON.parse(input.value) : input.value.trim());
  return make("label", "", title, input);
}

/** A box to tick for each of the ids, with those in `ticked` first. It keeps `ticked` up to date. */
function ticks(ids, names, ticked) {
  const rows = ids.toSorted((a, b) => ticked.has(b) - ticked.has(a)).map((id) => tick(names[id], {
    checked: ticked.has(id), title: id, onchange: ({ target }) => (target.checked ? ticked.add(id) : ticked.delete(id)),
  }));
  const find = make("input", { type: "search", placeholder: "Find a thing", ariaLabel: "Find a thing" });
  find.oninput = () => rows.forEach((row) => { row.hidden = !row.textContent.toLowerCase().includes(find.value.trim().toLowerCase()); });
  find.onkeydown = (event) => event.key !== "Enter";
  return [...(ids.length > SHORT_LIST ? [find] : []), make("div", { className: "ticks", role: "group", ariaLabel: "Things" }, ...rows)];
}

/** The fields of one command. What has been entered outlasts a change of the label. */
function commandView(form, [label, given], isExtra) {
  const [values, ticked, view] = [{ ...given }, new Set(given[form.many]), make("div", "command")];
  const fields = () => Object.entries(form.fields[label] ?? {});
  const called = (name) => form.names[name] ?? name;
  const labels = field(form.label_field, called(form.label_field), Object.keys(form.fields), label, "Choose…", (picked) => {
    label = picked;
    draw();
  });
  const top = make("div", "fields", labels);
  function draw() {
    const rest = make("div", "fields");
    while (top.nextSibling) top.nextSibling.remove();
    for (const [name, choices] of fields()) {
      const blank = choices.length ? "not said" : form.hints[label]?.[name] ?? "";
      if (name === form.many) view.append(...ticks(choices, form.names, ticked));
      else rest.append(field(name, called(name), choices, values[name], blank, (value) => { values[name] = value; }));
    }
    view.append(rest);
    if (isExtra) view.append(button("Leave this one out", null, () => {
      view.dispatchEvent(new Event("input", { bubbles: true }));
      view.remove();
    }));
  }
  function value(name, choices) {
    if (name === form.many) return choices.filter((id) => ticked.has(id));
    return !choices.length || choices.includes(values[name]) ? values[name] ?? undefined : undefined;
  }
  labels.lastChild.required = true;
  view.picked = () => [label, Object.fromEntries(fields().map(([name, choices]) => [name, value(name, choices)]))];
  view.append(top);
  draw();
  return view;
}

function findings(trial) {
  const list = (title, items) => items.length > 0 && make("div", "", title, make("ul", "", ...items));
  return [
    list("", trial.reasons.map((reason) => make("li", "", reason))),
    list("Cases that it breaks:", trial.broken.map(({ text, why }) => make("li", "", `“${text}” ${why}`))),
    list("Other wordings change too, such as:", trial.others.map(({ text, picks }) => (
      make("li", "", `“${text}”`, ...(picks.length ? answerLines(picks) : [" does nothing"]))
    ))),
  ];
}

/** `send` posts a correction and gives its trial. `saved` is called once one is live. */
export function correct(call, form, send, saved) {
  const [area, earlier] = [
    call.area && tick(`Only ${inRoom(call.area)}`, { checked: true }),
    call.earlier.length > 0 && tick(`Only ${after(call.earlier)}`, { checked: call.follows }),
  ];
  const drafts = call.corrected ?? (call.draft.length ? call.draft : [[null, {}]]);
  const more = form.many && button("Add another action", null, () => {
    more.before(commandView(form, [null, {}], true));
    more.previousSibling.querySelector("select").focus();
  });
  const picks = make("fieldset", { id: "picks" },
    ...drafts.map((draft, at) => commandView(form, draft, at > 0)), more, area, earlier, make("p", "quiet small", form.note));
  const result = make("div", { id: "trial", role: "status" });
  const close = make("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const save = make("button", "primary", "Check and save");
  const dialog = make("dialog", { ariaLabel: "Correct an answer", onclose: () => dialog.remove(), oncancel: () => !close.disabled },
    make("form", {}, make("h2", "", "What should it have done?"), make("p", "sentence", `“${call.text}”`),
      picks, result, make("div", "row end", close, save)));
  // Whether what is picked has been tried, and what else it changes has been shown.
  let isShown = false;

  function show(tone, title, ...children) {
    result.replaceChildren(make("div", `notice ${tone}`, make("b", "", title), ...children));
    save.scrollIntoView({ block: "nearest" });
  }

  /** It is tried first with nothing saved, so that until then Cancel leaves no trace. */
  async function submit() {
    const asked = {
      text: call.text, lang: call.lang, expected: [...picks.querySelectorAll(".command")].map((one) => one.picked()),
      area: area && area.firstChild.checked ? call.area : null, earlier: earlier && earlier.firstChild.checked ? call.earlier : [],
    };
    if (!isShown) {
      show("", "", "Checking it against the feature’s cases…");
      const tried = await send({ ...asked, saves: false });
      if (!dialog.open) return;
      if (tried.reasons.length) return show("bad", "Not saved.", ...findings(tried));
      if (tried.others.length || tried.broken.length) {
        [isShown, save.textContent] = [true, "Save"];
        return show("warn", "Not saved yet.", ...findings(tried));
      }
    }
    close.disabled = true;
    show("", "", "Saving…");
    const trial = await send(asked);
    if (!trial.is_live) return show("bad", "Not saved.", ...findings(trial));
    await saved();
    show("good", "Saved, and live. ", `Of ${trial.cases} cases: ${trial.fixed} fixed, ${trial.broken_count || "none"} broken.`);
    [save.hidden, picks.hidden, close.textContent] = [true, true, "Done"];
  }

  picks.oninput = ({ target }) => {
    if (target.type === "search") return;
    [isShown, save.textContent] = [false, "Check and save"];
    result.replaceChildren();
  };
  dialog.firstChild.onsubmit = (event) => {
    event.preventDefault();
    busy(save, async () => {
      picks.disabled = true;
      await submit().catch((error) => show("bad", "", error.message));
      picks.disabled = close.disabled = false;
      if (dialog.open) (save.hidden ? close : save).focus();
    });
  };
  document.body.append(dialog);
  dialog.showModal();
}
