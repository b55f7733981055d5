// The application's settings. The driver has hidden the secret ones.

import { h } from "../dom.js";
import { card, none, table } from "../widgets.js";

export function settingsPage({ set, defaults }, parameters) {
  const wanted = parameters.get("find") ?? "";
  const matching = (rows) =>
    rows.filter(([key, value]) => `${key} ${value}`.toLowerCase().includes(wanted.toLowerCase()));
  const prose = (doc) => doc?.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
  const columns = [
    ["Setting", ([key]) => h("code", key), "third wrap"],
    ["Value", ([, value]) => (value ? h("code.value", value) : none()), "quarter wrap"],
    ["Meaning", ([, , doc]) => h("span.muted", prose(doc)), "wrap"],
  ];
  const search = h("input", {
    type: "search",
    name: "find",
    value: wanted,
    placeholder: "Find a setting",
    "aria-label": "Find a setting",
  });
  return [
    card("Set for this application", search, table(matching(set), columns, "None.")),
    card("Defaults", null, table(matching(defaults), columns, "None.")),
  ];
}
