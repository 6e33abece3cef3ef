/** What the nodes of a folded tree hold in one selection. Calls that have nothing in it are left out. */

/** @import {Amounts} from "../data/amounts.js" */
/** @import {FoldedTree} from "./folding.js" */

/**
 * @typedef {object} Content
 * @property {number[]} frames
 * @property {number} depth the most calls that one stack makes in it
 * @property {boolean} branches not all of its calls are in one stack
 */

export class Contents {
  #calls;
  /** By node: one of its calls. `#next` leads from each call to another of the same node. */
  #first;
  #next;
  #depths;

  /**
   * @param {FoldedTree} tree
   * @param {Amounts} amounts
   */
  constructor({ calls, rowCalls, parents }, { values }) {
    const count = calls.parents.length;
    this.#calls = calls;
    this.#first = new Int32Array(parents.length);
    this.#next = new Int32Array(count);
    this.#depths = new Int32Array(count);
    /** By call: the heaviest row that goes through it, or -1. */
    this.rows = new Int32Array(count).fill(-1);
    /** By call: the sum of the magnitudes of those rows. */
    this.weights = new Float64Array(count);
    /** @type {(call: number, row: number, weight: number) => void} */
    const add = (call, row, weight) => {
      const heaviest = this.rows[call];
      if (heaviest < 0 || Math.abs(values[row]) > Math.abs(values[heaviest])) this.rows[call] = row;
      this.weights[call] += weight;
    };
    rowCalls.forEach((call, row) => values[row] && add(call, row, Math.abs(values[row])));
    for (let call = count - 1; call > 0; call--) {
      if (!this.weights[call]) continue;
      add(calls.parents[call], this.rows[call], this.weights[call]);
      if (!calls.frames[call]) continue;
      this.#next[call] = this.#first[calls.nodes[call]];
      this.#first[calls.nodes[call]] = call;
    }
  }

  /**
   * @param {number} node
   * @returns {number[]} callers first
   */
  callsOf(node) {
    const calls = [];
    for (let call = this.#first[node]; call; call = this.#next[call]) calls.push(call);
    return calls;
  }

  /**
   * @param {number[]} nodes
   * @returns {Content}
   */
  of(nodes) {
    const { parents, frames, nodes: nodeOf } = this.#calls;
    const calls = [...new Set(nodes)].flatMap((node) => this.callsOf(node));
    let depth = 0;
    for (const call of calls) {
      const above = nodeOf[parents[call]] === nodeOf[call] ? this.#depths[parents[call]] : 0;
      depth = Math.max(depth, (this.#depths[call] = above + 1));
    }
    const distinct = new Set(calls.map((call) => frames[call]));
    return { frames: [...distinct], depth, branches: calls.length > depth };
  }
}
