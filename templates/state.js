/** What the reader has chosen. It lives in the URL's fragment, so that Back and links work. */

/** @import {Model} from "./data/model.js" */
/** @import {Data, Range, Tab} from "./types.js" */

/**
 * @typedef {object} State
 * @property {Tab} tab
 * @property {string} metric
 * @property {boolean} count measure by count, not by size
 * @property {boolean} inverted
 * @property {string} range "first.last" in time buckets; "" for the whole run
 * @property {string} who "", "split", or "t", "p" or "f" and a thread, a process or a finding
 * @property {boolean} libraries whether they are folded, like the next two
 * @property {boolean} imports
 * @property {boolean} recursion
 * @property {string} opened chains of library frames that are unfolded all the same
 * @property {string} zoom the keys of the bars from the root down
 * @property {string} skipped how many of that bar's heaviest children are left out
 * @property {string} pick what is selected; see pickText()
 * @property {string} query
 * @property {string} sort a column; after "-", in the other direction
 * @property {boolean} all list small sites too
 * @property {boolean} rss draw it on the timeline
 */

/** @param {string} list numbers with dots between them */
export const splitNumbers = (list) => (list ? list.split(".").map(Number) : []);

/**
 * What the side panel is about: a bar, a function, or the frame of a line of the leak report.
 * @typedef {{keys: number[]} | {func: number} | {site: number} | null} Pick
 */

/**
 * "keys.4.12", "func.7", "site.3" or ""
 * @param {Pick} pick
 */
export const pickText = (pick) =>
  Object.entries(pick ?? {})
    .flat(2)
    .join(".");

/**
 * @param {string} text
 * @param {Model} model
 * @returns {Pick} null if the page has no such thing
 */
export function parsePick(text, model) {
  const [kind] = text.split(".", 1);
  const numbers = splitNumbers(text).slice(1);
  if (kind === "keys") return { keys: numbers };
  if (kind === "func" && model.functions[numbers[0]]) return { func: numbers[0] };
  if (kind === "site" && model.frames[numbers[0]]) return { site: numbers[0] };
  return null;
}

/**
 * @param {Model} model
 * @returns {Tab[]}
 */
export function tabsOf({ data }) {
  /** @type {Tab[]} */
  const tabs = ["leaks", "peak", "flame", "functions", "compare", "info"];
  /** @type {Partial<Record<Tab, unknown>>} */
  const content = { leaks: data.leaks, peak: data.peak, compare: data.baseline };
  return tabs.filter((tab) => !(tab in content) || content[tab]);
}

/**
 * @param {Data} data
 * @returns {Tab}
 */
function openingTab({ baseline, leaks, peak }) {
  if (baseline) return "compare";
  if (leaks?.findings.length || leaks?.lost) return "leaks";
  return peak ? "peak" : "flame";
}

/**
 * What was left, if a leak came or went; or else whichever of that and the usual one changed more.
 * @param {Data} data
 */
function openingMetric({ opening, leaks, baseline }) {
  if (!baseline || !leaks || opening.tab) return opening.metric;
  const [left, usual] = [leaks.metric, opening.metric].map((name) => {
    const [before, after] = baseline.metrics[name]?.totals ?? [0, 0];
    return Math.abs(after - before);
  });
  const isNews = leaks.outcome?.causes.some(({ fate }) => fate === "new" || fate === "fixed");
  return left > (isNews ? 0 : usual) ? leaks.metric : opening.metric;
}

/**
 * @param {Model} model
 * @returns {State}
 */
export function openingState(model) {
  const { opening, allFrames } = model.data;
  return {
    tab: opening.tab ?? openingTab(model.data),
    metric: openingMetric(model.data),
    count: false,
    inverted: opening.inverted,
    range: opening.range?.join(".") ?? "",
    who: opening.split ? "split" : "",
    libraries: !allFrames && model.functions.some((func) => func.origin === "mine"),
    imports: !allFrames,
    recursion: !allFrames,
    opened: "",
    zoom: "",
    skipped: "",
    pick: "",
    query: "",
    sort: "",
    all: false,
    rss: true,
  };
}

/**
 * Only what differs from the opening state is written.
 * @param {State} state
 * @param {State} opening
 */
export function toFragment(state, opening) {
  const usual = new Map(Object.entries(opening));
  const changed = Object.entries(state).filter(([key, value]) => value !== usual.get(key));
  return `#${new URLSearchParams(changed.map(([key, value]) => [key, String(value)]))}`;
}

/**
 * What a fragment does not say, or says wrongly, stays as in the opening state.
 * @param {string} fragment
 * @param {State} opening
 * @param {Model} model
 * @returns {State}
 */
export function fromFragment(fragment, opening, model) {
  const given = new URLSearchParams(fragment.slice(1));
  const entries = Object.entries(opening).map(([key, usual]) => {
    const text = given.get(key) ?? String(usual);
    return [key, typeof usual === "boolean" ? text === "true" : text];
  });
  const state = /** @type {State} */ (Object.fromEntries(entries));
  if (!tabsOf(model).includes(state.tab)) state.tab = opening.tab;
  if (!model.metric(state.metric)) state.metric = opening.metric;
  return state;
}

/**
 * @param {string} text
 * @param {Model} model
 * @returns {Range | null} null for the whole run
 */
export function parseRange(text, { data: { buckets } }) {
  const [first, last] = splitNumbers(text);
  const valid = buckets[first] && buckets[last] && first <= last;
  return valid && last - first + 1 < buckets.length ? [first, last] : null;
}
