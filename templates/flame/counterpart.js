/** Finds a bar again after the folds have changed. */

import { heaviestRow } from "../data/amounts.js";

/** @import {Bar, Graph} from "./bars.js" */

/**
 * Each frame of a row's stack with the bar that shows or hides it, from the top of the graph down.
 * @param {Graph} graph
 * @param {number} row
 */
export function barsAlong(graph, row) {
  const { calls, rowCalls } = graph.tree;
  const path = graph.barOfRow(row).path.filter((bar) => bar.frames.length);
  /** @type {number[]} */
  const stack = [];
  for (let call = rowCalls[row]; calls.frames[call]; call = calls.parents[call]) stack.push(call);
  if (!graph.inverted) stack.reverse();
  let level = -1;
  return stack.map((call, i) => {
    if (calls.nodes[call] !== calls.nodes[stack[i - 1]]) level++;
    return { call, frame: calls.frames[call], bar: path[level] };
  });
}

/**
 * The bar of `graph` that has the first frame of `bar`, in the heaviest stack through it.
 * @param {Bar} bar of a graph with the same amounts and other folds
 * @param {Graph} graph
 */
export function counterpart(bar, graph) {
  if (!bar.frames.length) return graph.root.descend(bar.keys);
  const row = heaviestRow(graph, bar.rows);
  if (row < 0) return graph.root;
  const [before, after] = [barsAlong(bar.graph, row), barsAlong(graph, row)];
  for (let at = before.findIndex((step) => step.bar === bar); at >= 0; at--) {
    const { frame } = before[at];
    const same = after.filter((step) => step.frame === frame);
    const earlier = before.slice(0, at).filter((step) => step.frame === frame).length;
    if (same.length) return same[Math.min(earlier, same.length - 1)].bar;
  }
  return graph.root;
}
