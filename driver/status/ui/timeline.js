// Tasks over time, in one band for each executor.

import { h } from "./dom.js";
import { clock, count, duration, words } from "./format.js";
import { here } from "./route.js";
import { card, isStraggler } from "./widgets.js";

const KINDS = ["PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY", "RUNNING", "FAILED", "KILLED"];
const MARKS = { retry: "Retry or speculative copy", straggler: "Over 3× the median" };

function parse(
  [executor, start, micros, status, locality, [stage, stageAttempt, index, attempt, speculative]],
  medians,
) {
  const median = medians[`${stage}.${stageAttempt}`];
  const marks = [(attempt > 0 || speculative) && "retry", isStraggler(micros, median) && "straggler"].filter(Boolean);
  const copy = speculative ? ", speculative" : attempt ? `, retry ${attempt}` : "";
  const ratio = marks.includes("straggler") ? ` (${count(Math.round(micros / median))}× the median)` : "";
  const tip = `Stage ${stage}, task ${index}${copy}\n${words(status)}: ${duration(micros)}${ratio}\n${words(locality)}`;
  return { executor, start, end: start + micros, kind: status === "SUCCESS" ? locality : status, marks, tip };
}

/** Gives each task the first lane that is free at its start, and returns how many lanes that takes. */
function assignLanes(tasks) {
  const ends = [];
  for (const task of tasks.sort((a, b) => a.start - b.start)) {
    const free = ends.findIndex((end) => end <= task.start);
    task.lane = free < 0 ? ends.length : free;
    ends[task.lane] = task.end;
  }
  return ends.length;
}

function ticks(span) {
  const scale = 10 ** Math.floor(Math.log10(span / 8));
  const round = span > 160e6 ? [30, 60, 120, 300, 600, 1800, 3600, 10800].map((seconds) => seconds * 1e6) : [];
  const step = [...round, ...[1, 2, 5, 10].map((digit) => digit * scale)].find((size) => size >= span / 8);
  return Array.from({ length: Math.ceil((span * 0.93) / step) }, (_, place) => place * step);
}

function legend(tasks) {
  const entry = (kind, label) => h("span", h(`i.swatch.${kind}`), label);
  return h(
    "div.legend",
    KINDS.filter((kind) => tasks.some((task) => task.kind === kind)).map((kind) => entry(kind, words(kind))),
    Object.entries(MARKS).map(([mark, label]) => tasks.some((task) => task.marks.includes(mark)) && entry(mark, label)),
  );
}

export function timeline({ executors, bars, medians, isSample }, parameters) {
  const tasks = bars.map((bar) => parse(bar, medians));
  const isZoomed = parameters.has("from") && parameters.has("to");
  const zoom = isZoomed
    ? h("a", { href: here({ from: null, to: null }) }, "Zoom out")
    : h("span.muted", "Drag to zoom");
  if (!tasks.length) return card("Task timeline", isZoomed && zoom, h("p.empty", "No tasks to show."));
  const from = isZoomed ? +parameters.get("from") : Math.min(...tasks.map((task) => task.start));
  const to = Math.max(from + 10, isZoomed ? +parameters.get("to") : Math.max(...tasks.map((task) => task.end)));
  const at = (time) => (100 * (Math.min(Math.max(time, from), to) - from)) / (to - from);

  const bands = executors.map((executor) => {
    const own = tasks.filter((task) => task.executor === executor.id);
    const lanes = assignLanes(own);
    const pitch = Math.max(4, Math.min(22, Math.floor(140 / lanes)));
    const drawTask = (task) => {
      const [left, width] = [`${at(task.start)}%`, `calc(${at(task.end) - at(task.start)}% - 1px)`];
      const style = { left, width, top: `${8 + task.lane * pitch}px`, height: `${Math.ceil(pitch * 0.75)}px` };
      return h(["i.task", task.kind, ...task.marks].join("."), { style, "data-tip": task.tip });
    };
    const [removed, reason] = executor.removed ?? [];
    const style = { height: `${Math.max(44, lanes * pitch + 11)}px` };
    const name = executor.id === "driver" ? "Driver" : `Executor ${executor.id}`;
    const gone =
      removed < to && h("span.gone", { style: { left: `${at(removed)}%` }, "data-tip": reason }, `Removed: ${reason}`);
    return [
      h("div", { style }, h("strong", name), h("small.muted", executor.host)),
      h("div.band", { style }, gone, own.map(drawTask)),
    ];
  });
  const axis = ticks(to - from).map((offset) =>
    h("span.tick", { style: { left: `${at(from + offset)}%` } }, offset ? `+${duration(offset)}` : clock(from)),
  );
  const sample = `A sample of ${count(tasks.length)} tasks: the slowest, failures and retries, and an even share of the rest.`;
  return card(
    "Task timeline",
    [legend(tasks), zoom],
    h(
      "div.timeline",
      h(
        "div.names",
        bands.map(([name]) => name),
      ),
      h(
        "div.plot",
        { "data-from": from, "data-to": to },
        h("div", axis),
        bands.map(([, band]) => band),
      ),
    ),
    isSample && h("footer", h("span.muted", sample)),
  );
}
