// The keyboard. The focus is the selection, and a key presses the button that names it.
import { dialogIsOpen, inform } from "./dialogs.js";
import { h } from "./dom.js";
import { redrawNow } from "./store.js";

const CHORD_TIME = 1500;
const HELP = [
  ["j k", "Next and previous row"],
  ["Enter", "Open the row"],
  ["Esc", "Close, clear the filter, or go back"],
  ["/", "Filter"],
  ["1 2 3", "Switch tabs"],
  ["[ ]", "Previous and next page"],
  ["a r d", "Approve, for the run, deny"],
  ["p s", "Pause or resume, stop"],
  ["f n", "Follow events, only notable ones"],
  ["m", "Show more rows"],
  ["?", "This help"],
];

let chordBegan = -Infinity;
let lastIndex = 0;

const rows = () => [...document.querySelectorAll("main [data-row]")];
export const focusedRow = () => document.activeElement?.closest("[data-row]");

export function forgetPlace() {
  lastIndex = 0;
}

// If the focused row has gone, none is focused, and the next move starts from where it was.
function move(step) {
  const all = rows();
  const index = all.indexOf(focusedRow());
  const start = lastIndex || (step > 0 ? 0 : Infinity);
  lastIndex = Math.max(0, Math.min(all.length - 1, index < 0 ? start : index + step));
  all[lastIndex]?.focus({ preventScroll: true });
  all[lastIndex]?.scrollIntoView({ block: "nearest" });
}

// A row's buttons answer only while it has the focus.
function press(key) {
  const buttons = [...document.querySelectorAll("main [aria-keyshortcuts]")];
  const named = buttons.filter((each) => each.getAttribute("aria-keyshortcuts") === key);
  const within = (row) => named.find((each) => each.closest("[data-row]") === row);
  const found = within(focusedRow()) ?? within(null);
  found?.click();
  return Boolean(found);
}

export function showHelp(sections) {
  const list = (pairs) =>
    h(
      "dl.keys",
      pairs.map(([keys, what]) => [
        h(
          "dt",
          keys.split(" ").map((key) => h("kbd", key)),
        ),
        h("dd", what),
      ]),
    );
  inform(
    "Keyboard",
    h("div.help", list(HELP), list(sections.map(({ key, title }) => [`g ${key}`, title]))),
  );
}

function inFilter({ key, target }) {
  if (key === "Escape") {
    target.value = "";
    target.dispatchEvent(new Event("input"));
    document.querySelector("main").focus();
  } else if (key === "Enter" || key === "ArrowDown") {
    redrawNow();
    const own = target.closest(".panel, main");
    own.querySelector("[data-row]")?.focus();
  } else return false;
  return true;
}

function onPage(event, { sections, goBack }) {
  const { key, target } = event;
  const isChord = event.timeStamp - chordBegan < CHORD_TIME;
  chordBegan = key === "g" ? event.timeStamp : -Infinity;
  if (isChord) {
    const section = sections().find((each) => each.key === key);
    if (section) location.hash = `#/${section.path}`;
  } else if (key === "j" || (key === "ArrowDown" && focusedRow())) move(1);
  else if (key === "k" || (key === "ArrowUp" && focusedRow())) move(-1);
  else if (key === "Enter" && target.matches("tr")) target.querySelector("a")?.click();
  else if (key === "/") document.querySelector("main input[type=search]")?.select();
  else if (key === "?") showHelp(sections());
  else if (key === "Escape") goBack();
  else return !event.repeat && press(key);
  return true;
}

export function listenToKeys(app) {
  document.addEventListener("keydown", (event) => {
    const isModified =
      event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
    if (isModified || event.isComposing || dialogIsOpen() || !app.isSignedIn()) return;
    // The next key may come before `hashchange` does, and is meant for the new view.
    const address = location.hash;
    if (event.target.matches("input") ? inFilter(event) : onPage(event, app))
      event.preventDefault();
    if (location.hash !== address) redrawNow();
  });
}
