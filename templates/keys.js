/** The keyboard, and the help that lists it. */

import { hasRanges, moveTime, nextSpike, zoomTo } from "./actions.js";
import { tabsOf } from "./state.js";
import { fill, make, part } from "./views/dom.js";

/** @import {Session} from "./session.js" */

/**
 * @typedef {object} View
 * @property {(key: string) => boolean} press gives false for a key that it has no use for
 * @property {(step: 1 | -1) => void} stepMatch selects the search's next or previous match
 */

/** @param {Session} session */
function backOut(session) {
  const { tab, query, range } = session.state;
  const above = (tab === "flame" || tab === "compare") && session.zoomed.parent;
  if (query) session.set({ query: "" });
  else if (session.state.skipped) session.set({ skipped: "" });
  else if (above) zoomTo(session, above);
  else if (range) session.set({ range: "" });
  else session.select(null);
}

/** @param {Session} session */
function nextMetric(session) {
  const { metrics, metric } = session;
  session.set({ metric: metrics[(metrics.indexOf(metric) + 1) % metrics.length].name });
}

/** @type {(field: "count" | "inverted" | "libraries" | "imports" | "recursion" | "all") => (session: Session) => void} */
const flip = (field) => (session) => session.set({ [field]: !session.state[field] });

/** @type {(resizes: boolean) => (session: Session, which: number) => void} */
const inTime = (resizes) => (session, which) => {
  if (hasRanges(session)) moveTime(session, which ? 1 : -1, resizes);
};

const help = () => /** @type {HTMLDialogElement} */ (part("help"));

/** @type {{keys: string[], text: string, act?: (session: Session, which: number, view: View | null) => void}[]} */
const BINDINGS = [
  {
    keys: ["1", "2", "3", "4", "5", "6"],
    text: "Go to a tab",
    act: (session, which) =>
      session.set({ tab: tabsOf(session.model)[which] ?? session.state.tab, sort: "" }),
  },
  { keys: ["←", "↑", "↓", "→"], text: "Move the selection" },
  { keys: ["Enter"], text: "Zoom, unfold, or show in the flame graph" },
  { keys: ["Escape"], text: "Clear the search, zoom out, or clear the range", act: backOut },
  { keys: ["/"], text: "Search functions, files and source", act: () => part("search").focus() },
  {
    keys: ["n", "N"],
    text: "Next or previous match; in the search box, Enter or Shift+Enter",
    act: (session, which, view) => session.matches && view?.stepMatch(which ? -1 : 1),
  },
  { keys: ["[", "]"], text: "Move in time", act: inTime(false) },
  { keys: ["{", "}"], text: "Move the end of the range", act: inTime(true) },
  {
    keys: ["p"],
    text: "Go to the peak",
    act: (session) =>
      session.model.peakMetric &&
      session.set({ tab: "flame", metric: session.model.peakMetric.name, range: "" }),
  },
  { keys: ["s"], text: "Go to the next spike", act: nextSpike },
  { keys: ["m"], text: "Next metric", act: nextMetric },
  { keys: ["c"], text: "Value or count", act: flip("count") },
  { keys: ["v"], text: "Invert", act: flip("inverted") },
  { keys: ["f"], text: "Fold libraries", act: flip("libraries") },
  { keys: ["i"], text: "Fold imports", act: flip("imports") },
  { keys: ["r"], text: "Fold recursion", act: flip("recursion") },
  { keys: ["a"], text: "List small sites too", act: flip("all") },
  { keys: ["?"], text: "This help", act: () => help().showModal() },
];

/**
 * Whether a key belongs to the control that has the focus.
 * @param {KeyboardEvent} event
 */
function isForControl({ key, target }) {
  if (target instanceof HTMLInputElement) return !["Escape", "Enter", "ArrowDown"].includes(key);
  if (target instanceof HTMLSelectElement) return /^(Arrow|Page|Home$|End$|Enter$)/.test(key);
  return target instanceof HTMLButtonElement && key === "Enter";
}

/** A control that was worked with the pointer gives up the focus, so that keys reach the view. */
function releaseFocus() {
  let byPointer = true;
  addEventListener("pointerdown", () => (byPointer = true), true);
  addEventListener("keydown", () => (byPointer = false), true);
  /** @type {(type: string, controls: string) => void} */
  const releaseAfter = (type, controls) =>
    addEventListener(type, () => {
      const focused = document.activeElement;
      if (byPointer && focused instanceof HTMLElement && focused.matches(controls)) focused.blur();
    });
  releaseAfter("click", "button, canvas");
  releaseAfter("change", "select");
}

/**
 * @param {Session} session
 * @param {() => View | null} activeView
 */
export function listenToKeys(session, activeView) {
  const rows = BINDINGS.flatMap(({ keys, text }) => [
    make("dt", {}, ...keys.map((key) => make("kbd", {}, key))),
    make("dd", {}, text),
  ]);
  fill(part("help-keys"), ...rows);
  part("help-button").onclick = () => help().showModal();
  help().onclick = () => help().close();
  releaseFocus();
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const altGraph = event.getModifierState("AltGraph");
    if (
      event.defaultPrevented ||
      help().open ||
      event.metaKey ||
      (!altGraph && (event.ctrlKey || event.altKey)) ||
      isForControl(event)
    )
      return;
    const view = activeView();
    if (target instanceof HTMLInputElement) {
      if (key !== "Enter") target.blur();
      else if (session.matches) view?.stepMatch(event.shiftKey ? -1 : 1);
      if (key === "Escape") session.set({ query: "" });
    } else if (!view?.press(key)) {
      const binding = BINDINGS.find(({ keys }) => keys.includes(key));
      if (!binding?.act) return;
      binding.act(session, binding.keys.indexOf(key), view);
    }
    event.preventDefault();
  });
}
