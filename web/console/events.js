// The log of a run's events. It follows the newest, and holds still while it is being read.
import { button } from "./dialogs.js";
import { h } from "./dom.js";
import { clock, count, cut } from "./format.js";
import {
  change,
  disclosure,
  empty,
  filterBox,
  filtered,
  loaded,
  muted,
  noMatch,
  panel,
} from "./parts.js";
import { redraw, resource } from "./store.js";

const MOST_SHOWN = 300;
const LONGEST_EVENT = 50_000;

export function followEvents() {
  const log = document.querySelector(".log.following");
  if (log) log.scrollTop = log.scrollHeight;
}

function wholeEvent(id, seq) {
  return loaded(resource("listEvents", { id, from: seq, limit: 1 }), ({ events }) =>
    h("pre", cut(JSON.stringify(events[0], null, 2), LONGEST_EVENT)),
  );
}

function eventRow(id, { seq, time, type, tone, text }) {
  const summary = [
    h("time", { datetime: time }, clock(time)),
    h("span.type", type),
    h("span.text", text),
  ];
  return disclosure(`event ${seq}`, summary, () => wholeEvent(id, seq), `event ${tone ?? ""}`);
}

function log(feed, state, lines) {
  const hold = () => {
    if (state.held) return;
    state.held = { all: [...feed.all], notable: [...feed.notable], next: feed.next };
    redraw();
  };
  const onscroll = ({ target }) => {
    const hasRisen = target.scrollTop < (state.scrollTop ?? 0);
    state.scrollTop = target.scrollTop;
    if (hasRisen && target.scrollHeight - target.scrollTop - target.clientHeight > 40) hold();
  };
  const onfocusin = ({ target }) => target.matches("summary") && hold();
  const props = {
    class: !state.held && "following",
    tabindex: 0,
    role: "group",
    "aria-label": "Event log",
  };
  const nothing = feed.next
    ? empty("Nothing notable", "Denials, flags, questions and interventions show here.")
    : h("p.loading", "Loading…");
  return h(
    "div.log",
    { ...props, onscroll, onpointerdown: hold, onfocusin },
    feed.all[0]?.seq > 0 &&
      h(
        "p.earlier",
        "This run has more events than are kept here. Its Record tab has them all, as events.jsonl.",
      ),
    lines.length > MOST_SHOWN &&
      h(
        "p.earlier",
        `${count(lines.length - MOST_SHOWN)} earlier ones are left out. The filter searches those too.`,
      ),
    lines.length
      ? lines.slice(-MOST_SHOWN).map((line) => eventRow(feed.id, line))
      : (noMatch(state) ?? nothing),
  );
}

function followButton(feed, state) {
  if (!state.held) return !feed.hasEnded && h("span.pulse", "Live");
  if (feed.hasEnded && feed.next === state.held.next) return null;
  const follow = () => {
    document.querySelector(".log").focus();
    change(state, { held: null });
  };
  const missed = feed.next - state.held.next;
  return button(missed ? `Follow (${count(missed)} new)` : "Follow", follow, { key: "f" });
}

export function eventsPanel(feed, state) {
  const source = state.held ?? feed;
  const lines = filtered(
    state,
    state.onlyNotable ? source.notable : source.all,
    ({ type, text }) => `${type} ${text}`,
  );
  const notable = h(
    "button",
    {
      "aria-pressed": String(Boolean(state.onlyNotable)),
      "aria-keyshortcuts": "n",
      onclick: () => change(state, { onlyNotable: !state.onlyNotable }),
    },
    "Notable",
    muted(count(feed.notable.length)),
    h("kbd", { "aria-hidden": "true" }, "n"),
  );
  return panel(
    "Events",
    [feed.error && h("p.problem", { role: "alert" }, feed.error.message), log(feed, state, lines)],
    followButton(feed, state),
    notable,
    filterBox(state, "Filter events"),
  );
}
