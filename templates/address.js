/** Writes the URL's fragment. */

/** A browser refuses a page that rewrites its URL as often as a held key or a drag would. */
const MOST_REWRITES = 25;
const PERIOD_MS = 10_000;
const PAUSE_MS = 400;

export class Address {
  /** @type {number[]} when it was last rewritten */
  #times = [];
  #timer = 0;

  /**
   * @param {string} fragment
   * @param {boolean} isUndoable whether Back should lead to the one before
   */
  show(fragment, isUndoable) {
    this.forget();
    if (fragment === (location.hash || "#")) return;
    if (isUndoable) return history.pushState(null, "", fragment);
    const now = performance.now();
    const rewrite = () => {
      this.#times.push(now);
      history.replaceState(null, "", fragment);
    };
    this.#times = this.#times.filter((time) => time > now - PERIOD_MS);
    if (this.#times.length < MOST_REWRITES) rewrite();
    else this.#timer = setTimeout(rewrite, PAUSE_MS);
  }

  /** Drops a fragment that is still waiting to be written. */
  forget() {
    clearTimeout(this.#timer);
  }
}
