/** Opens the data that the program put in the page. */

/** @import {Data, Span} from "../types.js" */

/**
 * @param {string} base64 deflated bytes
 * @returns {Response}
 */
function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/**
 * @param {string} text a line with the JSON, and then lines with pieces of the numbers
 * @returns {Promise<{data: Data, numbers: Uint8Array}>}
 */
export async function openPayload(text) {
  const [json, ...pieces] = await Promise.all(
    text
      .trim()
      .split(/\s+/)
      .map((line) => inflate(line).arrayBuffer()),
  );
  const numbers = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.byteLength, 0));
  let at = 0;
  for (const piece of pieces) {
    numbers.set(new Uint8Array(piece), at);
    at += piece.byteLength;
  }
  return { data: JSON.parse(new TextDecoder().decode(json)), numbers };
}

/**
 * @param {Uint8Array} bytes zigzag varints
 * @param {Span} span
 * @returns {Float64Array}
 */
export function readNumbers(bytes, [start, end]) {
  const numbers = new Float64Array(end - start);
  let count = 0;
  for (let at = start; at < end;) {
    let byte = bytes[at++];
    const negative = byte & 1;
    let value = (byte & 0x7f) >> 1;
    for (let scale = 64; byte & 0x80; scale *= 128) {
      byte = bytes[at++];
      value += (byte & 0x7f) * scale;
    }
    numbers[count++] = negative ? -value - 1 : value;
  }
  return numbers.slice(0, count);
}

/**
 * @typedef {object} Series
 * @property {{first: number, last: number, start: number, end: number}[]} runs
 * @property {Float64Array} entries row, value and count, from each run's start to its end
 */

/**
 * @param {Float64Array} entries as they were written; the rows are made absolute in place
 * @returns {Series}
 */
export function readSeries(entries) {
  const runs = [];
  for (let at = 0; at < entries.length; at++) {
    const run = { first: entries[at], last: entries[at + 1], start: at + 2, end: 0 };
    let row = -1;
    for (at = run.start; entries[at]; at += 3) entries[at] = row += entries[at];
    run.end = at;
    runs.push(run);
  }
  return { runs, entries };
}
