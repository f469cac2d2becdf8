// What a run changed, and the texts in its record.
import { call, may, send, textOf } from "./api.js";
import { action, download } from "./dialogs.js";
import { h } from "./dom.js";
import { count, counted, cut, size } from "./format.js";
import { badge, code, empty, loaded, panel, table } from "./parts.js";
import { resource } from "./store.js";

const LONGEST_TEXT = 500_000;
const MOST_LINES = 5000;
const LONGEST_LINE = 2000;

// Asking for their changes again would be refused.
const discarded = new Set();

// `show` runs once, so a long text costs nothing when the page is drawn again.
function textResource(operation, parameters, show) {
  async function load() {
    let text = "";
    for await (const piece of textOf(await send(operation, parameters)))
      if ((text += piece).length > LONGEST_TEXT) break;
    const lines = text.slice(0, LONGEST_TEXT).replace(/\n$/, "").split("\n");
    const isCut = text.length > LONGEST_TEXT || lines.length > MOST_LINES;
    const shown = lines.slice(0, MOST_LINES).map((line) => cut(line, LONGEST_LINE));
    return [
      show(shown),
      isCut &&
        h(
          "p.earlier",
          `Only the first ${count(shown.length)} lines are shown. Download it for the rest.`,
        ),
    ];
  }
  return loaded(resource(operation, parameters, { load }), (shown) => shown);
}

// In a hunk each line has a mark of its own, so a file's contents cannot pass for a header.
function colouredPatch(lines) {
  let place = null;
  const row = (kind, text, before, after) =>
    h("div.line", { class: kind }, h("span", before), h("span", after), h("pre", text));
  return h(
    "div.patch",
    lines.map((line) => {
      const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/);
      if (hunk) {
        place = { before: Number(hunk[1]), after: Number(hunk[2]) };
        return row("hunk", line);
      }
      if (line.startsWith("diff ")) {
        place = null;
        return h(
          "h3",
          { "data-row": line, tabindex: -1 },
          line.replace(/^diff --git a\/(.*) b\/\1$/, "$1"),
        );
      }
      if (!place) return !/^(index|---|\+\+\+) /.test(line) && row("meta", line);
      if (line.startsWith("+")) return row("plus", line, null, place.after++);
      if (line.startsWith("-")) return row("minus", line, place.before++);
      return line.startsWith("\\")
        ? row("meta", line)
        : row("same", line, place.before++, place.after++);
    }),
  );
}

function changeTable(changes) {
  const describe = (side) =>
    side && (side.type === "file" ? `${size(side.size)}, ${side.mode}` : side.type);
  return table("Changed paths", changes, {
    cells: [
      ["Change", (each) => badge(each.change)],
      ["Path", (each) => code(each.path), "wide wraps"],
      ["Before", (each) => describe(each.before), "number"],
      ["After", (each) => describe(each.after), "number"],
    ],
    otherwise: empty("No changes", "The run left its workspace as it was, or had none."),
  });
}

function keptChanges(id) {
  const discard = action("discardDiff", "Discard", {
    title: ["Discard the changes of ", code(id)],
    body: h("p", "Their contents are deleted. The record still lists them."),
    verb: "Discard",
    isDangerous: true,
    async perform() {
      await call("discardDiff", { id });
      discarded.add(id);
    },
    done: "The changes are discarded.",
  });
  return [
    loaded(resource("showDiff", { id }), ({ changes }) =>
      panel("Changes", changeTable(changes), counted(changes.length, "path"), discard),
    ),
    panel(
      "Patch",
      textResource("downloadPatch", { id }, colouredPatch),
      download("Download", "downloadPatch", { id }, `${id}.patch`),
    ),
  ];
}

export function changesTab(run, isLive) {
  if (isLive)
    return panel("Changes", empty("Not yet", "Changes are there once the run has ended."));
  if (run.changes_pending && may("showDiff") && !discarded.has(run.id)) return keptChanges(run.id);
  return panel("Changes", changeTable(run.changes?.files), run.changes?.fate);
}

export function outputTab({ id, files }) {
  const names = ["stdout.log", "stderr.log"].filter((name) => files.includes(name));
  if (!names.length)
    return panel(
      "Output",
      empty("No output is recorded", "That of commands which came through the API never is."),
    );
  return names.map((name) =>
    panel(
      name,
      textResource("downloadRunFile", { id, name }, (lines) => h("pre.output", lines.join("\n"))),
      download("Download", "downloadRunFile", { id, name }, `${id}-${name}`),
    ),
  );
}
