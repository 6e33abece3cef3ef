/** Amounts by function: own and total, callers and callees. */

/** @import {Comparison, Metric} from "../types.js" */
/** @import {Amounts} from "./amounts.js" */
/** @import {Forest, Func, Model} from "./model.js" */

/**
 * `total` counts a stack once however often the function recurs in it.
 * @typedef {{func: Func, own: number, ownOther: number, total: number, totalOther: number}} FunctionRow
 */

/**
 * For each stack, whether no caller is the same function.
 * @param {Model} model
 * @param {Forest} forest
 */
export function markOutermost({ functionOf, functions }, { parents, frames }) {
  const firstChild = new Int32Array(parents.length);
  const nextSibling = new Int32Array(parents.length);
  for (let stack = parents.length - 1; stack > 0; stack--) {
    nextSibling[stack] = firstChild[parents[stack]];
    firstChild[parents[stack]] = stack;
  }
  const outermost = new Uint8Array(parents.length);
  const active = new Int32Array(functions.length);
  for (let stack = firstChild[0]; stack;) {
    outermost[stack] = active[functionOf[frames[stack]]]++ ? 0 : 1;
    let next = firstChild[stack];
    for (; !next && stack; stack = parents[stack]) {
      active[functionOf[frames[stack]]]--;
      next = nextSibling[stack];
    }
    stack = next;
  }
  return outermost;
}

/**
 * @param {Model} model
 * @param {Forest} forest
 * @param {Uint8Array} outermost
 * @param {Float64Array} byRow
 */
function sumByFunction(
  { functionOf, functions },
  { parents, frames, rowStacks },
  outermost,
  byRow,
) {
  const own = new Float64Array(functions.length);
  const total = new Float64Array(functions.length);
  const byStack = new Float64Array(parents.length);
  for (let row = 0; row < rowStacks.length; row++) {
    const stack = rowStacks[row];
    byStack[stack] += byRow[row];
    own[functionOf[frames[stack]]] += byRow[row];
  }
  for (let stack = parents.length - 1; stack > 0; stack--) {
    byStack[parents[stack]] += byStack[stack];
    if (outermost[stack]) total[functionOf[frames[stack]]] += byStack[stack];
  }
  return { own, total };
}

/**
 * @param {Model} model
 * @param {Forest} forest
 * @param {Uint8Array} outermost
 * @param {Amounts} amounts
 * @returns {FunctionRow[]}
 */
export function tabulate(model, forest, outermost, amounts) {
  const values = sumByFunction(model, forest, outermost, amounts.values);
  const others = sumByFunction(model, forest, outermost, amounts.others);
  return model.functions
    .filter(({ id }) => id && (values.own[id] || values.total[id]))
    .map((func) => ({
      func,
      own: values.own[func.id],
      ownOther: others.own[func.id],
      total: values.total[func.id],
      totalOther: others.total[func.id],
    }));
}

/**
 * The table of the whole run as it was before small stacks were merged; null if none were.
 * @param {Model} model
 * @param {Metric} metric
 * @param {boolean} byCount
 * @returns {FunctionRow[] | null}
 */
export function unmergedTable(model, metric, byCount) {
  if (!metric.functions) return null;
  const [value, other] = byCount ? [2, 1] : [1, 2];
  let frame = 0;
  return model.records(metric.functions, 5).map((record) => ({
    func: model.frames[(frame += record[0])].func,
    own: record[value],
    ownOther: record[other],
    total: record[value] + record[value + 2],
    totalOther: record[other] + record[other + 2],
  }));
}

/**
 * Changes since the baseline, each beside the baseline's amount.
 * @param {Model} model
 * @param {Comparison} comparison
 * @param {boolean} byCount
 * @returns {FunctionRow[]}
 */
export function comparedTable(model, comparison, byCount) {
  const at = byCount ? 2 : 1;
  return model.records(comparison.functions, 9).map((record) => ({
    func: model.frames[record[0]].func,
    own: record[at + 4] - record[at],
    ownOther: record[at],
    total: record[at + 6] - record[at + 2],
    totalOther: record[at + 2],
  }));
}

/** @typedef {Record<"callers" | "callees", {func: Func, value: number}[]>} Neighbours */

/** @type {(a: {value: number}, b: {value: number}) => number} */
const heaviestFirst = (a, b) => Math.abs(b.value) - Math.abs(a.value);

/**
 * Those of the whole run as they were before small stacks were merged; null if the page lacks them.
 * @param {Model} model
 * @param {Metric} metric
 * @param {boolean} byCount
 * @param {Func} func
 * @returns {Neighbours | null}
 */
export function unmergedNeighbours(model, metric, byCount, func) {
  const records = metric.calls ? model.records(metric.calls, 5) : [];
  const calls = records.filter(([frame]) => model.functionOf[frame] === func.id);
  /** @param {number} relation */
  const list = (relation) =>
    calls
      .filter((call) => call[1] === relation)
      .map((call) => ({ func: model.frames[call[2]].func, value: call[byCount ? 4 : 3] }))
      .filter(({ value }) => value)
      .sort(heaviestFirst);
  return calls.length ? { callers: list(0), callees: list(1) } : null;
}

/**
 * Each stack counts once on each side: for the caller of the function's outermost occurrence, and
 * for the callee of its innermost one. Heaviest first.
 * @param {Model} model
 * @param {Forest} forest
 * @param {Amounts} amounts
 * @param {Func} func
 * @returns {Neighbours}
 */
export function neighbours({ functionOf, functions }, forest, amounts, { id }) {
  const { parents, frames, rowStacks } = forest;
  const caller = new Int32Array(parents.length);
  const callee = new Int32Array(parents.length);
  for (let stack = 1; stack < parents.length; stack++) {
    const parent = parents[stack];
    const here = functionOf[frames[stack]];
    caller[stack] = here === id && !callee[parent] ? functionOf[frames[parent]] : caller[parent];
    callee[stack] = here === id || callee[parent] === id ? here : callee[parent];
  }
  /** @param {Int32Array} side */
  const list = (side) => {
    const sums = new Float64Array(functions.length);
    for (let row = 0; row < rowStacks.length; row++)
      sums[side[rowStacks[row]]] += amounts.values[row];
    return functions
      .filter((func) => func.id && func.id !== id && sums[func.id])
      .map((func) => ({ func, value: sums[func.id] }))
      .sort(heaviestFirst);
  };
  return { callers: list(caller), callees: list(callee) };
}
