/** Colours for canvases, from the style sheet's variables. */

import { swatch } from "./dom.js";

/** @import {Model} from "../data/model.js" */
/** @import {Session} from "../session.js" */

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
 * @param {Model} model
 * @param {number} frame
 */
function colourNameOf(model, frame) {
  const { origin, native } = model.frames[frame].func;
  if (model.sites.get(frame)?.verdict === "growing") return "bar-up";
  if (origin === "none") return "bar-none";
  if (native) return origin === "mine" ? "bar-native" : "bar-system";
  if (origin === "package") return "bar-package";
  return origin === "mine" ? "bar-mine" : "bar-stdlib";
}

/**
 * @param {Model} model
 * @param {number} frame
 * @param {(name: string) => string} colour
 */
export function fillOf(model, frame, colour) {
  const name = colourNameOf(model, frame);
  const { pack } = model.frames[frame].func;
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
    [],
    () => new Set(model.frames.map((_, frame) => colourNameOf(model, frame))),
  );
  const hues = HUES.map((hue) => `hsl(${hue} var(--bar-package))`);
  const paint = (/** @type {string} */ name) =>
    name === "bar-package" ? `linear-gradient(90deg, ${hues})` : `var(--${name})`;
  return Object.entries(MEANINGS)
    .filter(([name]) => used.has(name))
    .map(([name, meaning]) => swatch(paint(name), meaning));
}
