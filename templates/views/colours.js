/** Colours for canvases, from the style sheet's variables. */

import { growsIn, holderOf } from "../data/sites.js";
import { swatch } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {Finding} from "../types.js" */

/** Those of packages keep clear of the hues that mean something else. */
const HUES = [62, 85, 110, 140, 165, 325, 345];

/** What the colours of bars mean. */
const MEANINGS = {
  "bar-up": "growing",
  "bar-mine": "your code",
  "bar-native": "your native code",
  "bar-package": "packages",
  "bar-stdlib": "standard library",
  "bar-system": "native libraries",
};

/** @returns {(name: string) => string} */
export function themeColours() {
  const style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  const known = {};
  return (name) => (known[name] ??= style.getPropertyValue(`--${name}`));
}

/**
 * A hue that follows the name alone.
 * @param {string} name
 */
function hueOf(name) {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
  return HUES[hash % HUES.length];
}

/**
 * @param {Session} session
 * @param {number} frame
 */
function colourNameOf({ model, sites, process }, frame) {
  const { origin, native } = model.frames[frame].func;
  if (sites.get(frame)?.verdict === "growing") return "bar-up";
  const holds = (/** @type {Finding} */ finding) =>
    holderOf(finding)?.frame === frame && growsIn(finding, process);
  if (origin === "reference" && model.findings.some(holds)) return "bar-up";
  if (origin === "none") return "bar-none";
  if (native) return origin === "mine" ? "bar-native" : "bar-system";
  if (origin === "package") return "bar-package";
  return origin === "mine" ? "bar-mine" : "bar-stdlib";
}

/**
 * @param {Session} session
 * @param {number} frame
 * @param {(name: string) => string} colour
 */
export function fillOf(session, frame, colour) {
  const name = colourNameOf(session, frame);
  const { pack } = session.model.frames[frame].func;
  return name === "bar-package" ? `hsl(${hueOf(pack)} ${colour(name)})` : colour(name);
}

/**
 * The flame graph's key, with only the colours that this page has.
 * @param {Session} session
 */
export function colourKey(session) {
  const { model, measure } = session;
  if (measure.signed) return [swatch("var(--bar-up)", "grew"), swatch("var(--bar-down)", "shrank")];
  if (session.matches) return [swatch("var(--bar-match)", "matches, or hides a match")];
  /** @type {Set<string>} */
  const used = session.keep(
    "colours",
    [session.sites],
    () => new Set(model.frames.map((_, frame) => colourNameOf(session, frame))),
  );
  const hues = HUES.map((hue) => `hsl(${hue} var(--bar-package))`);
  const paint = (/** @type {string} */ name) =>
    name === "bar-package" ? `linear-gradient(90deg, ${hues})` : `var(--${name})`;
  return Object.entries(MEANINGS)
    .filter(([name]) => used.has(name))
    .map(([name, meaning]) => swatch(paint(name), meaning));
}
