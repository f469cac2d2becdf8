// An evaluation's transcripts, the failing ones first.
import { h } from "./dom.js";
import { cut } from "./format.js";
import { badge, choices, code, disclosure, empty, muted, paged, panel } from "./parts.js";

const LONGEST_MESSAGE = 20_000;
const STATUSES = { Failed: "fail", Unscored: "unscored", Passed: "pass" };
const ALL_SUITES = "All suites";

function message({ role, text, reasoning, calls, tool }) {
  const callText = (call) =>
    `${call.name} ${typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments)}`;
  return h(
    "div.message",
    { class: role === "assistant" && "reply" },
    muted(role, tool && ` ${tool}`),
    h(
      "div",
      reasoning && h("pre.muted", cut(reasoning, LONGEST_MESSAGE)),
      text && h("pre", cut(text, LONGEST_MESSAGE)),
      calls?.map((call) => h("pre.call", cut(callText(call), LONGEST_MESSAGE))),
    ),
  );
}

function transcriptRow(transcript) {
  const { suite, phase, step, repeat, technique, status, why, form, conversations } = transcript;
  const summary = [
    badge(status),
    h("strong", `${suite} ${transcript.case}`),
    code(technique),
    h("span.text.muted", cut(why ?? "", 400)),
  ];
  return disclosure(JSON.stringify([suite, phase, step, transcript.case, repeat]), summary, () => [
    h("p.muted", [phase !== "main" && phase, form, why].filter(Boolean).join(" · ")),
    conversations?.map(({ name, messages }) => [name && h("h3", name), messages.map(message)]),
  ]);
}

export function transcriptsPanel(id, suites, state) {
  const status = STATUSES[state.status ?? "Failed"];
  const suite = state.suite === ALL_SUITES ? null : state.suite;
  const onChange = { cursors: [] };
  const show = ({ transcripts }) =>
    transcripts.length
      ? transcripts.map(transcriptRow)
      : empty("No such transcripts", "None has this status, or they were erased.");
  return panel(
    "Transcripts",
    paged(state, "listTranscripts", { id, status, suite }, 0, show),
    suites.length > 1 &&
      choices(state, "suite", [ALL_SUITES, ...suites.map(({ label }) => label)], {
        onChange,
        hasKeys: false,
      }),
    choices(state, "status", Object.keys(STATUSES), { onChange }),
  );
}
