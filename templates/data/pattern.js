/** Finds a query in texts, as pattern_search() in analysis/select/pattern.c does. */

/** A regular expression that has not finished by then is given up. */
const MOST_SEARCH_MS = 5000;

/**
 * Whether each text has the query, in any letter case. Null if none has it and it can be a regular
 * expression, which is then to be tried.
 * @param {string} query
 * @param {string[]} texts
 */
export function findText(query, texts) {
  const wanted = query.toLowerCase();
  const found = texts.map((text) => text.toLowerCase().includes(wanted));
  return found.includes(true) || !/[\\^$.|?*+([{]/.test(query) ? found : null;
}

/**
 * Whether each text matches. A worker runs this function's source, so it uses nothing outside it.
 * @param {string} query
 * @param {string[]} texts
 */
export function findPattern(query, texts) {
  try {
    const pattern = new RegExp(query, "is");
    return texts.map((text) => text !== "" && pattern.test(text));
  } catch {
    return texts.map(() => false); // It is malformed, as most are until they are typed to the end.
  }
}

/**
 * Runs findPattern() in a worker, because only a worker can be stopped in the middle of a match.
 * @param {string} query
 * @param {string[]} texts
 * @param {(found: boolean[] | null) => void} done given null if it was given up
 * @returns {() => void} cancels it
 */
export function startPattern(query, texts, done) {
  const source = `onmessage = ({ data }) => postMessage((${findPattern})(...data));`;
  const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(address);
  const cancel = () => {
    clearTimeout(timer);
    worker.onmessage = null;
    worker.terminate();
    URL.revokeObjectURL(address);
  };
  const finish = (/** @type {boolean[] | null} */ found) => {
    cancel();
    done(found);
  };
  const timer = setTimeout(() => finish(null), MOST_SEARCH_MS);
  worker.onmessage = ({ data }) => finish(data);
  worker.postMessage([query, texts]);
  return cancel;
}
