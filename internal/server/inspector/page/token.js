/** The token is kept in sessionStorage, because a cookie would also be sent to every other port of the host. */
const tokenKey = "codemode.token";

/**
 * Moves the token of a URL that ends in "#token=TOKEN" to sessionStorage, and returns whether there was one.
 * URLSearchParams is not used, because it would decode "+" as a space and end the token at "&".
 */
function storeTokenFromURL() {
  const encoded = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!encoded) return false;
  sessionStorage.setItem(tokenKey, encoded.replace(/(%[\da-f]{2})+/gi, decodeIfValid).trim());
  history.replaceState(null, "", location.pathname);
  return true;
}

/** @param {string} escapes percent-encoded bytes, which are returned unchanged if they are not UTF-8 */
function decodeIfValid(escapes) {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return escapes;
  }
}
