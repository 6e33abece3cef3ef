/** Sizes, times and counts, written as base/quantity.c writes them. tests/vectors.json holds the two
 * together. */

/**
 * Rounds as printf does: an exact half goes to the even digit, where toFixed() would take it up.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const scale = 10 ** decimals;
  return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/** @param {number} count */
export const formatCount = (count) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

/**
 * "1 block", "1,200 blocks"
 * @param {number} count
 * @param {string} noun
 * @param {string} [plural]
 */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${formatCount(count)} ${count === 1 ? noun : plural}`;

/** @param {number} bytes */
export function formatSize(bytes) {
  if (Math.abs(bytes) < 1000) return `${Math.round(bytes)} B`;
  let scaled = bytes / 1000;
  let prefix = 0;
  for (; Math.abs(scaled) >= 999.95 && prefix < 5; prefix++) scaled /= 1000;
  return `${fixed(scaled, 1)} ${"kMGTPE"[prefix]}B`;
}

/**
 * @param {number} ns
 * @param {number} [decimals] of seconds
 * @returns {string}
 */
export function formatTime(ns, decimals = 1) {
  if (ns < 0) return `-${formatTime(-ns, decimals)}`;
  const seconds = ns / 1e9;
  if (ns === 0) return "0 s";
  if (seconds < 1e-6) return `${ns} ns`;
  if (seconds < 0.9995e-3) return `${fixed(seconds * 1e6, 0)} us`;
  if (seconds < 0.9995) return `${fixed(seconds * 1e3, 0)} ms`;
  if (seconds < 119.95) return `${fixed(seconds, decimals)} s`;
  const whole = Math.round(seconds);
  const [large, small] = whole < 3600 ? "ms" : "hm";
  const units = whole < 3600 ? whole : Math.floor(whole / 60);
  return `${Math.floor(units / 60)}${large} ${String(units % 60).padStart(2, "0")}${small}`;
}

/** The units of metrics that are sizes or times, under the names that pprof knows. */
const SCALES = [
  { names: /^(bytes?|b)$/i, factor: 1, format: formatSize },
  { names: /^(nanoseconds?|ns)$/i, factor: 1, format: formatTime },
  { names: /^(microseconds?|us|\u03bcs)$/i, factor: 1e3, format: formatTime },
  { names: /^(milliseconds?|ms)$/i, factor: 1e6, format: formatTime },
  { names: /^(seconds?|sec|s)$/i, factor: 1e9, format: formatTime },
  { names: /^(minutes?|min)$/i, factor: 60e9, format: formatTime },
  { names: /^(hours?|hr)$/i, factor: 3600e9, format: formatTime },
  { names: /^(kilobytes?|kbyte|kb)$/i, factor: 2 ** 10, format: formatSize },
  { names: /^(megabytes?|mbyte|mb)$/i, factor: 2 ** 20, format: formatSize },
  { names: /^(gigabytes?|gbyte|gb)$/i, factor: 2 ** 30, format: formatSize },
];

/**
 * @param {string} unit
 * @param {number} value
 */
export function formatIn(unit, value) {
  const scale = SCALES.find(({ names }) => names.test(unit));
  if (!scale) return formatCount(value);
  const scaled = value * scale.factor;
  return scale.factor > 1 && Math.abs(scaled) >= 2 ** 63
    ? `${formatCount(value)} ${unit}`
    : scale.format(scaled);
}

/**
 * @param {string} unit
 * @param {number} value
 */
export const formatChange = (unit, value) => (value > 0 ? "+" : "") + formatIn(unit, value);

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  const needsTenths = (percent && Math.abs(percent) < 9.95) || (percent >= 99.5 && part < whole);
  return `${fixed(percent, needsTenths ? 1 : 0)}%`;
}

/**
 * A reference path, from its last step and the path before that, as in model/census.c.
 * @type {(before: string, step: string) => string}
 */
export const pathText = (before, step) =>
  before + (!before || /^[.[{]/.test(step) ? "" : " → ") + step;
