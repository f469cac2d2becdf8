// Trials: work under a plan that an overseer has signed.
import { call } from "./api.js";
import { action, download, field } from "./dialogs.js";
import { h } from "./dom.js";
import { moment, percent } from "./format.js";
import {
  badge,
  bullets,
  code,
  columns,
  empty,
  facts,
  filterBox,
  filtered,
  heading,
  loaded,
  muted,
  noMatch,
  panel,
  runLink,
  settings,
  table,
} from "./parts.js";
import { resource } from "./store.js";

const day = (time) => time?.slice(0, 10);

export function trialsView(state) {
  const show = ({ trials }) =>
    table(
      "Trials",
      filtered(state, trials, (trial) => `${trial.name} ${trial.status} ${trial.overseer}`),
      {
        key: (trial) => trial.name,
        href: (trial) => `trials/${trial.name}`,
        cells: [
          ["Trial", (trial) => trial.name],
          ["Status", (trial) => badge(trial.status)],
          ["Overseer", (trial) => trial.overseer ?? trial.problem, "wide"],
          ["From", (trial) => day(trial.start), "number"],
          ["Until", (trial) => day(trial.end), "number"],
        ],
        otherwise:
          noMatch(state) ??
          empty(
            "No trials",
            "Propose one with ",
            code("POST /v1/trials"),
            " or ",
            code("cloche trial propose"),
            ".",
          ),
      },
    );
  return [
    heading("Trials", {
      about: "Work for a limited time, under a plan that an overseer has signed.",
      tools: filterBox(state, "Filter trials"),
    }),
    h("div.panel", loaded(resource("listTrials", {}, { every: 15_000 }), show)),
  ];
}

function history({ proposed, decisions = [], incidents = [], closed }) {
  const decided = (each) => [
    each.reason,
    each.waiver && `waiver ${each.waiver}`,
    each.until && `until ${day(each.until)}`,
  ];
  const steps = [
    { time: proposed, label: badge("proposed", "plain") },
    ...decisions.map((each) => ({
      time: each.time,
      label: badge(each.decision, each.decision === "suspend" ? "warn" : "good"),
      text: decided(each).filter(Boolean).join(", ") || muted("Signed by the overseer"),
    })),
    ...incidents.map((each) => ({
      time: each.time,
      label: badge(`${each.severity} incident`, each.severity === "serious" ? "bad" : "warn"),
      text: [each.text, " ", runLink(each.run)],
    })),
    { time: closed?.time ?? closed, label: badge("closed") },
  ];
  return table(
    "History",
    steps.filter(({ time }) => time).sort((a, b) => Date.parse(b.time) - Date.parse(a.time)),
    {
      cells: [
        ["When", (step) => moment(step.time)],
        ["Step", (step) => step.label],
        ["Note", (step) => step.text ?? "", "wide wraps"],
      ],
    },
  );
}

function waiverFacts(waiver) {
  return facts([
    [`Waiver ${waiver.name}`, waiver.what],
    ["Basis", waiver.basis],
    ["Expires", [day(waiver.expires), " ", waiver.expired && badge("expired")]],
    ["Lifts", waiver.lifts?.join(", ")],
    ["Ceiling", waiver.ceiling && settings(waiver.ceiling)],
  ]);
}

function trialPage(trial) {
  const required = (each) =>
    [
      each.suite,
      each["max-failure-rate"] != null && `at most ${percent(each["max-failure-rate"])} failing`,
      each["min-cases"] && `at least ${each["min-cases"]} cases`,
    ]
      .filter(Boolean)
      .join(", ");
  const plan = facts([
    ["Objectives", bullets(trial.objectives)],
    ["Participants", trial.participants?.map(({ name, role }) => `${name} (${role})`).join(", ")],
    ["Period", trial.start && `${moment(trial.start)} to ${moment(trial.end)}`],
    ["Overseer", trial.overseer?.name],
    ["Overseer's key", trial.overseer && code(trial.overseer.key_id)],
    ["Plan's digest", trial.plan_sha256 && code(trial.plan_sha256)],
    ["Personal data", trial.data?.personal ? trial.data.why : "None is allowed"],
    ["Required evaluations", bullets(trial.evaluations?.map(required))],
  ]);
  return [
    trial.problem && h("p.problem", trial.problem),
    columns(
      [panel("Plan", plan), panel("History", history(trial))],
      [
        trial.ceiling && panel("Ceiling", settings(trial.ceiling)),
        trial.waivers?.length > 0 && panel("Waivers", trial.waivers.map(waiverFacts)),
      ],
    ),
  ];
}

function trialActions({ name, status }) {
  const incident = action(
    "noteIncident",
    "Note an incident",
    {
      title: `Note an incident in ${name}`,
      body: [
        field("What happened", "text", { required: true, maxlength: 4000 }),
        field(
          "Severity",
          "severity",
          { tag: "select" },
          h("option", "minor"),
          h("option", "serious"),
        ),
        h("p.muted", "It notifies nobody."),
      ],
      verb: "Note it",
      perform: (form) => call("noteIncident", { name }, Object.fromEntries(form)),
      done: "The incident is noted.",
    },
    "i",
  );
  const close = action("closeTrial", "Close", {
    title: `Close ${name}`,
    body: h(
      "p",
      "This ends it for good, stops its live work, and erases the attachments of runs that saw personal data.",
    ),
    verb: "Close the trial",
    isDangerous: true,
    perform: () => call("closeTrial", { name }),
    done: `${name} is closed.`,
  });
  return [
    download("Download dossier", "downloadDossier", { name }, `${name}.json`),
    status !== "closed" && [incident, close],
  ];
}

export function trialView(name, _, parent) {
  const trial = resource("showTrial", { name }, { every: 15_000 });
  return [
    heading(name, {
      parent,
      status: badge(trial.data?.status),
      tools: trial.data && trialActions(trial.data),
    }),
    loaded(trial, trialPage),
  ];
}
