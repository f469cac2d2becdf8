// Connections that wait for an answer.
import { call, may } from "./api.js";
import { action, reasonField, reasonIn } from "./dialogs.js";
import { h } from "./dom.js";
import {
  badge,
  code,
  empty,
  facts,
  heading,
  loaded,
  metadataTags,
  muted,
  panel,
  runLink,
  table,
} from "./parts.js";
import { keep, resource } from "./store.js";

const LINGER = 60_000;

export const waitingApprovals = () =>
  resource("listApprovals", {}, { every: 1500, inBackground: true });

const destination = ({ host, port }) =>
  host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;

// Rows keep their places: a new one goes last, and one that is over stays a while.
function inPlace(approvals) {
  const rows = keep("approval rows", () => new Map());
  const waiting = new Set(approvals.map(({ id }) => id));
  for (const approval of approvals)
    if (!rows.has(approval.id)) rows.set(approval.id, { ...approval });
  for (const row of rows.values()) {
    row.overSince = waiting.has(row.id) ? null : (row.overSince ?? Date.now());
    if (row.overSince && Date.now() - row.overSince > LINGER) rows.delete(row.id);
  }
  return [...rows.values()];
}

function answerButton(row, operation, verb, key, effect, forRun = false) {
  const outcome = operation === "deny" ? "denied" : "approved";
  const about = facts([
    ["Destination", code(destination(row))],
    ["Run", code(row.run)],
    ["Question", code(row.id)],
  ]);
  return action(
    operation,
    verb,
    {
      title: [`${verb}: `, code(destination(row))],
      body: [h("p", effect), about, reasonField()],
      verb,
      isDangerous: operation === "deny",
      async perform(form) {
        await call(operation, { id: row.id }, { for_run: forRun, ...reasonIn(form) });
        row.outcome = outcome;
      },
      done: `${destination(row)} is ${outcome}.`,
    },
    key,
  );
}

function answers(row) {
  if (row.outcome || row.overSince) return null;
  return h(
    "div.tools",
    answerButton(
      row,
      "approve",
      "Approve",
      "a",
      "The connections that wait now go on. The next one asks again.",
    ),
    answerButton(
      row,
      "approve",
      "Approve for the run",
      "r",
      "The run may reach this host and port until it ends.",
      true,
    ),
    answerButton(row, "deny", "Deny", "d", "The connections that wait now are refused."),
  );
}

function askers() {
  const sandboxes = resource("listSandboxes", {}, { every: 5000 }).data?.sandboxes ?? [];
  return new Map(sandboxes.map((sandbox) => [sandbox.id, sandbox]));
}

function approvalTable(rows, withRun) {
  const about = withRun && rows.length > 0 && askers();
  return table("Approvals", rows, {
    key: (row) => row.id,
    cells: [
      ["State", (row) => badge(row.outcome ?? (row.overSince ? "over" : "waiting")), "state"],
      withRun && ["Run", (row) => runLink(row.run)],
      ["Wants to reach", (row) => code(destination(row)), withRun ? "half wraps" : "wide wraps"],
      withRun && ["Owner", (row) => about.get(row.run)?.owner],
      withRun && ["Metadata", (row) => metadataTags(about.get(row.run)?.metadata), "wide"],
      may("approve") && ["", (row) => answers(row) ?? "", "answers"],
    ].filter(Boolean),
    otherwise: empty(
      "Nothing is waiting",
      "Under a template with ",
      code("ask: true"),
      ", a connection to an unlisted host waits here.",
    ),
  });
}

export function approvalsOfRun(id) {
  const rows = inPlace(waitingApprovals().data?.approvals.filter(({ run }) => run === id) ?? []);
  const hint = may("approve") && muted("j selects one");
  return (
    rows.length > 0 && h("div.asking", panel("Asks to connect", approvalTable(rows, false), hint))
  );
}

export function approvalsView() {
  return [
    heading("Approvals", { about: "A connection that gets no answer in time is denied." }),
    h(
      "div.panel",
      loaded(waitingApprovals(), ({ approvals }) => approvalTable(inPlace(approvals), true)),
    ),
  ];
}
