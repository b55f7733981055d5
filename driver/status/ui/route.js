// Everything that a user chooses is kept after the "#", so each view has a link and the UI works under any prefix.

export function route() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  return { path: path || "jobs", parameters: new URLSearchParams(search) };
}

/** A link to this page with some parameters changed. Null removes one. */
export function here(changes) {
  const { path, parameters } = route();
  for (const [name, value] of Object.entries(changes)) {
    if (value == null) parameters.delete(name);
    else parameters.set(name, value);
  }
  return `#/${path}${parameters.size ? "?" : ""}${parameters}`;
}
