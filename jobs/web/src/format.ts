// The envelope of every JSON document.

/** Gives the fields of a document in version 1 of a format. `what` names it in an error. */
export function checkFormat(what: string, format: string, value: unknown): Record<string, unknown> {
  const fields = (value ?? {}) as Record<string, unknown>;
  if (fields.format !== format) {
    throw new Error(`${what} is not of the format ${format}`);
  }
  if (fields.version !== 1) {
    throw new Error(`${what} has the newer version ${String(fields.version)}; upgrade hushmill`);
  }
  return fields;
}
