/** Amounts on a folded tree, as bars. Children are made when they are first asked for. */

import { Contents } from "./contents.js";
import { Kind, kindOf, numberOf } from "./folding.js";

/** @import {Amounts} from "../data/amounts.js" */
/** @import {Content} from "./contents.js" */
/** @import {FoldedTree} from "./folding.js" */

/**
 * By node. A weight is a sum of magnitudes, which gives a bar its width when signs differ.
 * @typedef {Amounts & {weights: Float64Array}} Sums
 */

export class Bar {
  /** @type {Bar[] | undefined} */
  #children;
  value = 0;
  other = 0;
  weight = 0;
  repeats = 1;
  /** @type {number[]} the nodes whose sums it has */
  members = [];
  /** @type {number[]} for each member, the node that the bar shows: one of its callers if inverted */
  shown = [];

  /**
   * @param {Graph} graph
   * @param {Bar | null} parent
   * @param {number} key
   */
  constructor(graph, parent, key) {
    this.graph = graph;
    this.parent = parent;
    this.key = key;
  }

  /** @type {(member: number, shown: number) => void} */
  add(member, shown) {
    const { sums, tree } = this.graph;
    this.value += sums.values[member];
    this.other += sums.others[member];
    this.weight += sums.weights[member];
    this.repeats = Math.max(this.repeats, tree.repeats[shown]);
    this.members.push(member);
    this.shown.push(shown);
  }

  /** Heaviest first. */
  get children() {
    return (this.#children ??= this.graph
      .split(this)
      .sort((a, b) => b.weight - a.weight || a.key - b.key));
  }

  /** @type {Content | undefined} */
  #content;

  /** All that is drawn as it or hidden in it. */
  get content() {
    return (this.#content ??= this.graph.contents.of(this.shown));
  }

  /** The frames that it is named after. */
  get frames() {
    const kind = kindOf(this.key);
    if (kind === Kind.THREAD || !this.parent) return [];
    return kind === Kind.LIBRARY ? this.content.frames : [numberOf(this.key)];
  }

  /** Whether it hides frames of a library. A single one is shown as it is. */
  get isFold() {
    return this.frames.length > 1;
  }

  /** The bars from below the root down to this one. */
  get path() {
    const bars = [];
    for (let /** @type {Bar} */ bar = this; bar.parent; bar = bar.parent) bars.push(bar);
    return bars.reverse();
  }

  get keys() {
    return this.path.map((bar) => bar.key);
  }

  /**
   * The bar at those keys below this one, or at as many of them as there are.
   * @param {number[]} keys
   */
  descend(keys) {
    /** @type {Bar} */
    let bar = this;
    for (const key of keys) {
      const child = bar.children.find((candidate) => candidate.key === key);
      if (!child) break;
      bar = child;
    }
    return bar;
  }

  /** Which rows it has. */
  get rows() {
    const { tree, inverted } = this.graph;
    const marked = new Uint8Array(tree.parents.length);
    for (const member of this.members) marked[member] = 1;
    for (let node = 1; !inverted && node < marked.length; node++)
      marked[node] ||= marked[tree.parents[node]];
    return new Uint8Array(tree.rowNodes.length).map((_, row) => marked[tree.rowNodes[row]]);
  }
}

export class Graph {
  /**
   * @param {FoldedTree} tree
   * @param {Amounts} amounts
   * @param {boolean} inverted
   */
  constructor(tree, amounts, inverted) {
    this.tree = tree;
    this.inverted = inverted;
    this.amounts = amounts;
    this.contents = new Contents(tree, amounts);
    const column = () => new Float64Array(tree.parents.length);
    /** @type {Sums} each node's own if inverted, and its total if not */
    this.sums = { values: column(), others: column(), weights: column() };
    const { values, others, weights } = this.sums;
    for (let row = 0; row < tree.rowNodes.length; row++) {
      const node = tree.rowNodes[row];
      values[node] += amounts.values[row];
      others[node] += amounts.others[row];
    }
    for (let node = 0; node < values.length; node++) weights[node] = Math.abs(values[node]);
    this.root = new Bar(this, null, 0);
    for (let node = values.length - 1; node > 0; node--) {
      if (!inverted) {
        values[tree.parents[node]] += values[node];
        others[tree.parents[node]] += others[node];
        weights[tree.parents[node]] += weights[node];
      } else if (values[node] || others[node]) this.root.add(node, 0);
    }
    this.root.add(0, 0);
  }

  /**
   * The nodes that a member's bars show, from the top down, if inverted. A thread stays on top.
   * @param {number} member
   * @param {number} shown
   * @returns {number} the one after `shown`; 0 if there is none
   */
  #nextInverted(member, shown) {
    const { parents, keys } = this.tree;
    const isThread = (/** @type {number} */ node) => kindOf(keys[node]) === Kind.THREAD;
    if (shown) return isThread(shown) ? member : isThread(parents[shown]) ? 0 : parents[shown];
    if (!isThread(1)) return member;
    while (parents[member]) member = parents[member];
    return member;
  }

  /**
   * @param {Bar} bar
   * @returns {Bar[]}
   */
  split(bar) {
    /** @type {Map<number, Bar>} */
    const byKey = new Map();
    /** @type {(member: number, shown: number) => void} */
    const add = (member, shown) => {
      const key = this.tree.keys[shown];
      if (!byKey.has(key)) byKey.set(key, new Bar(this, bar, key));
      byKey.get(key)?.add(member, shown);
    };
    if (!this.inverted) for (const child of this.tree.children[bar.members[0]]) add(child, child);
    for (let i = 0; this.inverted && i < bar.members.length; i++) {
      const next = this.#nextInverted(bar.members[i], bar.shown[i]);
      if (next && next !== bar.shown[i]) add(bar.members[i], next);
    }
    return [...byKey.values()].filter((child) => child.weight);
  }

  /**
   * The deepest bar that has the row.
   * @param {number} row
   */
  barOfRow(row) {
    const member = this.tree.rowNodes[row];
    const keys = [];
    if (this.inverted)
      for (let node = 0; (node = this.#nextInverted(member, node));)
        keys.push(this.tree.keys[node]);
    else
      for (let node = member; node; node = this.tree.parents[node]) keys.push(this.tree.keys[node]);
    return this.root.descend(this.inverted ? keys : keys.reverse());
  }
}
