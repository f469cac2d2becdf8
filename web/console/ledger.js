// The ledger's entries, its check, and a checkpoint to keep elsewhere.
import { call, save } from "./api.js";
import { button, inform, notify } from "./dialogs.js";
import { h } from "./dom.js";
import { count, moment, setting } from "./format.js";
import {
  badge,
  bullets,
  choices,
  empty,
  facts,
  filterBox,
  filtered,
  heading,
  noMatch,
  paged,
  runLink,
  table,
} from "./parts.js";
import { resource } from "./store.js";

const TYPES = { Server: "server", Trials: "trial", All: "" };
const OWN_COLUMNS = ["index", "time", "type", "prev", "action", "token", "run"];

const reporting = (work) => () => work().catch((error) => notify(error.message, "bad"));

async function verify() {
  notify("Checking the ledger…", "plain");
  const result = await call("verifyLedger");
  const text = (problem) => (typeof problem === "string" ? problem : setting("", problem));
  inform("The ledger's check", [
    facts([
      ["Verdict", badge(result.verdict)],
      ["Entries", count(result.size)],
      ["Under a checkpoint", count(result.signed)],
      ["Records", count(result.records)],
      ["Removed records", count(result.removed)],
      ["Problems", count(result.problem_count)],
    ]),
    bullets([...result.problems, ...result.notes].map(text)),
  ]);
}

async function saveCheckpoint() {
  const { checkpoint, size } = await call("checkpoint");
  save(`checkpoint-${size}.txt`, checkpoint);
}

function details(entry) {
  const rest = Object.entries(entry).filter(([name]) => !OWN_COLUMNS.includes(name));
  return setting("", Object.fromEntries(rest)).replace(/\b([0-9a-f]{12})[0-9a-f]{52}\b/g, "$1…");
}

function entryTable(state, entries, tokens) {
  const holders = new Map(tokens.map(({ id, name }) => [id, name]));
  const who = (entry) => holders.get(entry.token) ?? entry.token;
  return table(
    "Ledger",
    filtered(state, entries, (entry) => `${who(entry) ?? ""} ${setting("", entry)}`),
    {
      key: (entry) => String(entry.index),
      cells: [
        ["Entry", (entry) => count(entry.index), "number"],
        ["When", (entry) => moment(entry.time)],
        ["What", (entry) => h("strong", entry.action ?? entry.type)],
        ["Who", who],
        ["Run", (entry) => runLink(entry.run)],
        ["Details", details, "wide wraps muted"],
      ],
      otherwise: noMatch(state) ?? empty("No such entries"),
    },
  );
}

export function ledgerView(state) {
  const tokens = resource("listTokens").data?.tokens ?? [];
  const parameters = { type: TYPES[state.type ?? "Server"], limit: 200 };
  return [
    heading("Ledger", {
      tools: [
        choices(state, "type", Object.keys(TYPES), { onChange: { cursors: [] } }),
        filterBox(state, "Filter this page"),
        button("Verify", reporting(verify), { key: "v" }),
        button("Download checkpoint", reporting(saveCheckpoint)),
      ],
    }),
    h(
      "div.panel",
      paged(state, "listLedger", parameters, 5000, ({ entries }) =>
        entryTable(state, entries, tokens),
      ),
    ),
  ];
}
