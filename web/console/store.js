// A view asks for its data each time that it is drawn. What it asks for is kept fresh, and what it
// no longer asks for is dropped.
import { call, may } from "./api.js";

const RETRY = 5000;
const held = new Map();
let asked = new Set();
let draw = () => {};
let timer = null;

// Each refusal enters the ledger, so one that would only come again is not tried again.
export const isFinal = (error) => error.status >= 400 && error.status < 500 && error.status !== 429;

export function drawWith(drawPage) {
  draw = drawPage;
}

export function redrawNow() {
  clearTimeout(timer);
  timer = null;
  asked = new Set();
  draw();
  for (const [key, thing] of held)
    if (!asked.has(key)) {
      thing.close?.();
      held.delete(key);
    }
}

export function redraw(delay = 0) {
  timer ??= setTimeout(redrawNow, delay);
}

// The same thing for as long as each drawing asks for it; then its close() is called.
export function keep(key, make) {
  asked.add(key);
  if (!held.has(key)) held.set(key, make());
  return held.get(key);
}

class Resource {
  data = null;
  error = null;
  #turn = 0;
  #timer = null;

  constructor(load, { every = 0, inBackground = false }) {
    Object.assign(this, { load, every, inBackground });
    this.refresh();
  }

  async refresh() {
    this.close();
    const turn = this.#turn;
    const result = await this.load().then(
      (data) => ({ data, error: null }),
      (error) => ({ error }),
    );
    if (turn !== this.#turn) return;
    Object.assign(this, result);
    if (this.error ? !isFinal(this.error) : this.every) this.#plan(this.error ? RETRY : this.every);
    redraw();
  }

  setPeriod(every) {
    const isSooner = every > 0 && every < (this.every || Infinity);
    this.every = every;
    if (isSooner && !this.error) this.refresh();
  }

  #plan(delay) {
    const isWatched = () => this.inBackground || !document.hidden;
    this.#timer = setTimeout(() => (isWatched() ? this.refresh() : this.#plan(1000)), delay);
  }

  close() {
    this.#turn++;
    clearTimeout(this.#timer);
  }
}

const NOT_ALLOWED = { data: null, error: { message: "This token's roles do not allow it." } };

// Options: `every`, in milliseconds; `inBackground`; and `load`, in place of a plain call.
export function resource(operation, parameters = {}, options = {}) {
  if (!may(operation)) return NOT_ALLOWED;
  const load = options.load ?? (() => call(operation, parameters));
  const found = keep(JSON.stringify([operation, parameters]), () => new Resource(load, options));
  found.setPeriod(options.every ?? 0);
  return found;
}

export function refreshAll() {
  for (const thing of held.values())
    if (thing instanceof Resource && !(thing.error && isFinal(thing.error))) thing.refresh();
}

export function dropAll() {
  for (const thing of held.values()) thing.close?.();
  held.clear();
}
