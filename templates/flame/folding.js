/** The tree that the flame graph draws: the stacks, with libraries, imports and recursion folded. */

/** @import {Forest, Model} from "../data/model.js" */

/** What a node stands for. With a number, it makes a key that tells a node from its siblings. */
export const Kind = { FRAME: 0, LIBRARY: 1, IMPORTS: 2, THREAD: 3 };

/** @param {number} key */
export const kindOf = (key) => key % 4;

/** @param {number} key its frame, chain or thread */
export const numberOf = (key) => key >> 2;

/**
 * @typedef {object} Folds
 * @property {boolean} libraries
 * @property {boolean} imports
 * @property {boolean} recursion
 * @property {number[]} opened chains to leave unfolded
 * @property {boolean} split put each thread under a node of its own
 * @property {boolean} keepsInnermost never fold a stack's last frame into a library
 */

/**
 * Node 0 is the root; parents come first.
 * @typedef {object} FoldedTree
 * @property {number[]} parents
 * @property {number[]} keys
 * @property {number[][]} children
 * @property {number[]} repeats how deep a recursion the node stands for
 * @property {Calls} calls
 * @property {Int32Array} rowCalls the last call of each row
 * @property {Int32Array} rowNodes
 */

/**
 * The stacks with nothing folded: each call, and the node that it is drawn as or hidden in. Call 0
 * is none; parents come first.
 * @typedef {{parents: number[], frames: number[], nodes: number[]}} Calls
 */

const JOINS_CALLER = -1;

/**
 * For each stack, the key of the node that its last frame begins, or JOINS_CALLER. The frame by
 * which the user's code enters a library stays; the chain is named by a function of that package.
 * @param {Model} model
 * @param {Forest} forest
 * @param {Folds} folds
 */
function planSteps(model, { parents, frames }, folds) {
  /** @type {Map<string, number>} */
  const chainByPackage = new Map();
  const chainOf = model.functions.map(({ origin, pack, id }) => {
    if (["mine", "reference", "none"].includes(origin)) return 0;
    if (!chainByPackage.has(pack)) chainByPackage.set(pack, id);
    return chainByPackage.get(pack) ?? 0;
  });
  const steps = new Int32Array(parents.length);
  const chains = new Int32Array(parents.length);
  const inLibrary = new Uint8Array(parents.length);
  const repeats = new Int32Array(parents.length).fill(1);
  const lastMine = new Int32Array(parents.length);
  for (let stack = 1; stack < parents.length; stack++) {
    const parent = parents[stack];
    const func = model.functionOf[frames[stack]];
    const chain = (chains[stack] = chainOf[func] && (chains[parent] || chainOf[func]));
    lastMine[stack] = model.functions[func].origin === "mine" ? stack : lastMine[parent];
    const isEntry = parent && !chains[parent];
    if (chain && !isEntry && folds.libraries && !folds.opened.includes(chain)) {
      inLibrary[stack] = 1;
      steps[stack] = inLibrary[parent] ? JOINS_CALLER : chain * 4 + Kind.LIBRARY;
    } else if (folds.recursion && parent && func === model.functionOf[frames[parent]]) {
      steps[stack] = JOINS_CALLER;
      repeats[stack] = repeats[parent] + 1;
    } else {
      steps[stack] = frames[stack] * 4 + Kind.FRAME;
    }
  }
  return { steps, inLibrary, repeats, lastMine };
}

/**
 * @param {Model} model
 * @param {Forest} forest
 * @param {Folds} folds
 * @returns {FoldedTree}
 */
export function fold(model, forest, folds) {
  const { parents, frames, rowStacks, rowThreads, rowOwners } = forest;
  const { steps, inLibrary, repeats, lastMine } = planSteps(model, forest, folds);
  /** @type {FoldedTree} */
  const tree = {
    parents: [0],
    keys: [0],
    children: [[]],
    repeats: [1],
    calls: { parents: [0], frames: [0], nodes: [0] },
    rowCalls: new Int32Array(),
    rowNodes: new Int32Array(),
  };
  const keyCount = 4 * (model.frames.length + model.data.threads.length);
  /** @type {Map<number, number>} */
  const known = new Map();
  /** @type {(parent: number, key: number) => number} */
  const childOf = (parent, key) => {
    let node = known.get(parent * keyCount + key);
    if (node === undefined) {
      node = tree.parents.push(parent) - 1;
      tree.keys.push(key);
      tree.children.push([]);
      tree.repeats.push(1);
      tree.children[parent].push(node);
      known.set(parent * keyCount + key, node);
    }
    return node;
  };

  const { calls } = tree;
  /** @type {(parent: number, frame: number, node: number) => number} */
  const addCall = (parent, frame, node) => {
    calls.frames.push(frame);
    calls.nodes.push(node);
    return calls.parents.push(parent) - 1;
  };

  /** @type {Int32Array[]} by root, then by stack: its last call */
  const placed = [];
  /** @type {(root: number, stack: number) => number} */
  const place = (root, stack) => {
    const made = (placed[root] ??= new Int32Array(parents.length));
    const pending = [];
    for (; stack && !made[stack]; stack = parents[stack]) pending.push(stack);
    let call = (made[stack] ||= addCall(0, 0, root));
    for (const next of pending.reverse()) {
      const above = calls.nodes[call];
      const node = steps[next] === JOINS_CALLER ? above : childOf(above, steps[next]);
      tree.repeats[node] = Math.max(tree.repeats[node], repeats[next]);
      call = made[next] = addCall(call, frames[next], node);
    }
    return call;
  };

  const { importsFrame } = model.data;
  /**
   * An import hangs from the user's line that began it, so that no bar of theirs loses anything.
   * @type {(root: number, stack: number) => number}
   */
  const placeImport = (root, stack) => {
    let call = place(root, lastMine[stack]);
    const node = childOf(calls.nodes[call], importsFrame * 4 + Kind.IMPORTS);
    const hidden = [];
    for (let at = stack; at !== lastMine[stack]; at = parents[at]) hidden.push(frames[at]);
    for (const frame of [importsFrame, ...hidden.reverse()]) call = addCall(call, frame, node);
    return call;
  };

  tree.rowCalls = rowStacks.map((stack, row) => {
    const root = folds.split ? childOf(0, rowThreads[row] * 4 + Kind.THREAD) : 0;
    if (folds.imports && rowOwners[row] === importsFrame) return placeImport(root, stack);
    const ownKey = frames[stack] * 4 + Kind.FRAME;
    /** @param {number} call */
    const endBelow = (call) => addCall(call, frames[stack], childOf(calls.nodes[call], ownKey));
    if (inLibrary[stack] && folds.keepsInnermost) return endBelow(place(root, parents[stack]));
    const call = place(root, stack);
    // A recursion ends on another line than the one that recurs, and that line is worth seeing.
    return repeats[stack] > 1 && tree.keys[calls.nodes[call]] !== ownKey ? endBelow(call) : call;
  });
  tree.rowNodes = tree.rowCalls.map((call) => calls.nodes[call]);
  return tree;
}
