// A run's events as they come. Only the newest are kept, and of each only its line.
import { send, serverEvents } from "./api.js";
import { cut } from "./format.js";
import { isFinal, keep, redraw } from "./store.js";

const MOST_KEPT = 5000;
const MOST_SAMPLES = 60;
const LONGEST_LINE = 400;
const DRAW_PERIOD = 150;
const RETRY = 3000;
const TONES = new Map([
  ...["denial", "leak", "flag", "refused", "interrupted"].map((type) => [type, "bad"]),
  ...["question", "watch", "fault"].map((type) => [type, "warn"]),
  ...["intervention", "end"].map((type) => [type, "info"]),
]);

function trim(list, most) {
  list.splice(0, list.length - most);
}

class Feed {
  all = [];
  notable = []; // kept apart, so that a flood of the others does not push them out
  samples = [];
  next = 0;
  hasEnded = false;
  error = null;
  #connection = null;
  #retry = null;

  constructor(id) {
    this.id = id;
  }

  #take(event) {
    const { seq, time, type } = event;
    this.next = seq + 1;
    if (type === "sample") return this.samples.push(event);
    // A server's sandbox has one of these before each command.
    const tone = event.action === "exec" ? undefined : TONES.get(type);
    const line = { seq, time, type, tone, text: cut(event.text, LONGEST_LINE) };
    this.all.push(line);
    if (tone) this.notable.push(line);
  }

  async #read(signal) {
    const parameters = { id: this.id, from: this.next, last: MOST_KEPT };
    const response = await send("streamEvents", parameters, { signal });
    this.error = null;
    for await (const events of serverEvents(response)) {
      events.forEach((event) => this.#take(event));
      trim(this.all, MOST_KEPT);
      trim(this.notable, MOST_KEPT);
      trim(this.samples, MOST_SAMPLES);
      redraw(DRAW_PERIOD);
    }
  }

  async open() {
    if (this.#connection || this.hasEnded) return;
    const { signal } = (this.#connection = new AbortController());
    try {
      await this.#read(signal);
      this.hasEnded = true;
    } catch (error) {
      if (signal.aborted) return;
      this.error = error.status ? error : { message: "The stream broke. Trying again…" };
      if (!isFinal(error)) this.#retry = setTimeout(() => (this.close(), this.open()), RETRY);
    }
    redraw();
  }

  close() {
    clearTimeout(this.#retry);
    this.#connection?.abort();
    this.#connection = null;
  }
}

// A browser has six connections to a server for all of its tabs, so a hidden one gives its own up.
export function feedOf(id) {
  const feed = keep(`feed ${id}`, () => new Feed(id));
  if (document.hidden) feed.close();
  else feed.open();
  return feed;
}
