/** The tabs, and the switches that the current tab has. */

import { growsIn } from "../data/sites.js";
import { tabsOf } from "../state.js";
import { fill, make, part } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {Metric} from "../types.js" */

const MOST_BUTTONS = 6;
const NARROW_WIDTH = 520;

/**
 * One of several, as buttons side by side or as a menu.
 * @param {string} id
 * @param {string} label
 * @param {[value: string, text: string][]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 * @param {boolean} [asMenu]
 */
function oneOf(id, label, choices, chosen, choose, asMenu = false) {
  if (choices.length < 2) return null;
  if (asMenu) {
    const options = choices.map(([value, text]) =>
      make("option", { value, selected: value === chosen }, text),
    );
    const menu = make(
      "select",
      { id, ariaLabel: label, onchange: () => choose(menu.value) },
      ...options,
    );
    return menu;
  }
  const buttons = choices.map(([value, text]) =>
    make(
      "button",
      { id: `${id}-${value}`, ariaPressed: `${value === chosen}`, onclick: () => choose(value) },
      text,
    ),
  );
  return make("div", { className: "switch", role: "group", ariaLabel: label }, ...buttons);
}

/**
 * @param {Session} session
 * @param {"inverted" | "libraries" | "imports" | "recursion"} id
 * @param {string} text
 * @param {string} title
 */
function toggle(session, id, text, title) {
  const on = session.state[id];
  const onclick = () => session.set({ [id]: !on });
  return make("button", { id, title, ariaPressed: `${on}`, onclick }, text);
}

/** @param {Session} session */
function whoMenu(session) {
  const { model, listsLines } = session;
  const { threads, processes } = model.data;
  /** @type {[string, string][]} */
  const choices = [["", processes.length ? "All processes" : "All threads"]];
  const hasSeveral = !listsLines && threads.filter((thread) => thread.label).length > 1;
  if (!listsLines)
    model.findings.forEach(({ frame }, i) =>
      choices.push([`f${i}`, `Leak ${i + 1}: ${model.frames[frame].func.name}`]),
    );
  if (hasSeveral) choices.push(["split", "Threads apart"]);
  processes.forEach(
    (process, i) =>
      process &&
      choices.push([
        `p${i}`,
        `Process ${process.label}${model.findings.some((finding) => growsIn(finding, i)) ? " (growing)" : ""}`,
      ]),
  );
  if (hasSeveral)
    threads.forEach(({ label }, i) => label && choices.push([`t${i}`, `Thread ${label}`]));
  return oneOf("who", "Threads", choices, session.who, (who) => session.set({ who }), true);
}

/** @param {Session} session */
function switches(session) {
  const { state, measure } = session;
  const titleOf = (/** @type {Metric} */ { rule, title }) =>
    session.range && rule === "survivors" ? "Not freed" : title;
  const metrics = session.metrics.map(
    (metric) => /** @type {[string, string]} */ ([metric.name, titleOf(metric)]),
  );
  /** @type {[string, string][]} */
  const units = [
    ["size", measure.metric.heading],
    ["count", "Count"],
  ];
  const tooMany = metrics.length > MOST_BUTTONS || innerWidth < NARROW_WIDTH;
  const graphs = state.tab !== "functions";
  return [
    oneOf(
      "metric",
      "Metric",
      metrics,
      measure.metric.name,
      (metric) => session.set({ metric }),
      tooMany,
    ),
    measure.noun &&
      oneOf("by", "Unit", units, measure.byCount ? "count" : "size", (by) =>
        session.set({ count: by === "count" }),
      ),
    !session.comparison && whoMenu(session),
    graphs &&
      make(
        "div",
        "switch",
        toggle(session, "inverted", "Invert", "Innermost functions at the top (v)"),
      ),
    graphs &&
      make(
        "div",
        { className: "switch", role: "group", ariaLabel: "Fold" },
        make("span", "dim", "Fold"),
        toggle(session, "libraries", "libraries", "Fold chains of library frames (f)"),
        session.hasImports &&
          toggle(session, "imports", "imports", "Pool what imports allocate (i)"),
        toggle(session, "recursion", "recursion", "Draw a recursion as one bar (r)"),
      ),
  ];
}

/** @param {Session} session */
export function showToolbar(session) {
  const { tab } = session.state;
  const tabs = tabsOf(session.model).map((name, i) =>
    make(
      "button",
      {
        id: `tab-${name}`,
        role: "tab",
        ariaSelected: `${name === tab}`,
        title: `Key ${i + 1}`,
        onclick: () => session.set({ tab: name, sort: "" }),
      },
      name[0].toUpperCase() + name.slice(1),
    ),
  );
  fill(part("tabs"), ...tabs);
  const controls = tab === "info" || session.listsLines ? [] : switches(session);
  part("switches").hidden = !controls.length;
  fill(part("switches"), ...controls);
  fill(part("process"), session.listsLines && whoMenu(session));
}
