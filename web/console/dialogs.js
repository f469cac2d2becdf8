// Dialogs and notices. A dialog is drawn once, so what it names cannot change while it is open.
import { may, save, send } from "./api.js";
import { h, render } from "./dom.js";
import { redraw, refreshAll } from "./store.js";

const dialog = document.getElementById("dialog");
const noticeArea = document.getElementById("notice");
let noticeTimer = null;

export const dialogIsOpen = () => dialog.open;

export function closeDialog() {
  dialog.close();
  render(dialog, []);
}

// It may have held a token.
dialog.addEventListener("close", () => {
  if (!dialog.open) render(dialog, []);
});
// A key that is held down must not confirm.
dialog.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});

export function notify(text, tone = "good") {
  render(noticeArea, [h("p", { class: tone }, text)]);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => render(noticeArea, []), tone === "bad" ? 12_000 : 4000);
}

function open(content) {
  closeDialog();
  render(dialog, [content]);
  dialog.showModal();
}

export function inform(title, body) {
  const close = h("button.primary", { onclick: closeDialog, autofocus: true }, "Close");
  open(h("div", h("h2", { id: "dialog-title" }, title), body, h("footer", close)));
}

export function field(label, name, { tag = "input", ...props } = {}, ...children) {
  return h(
    "label.field",
    h("span", label),
    h(tag, { name, autocomplete: "off", ...props }, children),
  );
}

export const reasonField = () => field("Reason, for the record", "reason", { maxlength: 1000 });
export const reasonIn = (form) => (form.get("reason") ? { reason: form.get("reason") } : {});

// `perform` gets the form's data. Then `done` is shown, or called with what `perform` gave.
export function ask({ title, body, verb, isDangerous, perform, done }) {
  let isBusy = false;
  const content = (error) =>
    h(
      "form",
      { onsubmit },
      h("h2", { id: "dialog-title" }, title),
      body,
      error && h("p.problem", { role: "alert" }, error.message),
      h(
        "footer",
        h("button", { type: "button", onclick: closeDialog }, "Cancel"),
        h("button", { class: isDangerous ? "danger solid" : "primary", disabled: isBusy }, verb),
      ),
    );

  async function onsubmit(event) {
    event.preventDefault();
    const form = event.target;
    if (isBusy) return;
    isBusy = true;
    render(dialog, [content()]);
    try {
      const result = await perform(new FormData(form));
      if (form.isConnected) closeDialog();
      if (typeof done === "function") done(result);
      else notify(done);
    } catch (error) {
      isBusy = false;
      if (form.isConnected) render(dialog, [content(error)]);
      else notify(error.message, "bad");
    }
    redraw();
    // After the drawing, which drops what has ended.
    setTimeout(refreshAll);
  }

  open(content());
}

export function button(label, onclick, { key, class: kind } = {}) {
  const props = {
    type: "button",
    key: key ?? label,
    class: kind,
    onclick,
    "aria-keyshortcuts": key,
  };
  return h("button", props, label, key && h("kbd", { "aria-hidden": "true" }, key));
}

// A button that changes something, for a token that may.
export function action(operation, label, question, key) {
  const kind = question.isDangerous ? "action danger" : "action";
  return may(operation) && button(label, () => ask(question), { key, class: kind });
}

export function download(label, operation, parameters, fileName) {
  const fetchAndSave = async () => save(fileName, await (await send(operation, parameters)).blob());
  const onclick = () => fetchAndSave().catch((error) => notify(error.message, "bad"));
  return may(operation) && button(label, onclick);
}
