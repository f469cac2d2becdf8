// Signing in, the frame, and which view the address names.
import { forgetToken, may, session, signIn, storedToken } from "./api.js";
import { approvalsView, waitingApprovals } from "./approvals.js";
import { claimsView, claimView } from "./claims.js";
import { button, closeDialog, dialogIsOpen, field } from "./dialogs.js";
import { h, render } from "./dom.js";
import { evaluationsView, evaluationView } from "./evaluations.js";
import { followEvents } from "./events.js";
import { focusedRow, forgetPlace, listenToKeys, showHelp } from "./keys.js";
import { ledgerView } from "./ledger.js";
import { empty, heading } from "./parts.js";
import { policiesView, policyView } from "./policies.js";
import { runView } from "./run.js";
import { runsView, sandboxesView } from "./runs.js";
import { drawWith, dropAll, keep, redrawNow, refreshAll, resource } from "./store.js";
import { tokensView } from "./tokens.js";
import { trialsView, trialView } from "./trials.js";
import { weightsView } from "./weights.js";

// A token sees a section if it may use one of its operations.
const SECTIONS = [
  ["Live", "Sandboxes", "s", ["listSandboxes"], sandboxesView, runView],
  ["Live", "Approvals", "a", ["listApprovals"], approvalsView],
  ["Evidence", "Evaluations", "e", ["listEvaluations"], evaluationsView, evaluationView],
  ["Evidence", "Runs", "r", ["listRuns"], runsView, runView],
  ["Evidence", "Claims", "c", ["listClaims"], claimsView, claimView],
  ["Evidence", "Trials", "t", ["listTrials"], trialsView, trialView],
  ["Project", "Ledger", "l", ["listLedger"], ledgerView],
  ["Project", "Policies", "p", ["listPolicies"], policiesView, policyView],
  ["Project", "Tokens", "k", ["listTokens"], tokensView],
  ["Project", "Weights", "w", ["listWeights", "listModels", "listExports"], weightsView],
].map(([group, title, key, operations, list, detail]) => ({
  group,
  title,
  key,
  operations,
  list,
  detail,
  path: title.toLowerCase(),
}));
const THEMES = ["auto", "light", "dark"];
const THEME_KEY = "cloche-theme";

const root = document.getElementById("app");
const listStates = new Map(); // so that a list has its filter and its row again
let entry = { isBusy: false, problem: null };
let drawnAddress = null;
let rowToFocus = null;

const sections = () => SECTIONS.filter(({ operations }) => operations.some(may));

function route() {
  const [, path, id] = location.hash.match(/^#\/([a-z]+)(?:\/([\w-]{1,64}))?$/) ?? [];
  const section = path ? sections().find((each) => each.path === path) : sections()[0];
  return { section, id: section?.detail && id };
}

function listState(section) {
  if (!listStates.has(section)) listStates.set(section, {});
  return listStates.get(section);
}

function signOut(problem = null) {
  forgetToken();
  dropAll();
  listStates.clear();
  closeDialog();
  entry = { isBusy: false, problem };
  redrawNow();
}

async function enter(token) {
  signOut();
  entry.isBusy = true;
  redrawNow();
  const problem = await signIn(token).then(
    () => null,
    (error) => error.message,
  );
  entry = { isBusy: false, problem };
  redrawNow();
}

function signInPage() {
  const onsubmit = (event) => {
    event.preventDefault();
    enter(new FormData(event.target).get("token").trim());
  };
  return h(
    "main.entry",
    { key: "entry" },
    entry.isBusy
      ? h("p.loading", "Signing in…")
      : h(
          "form",
          { onsubmit },
          h("img", { src: "/console/icon.svg", alt: "", width: 44, height: 44 }),
          h("h1", "Sign in to cloche"),
          field("Token", "token", { type: "password", required: true }),
          entry.problem && h("p.problem", { role: "alert" }, entry.problem),
          h("button.primary", "Sign in"),
          h(
            "p.muted",
            "On the host, ",
            h("code", "cloche token create"),
            " makes one. It stays in this tab.",
          ),
        ),
  );
}

const theme = () => localStorage.getItem(THEME_KEY) ?? THEMES[0];

function nextTheme() {
  localStorage.setItem(THEME_KEY, THEMES[(THEMES.indexOf(theme()) + 1) % THEMES.length]);
  redrawNow();
}

function sidebar(current, waiting) {
  const { name, project, roles } = session.me;
  const item = (section, index, all) => [
    section.group !== all[index - 1]?.group && h("p.group", section.group),
    h(
      "a",
      { href: `#/${section.path}`, "aria-current": section === current && "page" },
      section.title,
      section.path === "approvals" && waiting > 0
        ? h("span.count", waiting, h("span.spoken", " waiting"))
        : h("span.chord", { "aria-hidden": "true" }, `g ${section.key}`),
    ),
  ];
  return h(
    "header.sidebar",
    button("Skip to content", () => root.querySelector("main").focus(), { class: "skip" }),
    h(
      "p.brand",
      h("img", { src: "/console/icon.svg", alt: "" }),
      "cloche",
      h("span.badge.plain", { title: "Project" }, project),
    ),
    h("nav", { "aria-label": "Sections" }, sections().map(item)),
    h(
      "div.account",
      h("p", h("strong", name), h("span.muted", roles.join(", "))),
      h("button", { onclick: () => showHelp(sections()) }, "Keyboard", h("kbd", "?")),
      h("button", { onclick: nextTheme }, "Theme", h("span.muted", theme())),
      h("button", { onclick: () => signOut() }, "Sign out"),
    ),
    h("p.spoken", { "aria-live": "polite" }, waiting > 0 && `Approvals waiting: ${waiting}`),
  );
}

function content({ section, id }) {
  if (!section)
    return [heading("Not here"), empty("No such page", "Or this token's roles do not reach it.")];
  if (!id) return section.list(listState(section));
  return section.detail(
    id,
    keep(location.hash, () => ({})),
    section.title,
  );
}

// A record of a shape that a view does not expect must not take the approvals' count with it.
function contentOrApology(here) {
  try {
    return content(here);
  } catch (error) {
    reportError(error);
    return h("p.problem", { role: "alert" }, `The console cannot show this: ${error.message}`);
  }
}

function frame() {
  const here = route();
  const waiting = waitingApprovals().data?.approvals.length;
  // With it, even a view that reads nothing notices a token's end.
  resource("whoAmI", {}, { every: 10_000 });
  const names = [here.id, here.section?.title, "cloche"].filter(Boolean);
  document.title = `${waiting ? `(${waiting}) ` : ""}${names.join(" · ")}`;
  return h(
    "div.frame",
    sidebar(here.section, waiting),
    h(
      "main",
      { key: location.hash, tabindex: -1 },
      !session.isReachable &&
        h(
          "p.problem",
          { role: "alert" },
          "The server does not answer, so this may be out of date. Trying again…",
        ),
      contentOrApology(here),
    ),
  );
}

function placeFocus(before) {
  if (dialogIsOpen()) return;
  const main = root.querySelector("main");
  const survivor = before?.isConnected && before !== document.body ? before : null;
  if (document.activeElement === document.body)
    (survivor ?? main.querySelector("[name=token]") ?? main).focus({ preventScroll: true });
  const row = rowToFocus && main.querySelector(`[data-row="${CSS.escape(rowToFocus)}"]`);
  if (row && !focusedRow() && document.activeElement === main) row.focus();
  if (row) rowToFocus = null;
}

function draw() {
  if (drawnAddress !== location.hash) document.activeElement?.blur();
  const before = document.activeElement;
  drawnAddress = location.hash;
  document.documentElement.dataset.theme = theme();
  if (!session.me) document.title = "Sign in · cloche";
  render(root, [session.me ? frame() : signInPage()]);
  placeFocus(before);
  followEvents();
}

function goBack() {
  const { section, id } = route();
  if (!id) return root.querySelector("main").focus();
  rowToFocus = id;
  location.hash = `#/${section.path}`;
}

function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname);
  return token;
}

function onAddress() {
  const token = takeTokenFromAddress();
  closeDialog();
  forgetPlace();
  if (token) enter(token);
  else redrawNow();
}

drawWith(draw);
session.onRefused = (error) => signOut(error.message);
listenToKeys({ sections, goBack, isSignedIn: () => session.me !== null });
addEventListener("hashchange", onAddress);
document.addEventListener("visibilitychange", () => {
  redrawNow();
  if (!document.hidden) refreshAll();
});

const token = takeTokenFromAddress() ?? storedToken();
if (token) enter(token);
else redrawNow();
