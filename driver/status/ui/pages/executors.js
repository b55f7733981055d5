// Executors, by rack and node.

import { h } from "../dom.js";
import { bytes, clock, count, plural, sum } from "../format.js";
import { badge, card, meter, none, outcomeColumns, table, tiles, twoLines, workColumns } from "../widgets.js";

function groups(items, keyOf) {
  const found = new Map();
  for (const item of items) found.set(keyOf(item), [...(found.get(keyOf(item)) ?? []), item]);
  return [...found].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
}

function executorBox(executor) {
  const { running, slots, memory, execution, storage } = executor;
  const lights = Array.from({ length: Math.min(slots, 64) }, (_, slot) => h(slot < running ? "i.busy" : "i"));
  const tip = `${running} of ${plural(slots, "slot")} busy\nOperators: ${bytes(execution)}\nShuffle and cache: ${bytes(storage)}`;
  return h(
    "div.executor",
    { "data-tip": tip },
    h(
      "header",
      h("strong", executor.id === "driver" ? "Driver" : `Executor ${executor.id}`),
      executor.status !== "ALIVE" && badge(executor.status),
    ),
    h("div.slots", lights),
    meter(memory, ["heat", execution], ["good", storage]),
    h("small.muted", `${bytes(execution + storage)} of ${bytes(memory)}`),
  );
}

function topology(executors, excludedNodes) {
  if (!executors.length) return h("p.empty", "No executor is running.");
  const node = ([name, own]) =>
    h(
      "div.host",
      h("header", h("strong", name), excludedNodes.includes(name) && badge("EXCLUDED")),
      h("div.row", own.map(executorBox)),
    );
  const place = ({ rack, zone }) => [zone && `Zone ${zone}`, rack && `Rack ${rack}`].filter(Boolean).join(" · ");
  const rack = ([name, own]) =>
    h("div.rack", h("h3", name || "No rack"), h("div.row", groups(own, (it) => it.node).map(node)));
  return h("div.row.topology", groups(executors, place).map(rack));
}

export function executorsPage({ app, executors, excludedNodes }) {
  const [living, removed] = [executors.filter((it) => !it.removed), executors.filter((it) => it.removed)];
  const total = (key) => sum(living, (executor) => executor[key]);
  const size = (key) => (executor) => (executor[key] ? bytes(executor[key]) : none());
  const common = [
    ["Executor", (executor) => executor.id, "id"],
    ["Node", (executor) => twoLines(executor.node, executor.address)],
    executors.some((executor) => executor.rack) && ["Rack", (executor) => twoLines(executor.rack, executor.zone)],
    ["Added", (executor) => clock(executor.started), "number"],
    ...outcomeColumns(executors),
  ];
  const present = [
    ...workColumns(living),
    ["Disk", size("disk"), "number"],
    ["Process memory", size("resident"), "number"],
    ["Status", (executor) => badge(executor.status)],
  ];
  const past = [
    ["Removed", (it) => clock(it.removed[0]), "number"],
    ["Reason", (it) => it.removed[1], "wide wrap"],
  ];
  const key = (kind, label) => h("span", h(`i.swatch.${kind}`), label);
  const legend = h(
    "div.legend",
    key("busy", "Busy slot"),
    key("heat", "Operators' memory"),
    key("good", "Shuffle and cache"),
  );
  return [
    tiles(
      ["Executors", count(living.length), `on ${plural(new Set(living.map((it) => it.node)).size, "node")}`],
      ["Busy slots", `${count(app.runningTasks)} / ${count(app.slots)}`, plural(app.activeStages, "active stage")],
      ["Memory in use", bytes(total("execution") + total("storage")), `of ${bytes(total("memory"))}`],
      ["Disk in use", bytes(total("disk")), "shuffle and cache"],
      ["Excluded nodes", count(excludedNodes.length), excludedNodes.join(", ")],
    ),
    card("Placement", legend, topology(living, excludedNodes)),
    card("Executors", null, table(living, [...common, ...present], "No executor is running.")),
    removed.length > 0 && card("Removed executors", null, table(removed.reverse(), [...common, ...past])),
  ];
}
