/** The reader's choices, and everything that follows from them. Each part is worked out when it is
 * first needed, and again only when what it depends on has changed. */

import {
  compareAmounts,
  compareRanges,
  resolveWho,
  selectAmounts,
  sumAmounts,
} from "./data/amounts.js";
import { comparedTable, markOutermost, tabulate, unmergedTable } from "./data/functions.js";
import { Search, matchesOf } from "./data/search.js";
import { sitesIn } from "./data/sites.js";
import { findSpikes } from "./data/spikes.js";
import { Graph } from "./flame/bars.js";
import { counterpart } from "./flame/counterpart.js";
import { fold } from "./flame/folding.js";
import { Measure } from "./measure.js";
import { parsePick, parseRange, pickText, splitNumbers } from "./state.js";

/** @import {Model} from "./data/model.js" */
/** @import {Pick, State} from "./state.js" */

const FOLDS = /** @type {const} */ (["libraries", "imports", "recursion", "opened"]);

export class Session {
  /** @type {Map<string, {inputs: unknown[], result: unknown}>} */
  #kept = new Map();
  /** @type {Search | null} */
  #search = null;

  /**
   * @param {Model} model
   * @param {State} state
   * @param {(isUndoable: boolean) => void} changed told whether Back should undo the change
   */
  constructor(model, state, changed) {
    this.model = model;
    this.state = state;
    this.changed = changed;
  }

  /**
   * @param {Partial<State>} change
   * @param {{isUndoable?: boolean, pick?: Pick}} [how]
   */
  set(change, { isUndoable = true, pick = this.pick } = {}) {
    const before = this.state;
    const after = { ...before, ...change };
    const reshaped =
      after.inverted !== before.inverted ||
      (after.who === "split") !== (before.who === "split") ||
      (after.tab === "compare") !== (before.tab === "compare");
    const isStale = reshaped && pick === this.pick && pick && "keys" in pick;
    after.pick = pickText(isStale ? null : pick);
    if (reshaped) after.zoom = change.zoom ?? "";
    if (after.zoom !== before.zoom || reshaped) after.skipped = change.skipped ?? "";
    const refolded = !reshaped && FOLDS.some((name) => after[name] !== before[name]);
    if (refolded) this.#refold(after);
    else this.state = after;
    this.changed(isUndoable);
  }

  /**
   * Takes on a state with other folds, and finds its zoom and its selection again among the new bars.
   * @param {State} after
   */
  #refold(after) {
    const { root } = this.graph;
    const pick = parsePick(after.pick, this.model);
    this.state = { ...after, skipped: "" };
    const keysNow = (/** @type {number[]} */ keys) =>
      counterpart(root.descend(keys), this.graph).keys;
    this.state.zoom = keysNow(splitNumbers(after.zoom)).join(".");
    if (pick && "keys" in pick) this.state.pick = pickText({ keys: keysNow(pick.keys) });
  }

  /** @param {Pick} pick */
  select(pick) {
    this.set({}, { isUndoable: false, pick });
  }

  /**
   * @template T
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => T} workOut
   * @returns {T}
   */
  keep(name, inputs, workOut) {
    const kept = this.#kept.get(name);
    if (kept?.inputs.every((input, i) => input === inputs[i]))
      return /** @type {T} */ (kept.result);
    const result = workOut();
    this.#kept.set(name, { inputs, result });
    return result;
  }

  get pick() {
    const { pick } = this.state;
    return this.keep("pick", [pick], () => parsePick(pick, this.model));
  }

  /** Whether the tab is one of those that list lines of the user's code. */
  get listsLines() {
    return this.state.tab === "leaks" || this.state.tab === "peak";
  }

  /** The process that is chosen, or that the chosen thread is in; -1 for all. */
  get process() {
    const { who, model } = this;
    const number = Number(who.slice(1));
    const process =
      who[0] === "p" ? number : who[0] === "t" ? model.data.threads[number]?.process : -1;
    return model.data.processes[process] ? process : -1;
  }

  /** The lines of the leak report by their frames, with the verdicts of the chosen processes. */
  get sites() {
    const { model, process } = this;
    return this.keep("sites", [process], () => sitesIn(model, process));
  }

  /** The metrics that the current tab offers. */
  get metrics() {
    const { metrics, baseline } = this.model.data;
    const compared = this.state.tab === "compare" && baseline;
    return compared ? metrics.filter(({ name }) => Object.hasOwn(baseline.metrics, name)) : metrics;
  }

  /** On the Leaks tab it is one in which the selected site shows. */
  get metric() {
    const { metrics, model, pick, state } = this;
    const { peakMetric, data } = model;
    const site = pick && "site" in pick ? model.sites.get(pick.site) : data.leaks?.sites[0];
    const wasFreed = site && site.left < site.atPeak / 10;
    const forLines = state.tab === "peak" || wasFreed ? peakMetric?.name : data.leaks?.metric;
    const name = this.listsLines ? forLines : state.metric;
    return metrics.find((metric) => metric.name === name) ?? metrics[0];
  }

  get comparison() {
    return this.state.tab === "compare"
      ? this.model.data.baseline?.metrics[this.metric.name]
      : undefined;
  }

  /** Whether the tab can show another range than the command chose. */
  get followsRange() {
    return this.state.tab !== "compare" || !!this.model.data.baseline?.series;
  }

  get #openingRange() {
    return this.model.data.opening.range?.join(".") ?? "";
  }

  get range() {
    if (this.metric.timeline === "none") return null;
    const text = this.followsRange ? this.state.range : this.#openingRange;
    return this.keep("range", [text], () => parseRange(text, this.model));
  }

  /** Whether the reader has left the range for which the page has the program's own reports. */
  get hasOwnRange() {
    return this.metric.timeline !== "none" && (this.range?.join(".") ?? "") !== this.#openingRange;
  }

  /** Verdicts are by process, and a baseline has other threads and processes. */
  get who() {
    const { tab, who } = this.state;
    return tab === "compare" || (this.listsLines && who[0] !== "p") ? "" : who;
  }

  /** Whether only some of a process's stacks are chosen: a thread's, or a finding's. */
  get isPart() {
    return this.who[0] === "t" || this.who[0] === "f";
  }

  /** Both runs over time, if the comparison has to be worked out from that. */
  get comparedSeries() {
    return this.comparison && this.hasOwnRange ? this.model.data.baseline?.series : undefined;
  }

  get measure() {
    const { metric, comparison } = this;
    const byCount = this.state.count && !this.listsLines;
    return this.keep(
      "measure",
      [metric, byCount, comparison],
      () => new Measure(metric, byCount, !!comparison),
    );
  }

  get forest() {
    const { model } = this;
    const compared = this.comparedSeries ?? this.comparison;
    return compared
      ? this.keep("forest", [compared], () => model.forestOf(compared))
      : model.forest;
  }

  get hasImports() {
    return this.forest.rowOwners.includes(this.model.data.importsFrame);
  }

  get amounts() {
    const { model, measure, range, who, comparison, comparedSeries } = this;
    const { metric, byCount } = measure;
    return this.keep("amounts", [measure, range, who], () => {
      if (!comparison) return selectAmounts(model, metric, range, who, byCount);
      const count = this.forest.rowStacks.length;
      return comparedSeries
        ? compareRanges(model, comparedSeries, { metric, range, byCount }, count)
        : compareAmounts(model, comparison, count, byCount);
    });
  }

  get total() {
    return this.keep("total", [this.amounts], () => sumAmounts(this.amounts));
  }

  /** The heap at the peak of each bucket, for the chosen processes. */
  get heights() {
    const { model, who } = this;
    return this.keep(
      "heights",
      [who],
      () => resolveWho(model, who).scope.heights ?? model.data.buckets.map(({ heap }) => heap),
    );
  }

  /** None while the timeline draws samples, or part of the heap. */
  get spikes() {
    const isHeap = this.metric.timeline !== "samples" && !this.isPart;
    return isHeap ? this.keep("spikes", [this.heights], () => findSpikes(this.heights)) : [];
  }

  get graph() {
    const { libraries, imports, recursion, opened, inverted } = this.state;
    const { forest, amounts } = this;
    const split = this.who === "split";
    const tree = this.keep(
      "tree",
      [forest, libraries, imports, recursion, opened, inverted, split],
      () =>
        fold(this.model, forest, {
          libraries,
          imports,
          recursion,
          opened: splitNumbers(opened),
          split,
          keepsInnermost: inverted,
        }),
    );
    return this.keep("graph", [tree, amounts], () => new Graph(tree, amounts, inverted));
  }

  /** The bar at the top of the flame graph. */
  get zoomed() {
    const { graph, state } = this;
    return this.keep("zoomed", [graph, state.zoom], () =>
      graph.root.descend(splitNumbers(state.zoom)),
    );
  }

  /** How many of the heaviest bars below that one are left out, to make room for the smaller. */
  get skipped() {
    const count = Number(this.state.skipped);
    return this.zoomed.children[count] ? count : 0;
  }

  /** The selected bar. */
  get bar() {
    const { pick } = this;
    if (!pick || !("keys" in pick)) return null;
    return this.keep("bar", [this.graph, pick], () => this.graph.root.descend(pick.keys));
  }

  /** Null without a query. */
  get search() {
    const query = this.state.query.trim();
    return this.keep("search", [query], () => {
      this.#search?.cancel();
      this.#search = query ? new Search(this.model, query, () => this.changed(false)) : null;
      return this.#search;
    });
  }

  get matches() {
    const { forest, search } = this;
    return this.keep(
      "matches",
      [forest, search?.found],
      () => search && matchesOf(this.model, forest, search),
    );
  }

  /** Whether the selection is one for which the page has figures from before merging. */
  get isWhole() {
    return !this.comparison && !this.range && (this.who === "" || this.who === "split");
  }

  /** The table of functions, and whether it is from before merging or added up from the stacks. */
  get table() {
    const { model, forest, amounts, measure, comparison } = this;
    return this.keep("table", [amounts], () => {
      const unmerged = comparison
        ? !this.comparedSeries && comparedTable(model, comparison, measure.byCount)
        : this.isWhole && unmergedTable(model, measure.metric, measure.byCount);
      if (unmerged) return { rows: unmerged, isUnmerged: true };
      const outermost = this.keep("outermost", [forest], () => markOutermost(model, forest));
      return { rows: tabulate(model, forest, outermost, amounts), isUnmerged: false };
    });
  }
}
