/** Opens the data that the program put in the page. */

/**
 * @param {string} base64 deflated JSON
 * @returns {Promise<any>}
 */
export function decodePayload(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(inflated).json();
}
