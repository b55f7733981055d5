// The pieces that pages are made of.

import { h } from "./dom.js";
import { bytes, count, duration, percent, plural, rows, words } from "./format.js";
import { here, route } from "./route.js";

const TONES = {
  busy: ["RUNNING", "ACTIVE"],
  good: ["SUCCEEDED", "COMPLETE", "SUCCESS", "ALIVE"],
  bad: ["FAILED"],
  wary: ["EXCLUDED", "LEAVING"],
};

export const tone = (status) => Object.keys(TONES).find((name) => TONES[name].includes(status)) ?? "idle";
export const badge = (status) => h(`span.badge.${tone(status)}`, words(status));
export const link = (path, ...children) => h("a", { href: `#/${path}` }, children);
export const none = () => h("span.faint", "–");
export const errorBox = (error) => h("pre.error", { hidden: !error }, error);

export function card(title, tools, ...children) {
  return h("section.card", h("header", h("h2", title), h("div.tools", tools)), children);
}

/** `facts` are pairs of a label and a value; those without a value are left out. */
export function heading(title, status, subtitle, facts) {
  const known = facts.filter(([, value]) => value && value.length !== 0);
  return h(
    "div.heading",
    h("div.title", h("h1", title), status && badge(status), h("span.subtitle", subtitle)),
    h(
      "dl",
      known.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
    ),
  );
}

export function tiles(...items) {
  const tile = ([label, value, note]) => h("div.tile", h("span.muted", label), h("strong", value), h("small", note));
  return h("div.tiles", items.filter(Boolean).map(tile));
}

/** The tiles of any sum of tasks. */
export function workTiles(work) {
  const volume = (label, [size, records]) =>
    size > 0 ? [label, bytes(size), records > 0 && plural(records, "row")] : records > 0 && [label, rows(records)];
  return [
    ["Task time", duration(work.time), work.cpu > 0 && `${duration(work.cpu)} on CPU`],
    volume("Input", work.input),
    volume("Shuffle read", work.read),
    volume("Shuffle write", work.written),
    volume("Output", work.output),
    work.spilled > 0 && ["Spilled", bytes(work.spilled), "to disk"],
  ];
}

/** The columns of any table whose rows have `work`. Those that would be empty are left out. */
export function workColumns(items) {
  const volume = ([size, records]) =>
    size || records ? h("span", { "data-tip": plural(records, "row") }, size ? bytes(size) : rows(records)) : none();
  const volumes = Object.entries({ input: "Input", read: "Shuffle read", written: "Shuffle write", output: "Output" });
  const used = volumes.filter(([key]) => items.some((row) => row.work[key].some(Boolean)));
  return [
    ...used.map(([key, title]) => [title, (row) => volume(row.work[key]), "number"]),
    items.some((row) => row.work.spilled) && [
      "Spilled",
      (row) => (row.work.spilled ? bytes(row.work.spilled) : none()),
      "number",
    ],
  ];
}

export function outcomeColumns(items) {
  const column = (title, key, selector) =>
    items.some(({ work }) => work[key]) && [
      title,
      ({ work }) => (work[key] ? h(selector, count(work[key])) : none()),
      "number",
    ];
  return [
    ["Tasks", ({ work }) => count(work.succeeded), "number"],
    column("Failed", "failed", "span.bad.text"),
    column("Killed", "killed", "span.muted"),
    ["Task time", ({ work }) => duration(work.time), "number"],
  ];
}

/** `parts` are pairs of a class and an amount. */
export function meter(all, ...parts) {
  return h(
    "div.meter",
    parts.map(([kind, amount]) => h(`i.${kind}`, { style: { width: percent(amount, all) } })),
  );
}

export function setbacks({ failed, killed }) {
  return [
    failed > 0 && h("span.bad.text", ` ${count(failed)} failed`),
    killed > 0 && h("span.muted", ` ${count(killed)} killed`),
  ];
}

/** Of a job or a stage. */
export function progress({ tasks, done, running, work, status }) {
  const label = [
    h("span", `${count(Math.min(done, tasks))} / ${count(tasks)}`),
    running > 0 && h("span.busy.text", ` ${count(running)} running`),
  ];
  const bar = meter(tasks, [status === "FAILED" ? "bad" : "good", done], ["busy", running]);
  return h("div.progress", bar, h("small", label, setbacks(work)));
}

export function twoLines(first, second) {
  return h("div.lines", h("div", first), second && h("small.muted", second));
}

/** Each column is a title, a function from a row to its cell, and perhaps a class. */
export function table(items, columns, emptyText) {
  if (!items.length) return h("p.empty", emptyText);
  const shown = columns.filter(Boolean);
  const head = h(
    "tr",
    shown.map(([title, , kind]) => h("th", { class: kind, scope: "col" }, title)),
  );
  const body = items.map((row) =>
    h(
      "tr",
      shown.map(([, cell, kind]) => h("td", { class: kind }, cell(row))),
    ),
  );
  return h("div.scroll", h("table", h("thead", head), h("tbody", body)));
}

export function pager({ total, offset, length }) {
  if (total <= length) return null;
  const step = (label, to, isPossible) =>
    isPossible ? h("a", { href: here({ offset: to }) }, label) : h("span.faint", label);
  return h(
    "footer",
    h("span.muted", `${count(offset + 1)}–${count(Math.min(total, offset + length))} of ${count(total)}`),
    step("Previous", Math.max(0, offset - length), offset > 0),
    step("Next", offset + length, offset + length < total),
  );
}

export function statusFilter(statuses) {
  const current = route().parameters.get("status");
  const choice = (status) =>
    h(
      "a",
      { href: here({ status, offset: null }), "aria-current": status === current && "true" },
      words(status ?? "ALL"),
    );
  return h("div.choices", [null, ...statuses].map(choice));
}

/** Whether a task took so much longer than its stage's median that it is worth a look. */
export const isStraggler = (micros, median) => median > 0 && micros > 3 * median && micros - median > 50000;

export function skew({ median, slowest }) {
  if (!median) return none();
  const ratio = slowest / median;
  const tip = `The slowest task took ${duration(slowest)}, the median one ${duration(median)}`;
  const text = `${ratio < 10 ? ratio.toFixed(1) : count(Math.round(ratio))}×`;
  return h(isStraggler(slowest, median) ? "span.wary.text" : "span.muted", { "data-tip": tip }, text);
}
