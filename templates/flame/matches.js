/** Steps through the bars that match the search, heaviest first. */

import { unfold } from "../actions.js";
import { barsAlong } from "./counterpart.js";

/** @import {Session} from "../session.js" */

/**
 * One call for each bar that has a match. An inverted graph repeats a node all over, so there it is
 * one for each frame.
 * @param {Session} session
 * @returns {number[]}
 */
function stopsOf(session) {
  const { graph, matches } = session;
  return session.keep("stops", [graph, matches], () => {
    const { frames, nodes } = graph.tree.calls;
    const { weights } = graph.contents;
    const places = graph.inverted ? frames : nodes;
    const seen = new Set();
    return [...frames.keys()]
      .filter((call) => frames[call] && weights[call] && matches?.frames[frames[call]])
      .sort((a, b) => weights[b] - weights[a])
      .filter((call) => !seen.has(places[call]) && seen.add(places[call]));
  });
}

/**
 * Which of the matching bars is selected (-1 for none), and how many there are.
 * @param {Session} session
 */
export function matchPosition(session) {
  const { graph, bar } = session;
  const { frames, nodes } = graph.tree.calls;
  const stops = stopsOf(session);
  const at = stops.findIndex((call) =>
    graph.inverted ? bar?.content.frames.includes(frames[call]) : bar?.shown[0] === nodes[call],
  );
  return { at, count: stops.length };
}

/**
 * Gives the bar of the next or the previous match, having opened the folds that hid it.
 * @param {Session} session
 * @param {1 | -1} step
 */
export function unfoldNextMatch(session, step) {
  const { at, count } = matchPosition(session);
  const call = stopsOf(session).at(at < 0 ? Math.min(step, 0) : (at + step) % count);
  if (call === undefined) return undefined;
  const row = session.graph.contents.rows[call];
  const frame = session.graph.tree.calls.frames[call];
  let { bar } = barsAlong(session.graph, row).find((each) => each.call === call) ?? {};
  // What comes out of the imports can be in a library's fold.
  for (let folds = 0; folds < 2 && bar && frame !== session.model.data.importsFrame; folds++) {
    if (!unfold(session, bar)) break;
    bar = barsAlong(session.graph, row).find((each) => each.frame === frame)?.bar;
  }
  return bar;
}
