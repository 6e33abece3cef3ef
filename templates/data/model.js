/** The page's data as frames, functions, stacks and rows. */

import { readNumbers, readSeries } from "./payload.js";

/** @import {Data, Origin, SourceFile, Span} from "../types.js" */
/** @import {Series} from "./payload.js" */

/**
 * @typedef {object} Func
 * @property {number} id
 * @property {string} name
 * @property {string} signature its full name, if that is longer
 * @property {SourceFile} file
 * @property {string} pack the package or binary that it is in
 * @property {Origin} origin
 * @property {boolean} native
 * @property {boolean} isMerged some stacks lost it when small frames were merged
 * @property {number} frame any of its frames
 */

/** @typedef {{func: Func, line: number}} Frame */

/**
 * Stacks, and the rows that end at them. Stack 0 is the empty one; parents come first.
 * @typedef {object} Forest
 * @property {Int32Array} parents
 * @property {Int32Array} frames
 * @property {Int32Array} rowStacks
 * @property {Int32Array} rowThreads
 * @property {Int32Array} rowOwners
 */

/**
 * Those that only their full name tells from another.
 * @param {Func[]} functions
 */
function twinsIn(functions) {
  const keyOf = (/** @type {Func} */ { name, file }) => `${name}\n${file.name}`;
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const func of functions) counts.set(keyOf(func), (counts.get(keyOf(func)) ?? 0) + 1);
  return new Set(functions.filter((func) => func.signature && counts.get(keyOf(func)) !== 1));
}

export class Model {
  /** @type {Map<number, Series>} */
  #series = new Map();
  #bytes;
  /** @type {Set<Func> | undefined} */
  #twins;

  /**
   * @param {Data} data
   * @param {Uint8Array} bytes
   */
  constructor(data, bytes) {
    this.data = data;
    this.#bytes = bytes;
    /** @type {Func[]} */
    this.functions = data.functions.map((fields, id) => {
      const [name, signature, fileId, pack, origin, native, isMerged] = fields;
      const file = data.files[fileId];
      return { id, name, signature, file, pack, origin, native, isMerged, frame: 0 };
    });
    /** @type {Frame[]} */
    this.frames = this.records(data.frames, 2).map(([id, line], frame) => {
      this.functions[id].frame ||= frame;
      return { func: this.functions[id], line };
    });
    this.durationNs = data.buckets.at(-1)?.endNs ?? 0;
    this.functionOf = Int32Array.from(this.frames, (frame) => frame.func.id);
    this.sites = new Map(data.leaks?.sites.map((site) => [site.frame, site]));

    const rows = readNumbers(bytes, data.rows);
    this.forest = this.#readForest(data.stacks, rows.length / 3);
    for (let row = 0, stack = 0; row < rows.length / 3; row++) {
      this.forest.rowStacks[row] = stack += rows[3 * row];
      this.forest.rowThreads[row] = rows[3 * row + 1];
      this.forest.rowOwners[row] = rows[3 * row + 2];
    }
    this.findings = data.leaks?.findings ?? [];
    /** By row: the rank of its finding, or -1. */
    this.rowFindings = new Int32Array(rows.length / 3).fill(-1);
    this.findings.forEach((finding, rank) => {
      let row = 0;
      for (const distance of readNumbers(bytes, finding.rows))
        this.rowFindings[(row += distance)] = rank;
    });
  }

  /**
   * @param {Span} span
   * @param {number} [rowCount] by default, one for each stack
   * @returns {Forest}
   */
  #readForest(span, rowCount) {
    const numbers = readNumbers(this.#bytes, span);
    const count = numbers.length / 2 + 1;
    const parents = new Int32Array(count);
    const frames = new Int32Array(count);
    for (let stack = 1; stack < count; stack++) {
      parents[stack] = stack - numbers[2 * stack - 2];
      frames[stack] = numbers[2 * stack - 1];
    }
    const column = () => new Int32Array(rowCount ?? count);
    const rowStacks = column().map((_, row) => row);
    return { parents, frames, rowStacks, rowThreads: column(), rowOwners: column() };
  }

  /** @param {{stacks: Span}} comparison */
  forestOf(comparison) {
    return this.#readForest(comparison.stacks);
  }

  /**
   * @param {Span} span
   * @param {number} width how many numbers a record has
   * @returns {Float64Array[]}
   */
  records(span, width) {
    const numbers = readNumbers(this.#bytes, span);
    return Array.from({ length: numbers.length / width }, (_, i) =>
      numbers.subarray(i * width, (i + 1) * width),
    );
  }

  /**
   * @param {Span | undefined} span
   * @returns {Series}
   */
  series(span) {
    if (!span || span[0] === span[1]) return readSeries(new Float64Array());
    const series = this.#series.get(span[0]) ?? readSeries(readNumbers(this.#bytes, span));
    this.#series.set(span[0], series);
    return series;
  }

  /** @param {string} name */
  metric(name) {
    return this.data.metrics.find((metric) => metric.name === name);
  }

  /** The metric that says what was live at a moment, if there is one. */
  get peakMetric() {
    return this.data.metrics.find(({ rule }) => rule === "peak");
  }

  /**
   * "service.py:40"
   * @param {number} frame
   */
  place(frame) {
    const { func, line } = this.frames[frame];
    return line > 0 ? `${func.file.name}:${line}` : func.file.name;
  }

  /**
   * A function's file. Overloads and instances of a template share that, and get their full name.
   * @param {Func} func
   */
  whereIs(func) {
    this.#twins ??= twinsIn(this.functions);
    return this.#twins.has(func) ? func.signature : func.file.name;
  }

  /**
   * The frame's line of source without its indentation, or "".
   * @param {number} frame
   */
  statement(frame) {
    const { func, line } = this.frames[frame];
    return func.file.lines[line]?.trim() ?? "";
  }

  /** @param {number} bucket */
  startNs(bucket) {
    return bucket ? this.data.buckets[bucket - 1].endNs : 0;
  }
}

/**
 * A stack's frames, innermost first.
 * @param {Forest} forest
 * @param {number} stack
 */
export function unwind(forest, stack) {
  const frames = [];
  for (; stack; stack = forest.parents[stack]) frames.push(forest.frames[stack]);
  return frames;
}

/**
 * The rows whose stack has a frame that passes the test.
 * @param {Forest} forest
 * @param {(frame: number) => unknown} test
 * @returns {Uint8Array}
 */
export function rowsThrough(forest, test) {
  const marked = new Uint8Array(forest.parents.length);
  for (let stack = 1; stack < marked.length; stack++)
    marked[stack] = marked[forest.parents[stack]] || test(forest.frames[stack]) ? 1 : 0;
  return new Uint8Array(forest.rowStacks.length).map((_, row) => marked[forest.rowStacks[row]]);
}
