/**
 * The text of whatever was thrown.
 * @param {unknown} error
 */
export const messageOf = (error) => String(/** @type {Error | undefined} */ (error)?.message ?? error);
