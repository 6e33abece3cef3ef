/** The search box, what it has found, and the buttons that step through that. */

import { SOURCE_PREFIX } from "../data/search.js";
import { matchPosition } from "../flame/matches.js";
import { counted, formatCount } from "../format.js";
import { leakLines, peakLines } from "../lines.js";
import { hasMerged, measureMatches } from "../totals.js";
import { fill, link, make, part } from "./dom.js";

/** @import {Matches} from "../data/search.js" */
/** @import {Session} from "../session.js" */

const NOUNS = {
  functions: ["function", "functions"],
  lines: ["line", "lines"],
  source: ["line of source", "lines of source"],
};

/**
 * @param {Session} session
 * @param {Matches} matches
 */
function matchText(session, matches) {
  const { model, search, measure, total } = session;
  if (search?.status === "running") return "Searching…";
  if (search?.status === "too costly") return "The pattern takes too long";
  if (session.listsLines) {
    const { length } = (session.state.tab === "peak" ? peakLines : leakLines)(session);
    return length ? counted(length, "line") : "No line matches";
  }
  const { count, value, isPartial } = session.keep(
    "measured matches",
    [matches, session.amounts],
    () => measureMatches(session, matches),
  );
  part("matches").dataset.value = String(value);
  if (count) {
    const amount = [measure.format(value), measure.share(value, total.value)].filter(Boolean);
    const [noun, plural] = NOUNS[matches.by];
    return `${counted(count, noun, plural)}, ${measure.qualify(amount.join(", "), isPartial)}`;
  }
  if (isPartial) return "No match, unless in merged frames";
  if (matches.frames.includes(1)) return "Nothing that matches holds anything here";
  if (!hasMerged(session)) return "No match";
  return model.data.merged.functions ? "No match, unless in merged frames" : "No function matches";
}

/**
 * @param {Session} session
 * @param {Matches} matches
 * @param {(step: 1 | -1) => void} stepMatch
 */
function controls(session, matches, stepMatch) {
  const { tab, query } = session.state;
  const position = tab === "flame" ? matchPosition(session) : null;
  /** @type {(id: string, title: string, text: string, step: 1 | -1) => HTMLElement} */
  const button = (id, title, text, step) =>
    make("button", { id, title, ariaLabel: title, onclick: () => stepMatch(step) }, text);
  const toSource = () => session.set({ query: SOURCE_PREFIX + query.trim() }, { pick: null });
  return [
    !session.listsLines &&
      matches.inSource > 0 &&
      link(`${formatCount(matches.inSource)} more in source`, toSource),
    position?.count === 0 &&
      session.table.rows.some(({ func }) => matches.functions[func.id]) &&
      link("No bar: see Functions", () => session.set({ tab: "functions" })),
    (position ? position.count > 0 : matches.frames.includes(1)) &&
      make(
        "span",
        "switch",
        button("previous-match", "Previous match (N)", "‹", -1),
        position &&
          make(
            "span",
            { id: "match-position", className: "dim" },
            position.at < 0
              ? counted(position.count, "bar")
              : `${formatCount(position.at + 1)} of ${formatCount(position.count)}`,
          ),
        button("next-match", "Next match (n)", "›", 1),
      ),
  ];
}

/**
 * @param {Session} session
 * @param {(step: 1 | -1) => void} stepMatch
 */
export function showSearch(session, stepMatch) {
  const { tab, query } = session.state;
  const box = /** @type {HTMLInputElement} */ (part("search"));
  box.hidden = tab === "info";
  if (box.value !== query) box.value = query;
  box.oninput = () => session.set({ query: box.value }, { isUndoable: !query, pick: null });
  const matches = tab !== "info" && session.matches;
  fill(part("matches"), matches && matchText(session, matches));
  fill(part("match-controls"), ...(matches ? controls(session, matches, stepMatch) : []));
}
