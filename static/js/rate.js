// The rating page: shows one response after another without loading a new page.
// The next response is fetched ahead and held in memory, so it appears as soon as a rating is
// handed to the outbox. The outbox alone says when that rating is saved.
"use strict";

const DRAFT_DELAY_MS = 600;
const PROGRESS_EVERY_MS = 20000;
const LONG_CASE_CHARACTERS = 500;
// Reading a screenful without touching anything counts. A longer silence counts as this much.
const IDLE_MS = 90000;

/** Counts time spent at the page, as opposed to time with the tab left open. */
class ActiveTime {
  constructor() {
    this.restart(0);
    for (const type of ["pointerdown", "pointermove", "keydown", "scroll", "input", "visibilitychange"]) {
      document.addEventListener(type, () => this.tick(), { capture: true, passive: true });
    }
  }

  restart(seconds) {
    this.ms = seconds * 1000;
    this.last = document.hidden ? null : performance.now();
  }

  tick() {
    const now = performance.now();
    if (this.last !== null) this.ms += Math.min(now - this.last, IDLE_MS);
    this.last = document.hidden ? null : now;
  }

  get seconds() {
    this.tick();
    return (this.ms / 1000).toFixed(1);
  }
}

class RatingPage {
  constructor(data) {
    this.form = document.getElementById("rating-form");
    this.rubric = this.form.querySelector("rating-rubric");
    this.reading = document.getElementById("reading");
    this.time = new ActiveTime();
    Object.assign(this, { current: data.item, queue: [], held: new Map(), shownAt: -Infinity, protocol: data.protocol });
    this.receive(data);
    this.listen();
    // The server has drawn this response, but the browser may hold newer work on it.
    if (this.isHandedIn(this.current.id)) this.showNext();
    else this.restore(this.current);
    if (outbox.waiting.length) outbox.say("saving");
    outbox.flush();
  }

  listen() {
    // The second half of a double tap lands on the next response's untouched form.
    this.form.addEventListener("submit", (event) => {
      if (performance.now() - this.shownAt < DOUBLE_TAP_MS) {
        event.preventDefault();
        event.stopImmediatePropagation();
      }
    }, true);
    this.form.addEventListener("submit", (event) => this.onSubmit(event));
    this.form.addEventListener("input", () => {
      this.shownAt = -Infinity;
      this.keepDraft();
    });
    outbox.extraFields = (message) => (message.kind === "draft" ? {} : this.wants());
    outbox.addEventListener("reply", ({ detail: { message, reply } }) => {
      if (reply.queue) return this.receive(reply);
      // A draft from an earlier visit, of a response that was fetched before the draft arrived.
      const item = this.held.get(message.item);
      if (item) this.adopt(item, message);
    });
    outbox.addEventListener("empty", () => this.current || this.showNext());
    document.addEventListener("visibilitychange", () => (document.hidden ? this.onHidden() : this.catchUp()));
    addEventListener("pagehide", () => this.onHidden());
    addEventListener("popstate", () => location.pathname === this.path || location.reload());
  }

  isHandedIn(id) { return outbox.waiting.some((message) => message.item === id); }

  /** Tells the server what need not be sent again. Counting is left out when it was just done. */
  wants() {
    const held = [...this.held.keys(), this.current?.id].filter(Boolean).join(",");
    return performance.now() - this.countedAt > PROGRESS_EVERY_MS ? { held, progress: 1 } : { held };
  }

  receive(reply) {
    this.outdated ||= reply.protocol !== this.protocol;
    this.queue = reply.queue;
    for (const item of reply.items) this.held.set(item.id, item);
    for (const id of this.held.keys()) if (!this.queue.includes(id)) this.held.delete(id);
    if (reply.progress) {
      this.progress = reply.progress;
      this.countedAt = performance.now();
    } else if (reply.outcome === "saved") this.progress.done = Math.min(this.progress.done + 1, this.progress.total);
    this.drawProgress();
    // A form that has not been begun gives way to the amended one at once.
    if (!this.current || (this.outdated && !Object.keys(this.rubric.values).length)) this.showNext();
  }

  drawProgress() {
    const { done, total, remaining } = this.progress;
    Object.assign(document.querySelector(".rater-progress progress"), { max: total || 1, value: done });
    for (const [name, text] of Object.entries({ done, total, remaining })) {
      document.querySelector(`.rater-progress [data-${name}]`).textContent = text;
    }
  }

  message(kind, url, more = {}) {
    const { id, version, page } = this.current;
    const at = outbox.now();
    const values = this.rubric.values;
    return { kind, url, page, item: id, at, fields: { ...values, version, at, seconds: this.time.seconds, ...more } };
  }

  keepDraft() {
    if (!this.current) return;
    const message = this.message("draft", this.current.links.draft);
    this.current.at = message.at;
    outbox.add(message, DRAFT_DELAY_MS);
  }

  /** Leaving: keep the reading time too, under the old date so that it outdates no newer draft. */
  onHidden() {
    if (!this.current) return;
    const unsent = outbox.messages.some((message) => message.item === this.current.id);
    if (!unsent && !this.current.version && this.time.seconds - this.keptSeconds > 5) {
      this.keptSeconds = this.time.seconds;
      outbox.add(this.message("draft", this.current.links.draft, { at: this.current.at }));
    }
    outbox.flush();
  }

  /** Back after a while: the rater may have gone on in another tab or on another device. */
  async catchUp() {
    const item = this.current;
    if (!item || outbox.messages.length) return;
    const reply = await outbox.refresh({ item: item.id, progress: 1 }).catch(() => null);
    if (!reply || item !== this.current || outbox.messages.length) return;
    this.receive(reply);
    const latest = reply.item;
    if (!latest || latest.version !== item.version) {
      if (item.version) return location.reload();
      outbox.say("elsewhere", item.page);
      this.showNext();
    } else if (latest.at > item.at) this.restore((this.current = latest));
  }

  onSubmit(event) {
    if (event.defaultPrevented) return;
    event.preventDefault();
    if (!this.current) return;
    if (event.submitter?.id === "put-off") {
      outbox.add(this.message("put-off", this.current.links["put-off"]));
    } else {
      outbox.add(this.message("rating", this.current.page, { submission: randomId(), protocol: this.protocol }));
    }
    this.showNext();
  }

  showNext() {
    const previous = this.current?.id;
    this.held.delete(previous);
    const id = this.queue.find((id) => id !== previous && this.held.has(id) && !this.isHandedIn(id));
    this.current = null;
    const ready = id && !this.outdated;
    this.form.inert = !ready;
    document.body.classList.toggle("between", !ready);
    if (ready) return this.show(this.held.get(id));
    // Nothing more, or an amended rubric. Unsaved work and warnings must be seen through first.
    if (outbox.messages.length) return;
    if (document.querySelector("#warnings > *")) document.body.classList.add("halted");
    else location.assign(outbox.status.dataset.refreshFrom);
  }

  show(item) {
    const caseText = () => this.reading.querySelector(".case .as-written")?.textContent;
    const before = caseText();
    this.held.delete(item.id);
    this.current = item;
    this.reading.innerHTML = item.html;
    if (item.form) this.rubric.replace(item.form);
    if (before === caseText()) {
      this.reading.querySelector(".case").classList.add("same");
      this.reading.querySelector(".case details").open = before.length < LONG_CASE_CHARACTERS;
    }
    document.body.classList.add("moved-on");
    history.pushState(null, "", item.page);
    this.restore(item);
    this.shownAt = performance.now();
    scrollTo(0, 0);
    // Not the text itself: a screen reader's next line would then be the one after it.
    document.querySelector("h1").focus({ preventScroll: true });
  }

  /** Take a draft from this browser in place of the server's, unless that is newer. */
  adopt(item, { fields }) {
    if (fields.version !== item.version || fields.at < item.at) return;
    Object.assign(item, { values: fields, at: fields.at, seconds: fields.seconds });
  }

  restore(item) {
    for (const message of outbox.messages) if (message.item === item.id) this.adopt(item, message);
    this.rubric.fill(item.values);
    this.keptSeconds = Number(item.seconds);
    this.time.restart(this.keptSeconds);
    for (const link of document.querySelectorAll("a[data-link]")) link.href = item.links[link.dataset.link];
    // So that a reload, and later the back button, come to this response.
    history.replaceState(null, "", (this.path = item.page));
  }
}

new RatingPage(JSON.parse(document.getElementById("rating-data").textContent));

const keysBox = document.getElementById("keys-on");
keysBox.checked = !withStorage((storage) => storage.getItem(KEYS_OFF));
keysBox.addEventListener("change", () => {
  withStorage((storage) => (keysBox.checked ? storage.removeItem(KEYS_OFF) : storage.setItem(KEYS_OFF, "1")));
});
