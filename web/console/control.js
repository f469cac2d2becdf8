// Pausing, resuming and stopping a run.
import { call, hasRole } from "./api.js";
import { action, reasonField, reasonIn } from "./dialogs.js";
import { h } from "./dom.js";
import { code } from "./parts.js";
import { redrawNow } from "./store.js";

const STEPS = {
  pauseRun: ["Pause", "p", "Every process is frozen until it is resumed.", "paused"],
  resumeRun: ["Resume", "p", "Its processes go on.", "resumed"],
  stopRun: ["Stop", "s", "Every process is killed at once, and the record is sealed.", "stopped"],
};

// Asking one of these for its status would be refused.
export const beingStopped = new Set();

async function takeStep(operation, id, form) {
  if (operation === "stopRun") beingStopped.add(id);
  redrawNow();
  try {
    await call(operation, { id }, reasonIn(form));
  } catch (error) {
    beingStopped.delete(id);
    throw error;
  }
}

function stepButton(operation, id, about) {
  const [verb, key, effect, outcome] = STEPS[operation];
  return action(
    operation,
    verb,
    {
      title: [`${verb} `, code(id)],
      body: [about && h("p.subject", about), h("p", effect), reasonField()],
      verb,
      isDangerous: operation === "stopRun",
      perform: (form) => takeStep(operation, id, form),
      done: `${id} is ${outcome}.`,
    },
    key,
  );
}

// Sandboxes are an operator's. The rest are an evaluator's, and can only be stopped.
export function controlButtons({ id, kind = "run", state }, about) {
  if (!hasRole(kind === "run" ? "operator" : "evaluator")) return null;
  return [
    kind === "run" && state === "running" && stepButton("pauseRun", id, about),
    kind === "run" && state === "paused" && stepButton("resumeRun", id, about),
    stepButton("stopRun", id, about),
  ];
}
