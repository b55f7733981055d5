// The list of stages, and one attempt with its tasks.

import { h } from "../dom.js";
import { bytes, clock, count, duration, elapsed, percent, plural, sum, words } from "../format.js";
import { here } from "../route.js";
import { timeline } from "../timeline.js";
import {
  badge,
  card,
  errorBox,
  heading,
  isStraggler,
  link,
  meter,
  none,
  outcomeColumns,
  pager,
  progress,
  setbacks,
  skew,
  statusFilter,
  table,
  tiles,
  twoLines,
  workColumns,
  workTiles,
} from "../widgets.js";

const nanos = (value) => duration(value / 1000);
const MEASURES = {
  duration: ["Duration", nanos],
  cpu: ["CPU time", nanos],
  delay: ["Scheduler delay", nanos],
  fetchWait: ["Fetch wait", nanos],
  input: ["Input", bytes],
  inputRows: ["Input rows", count],
  read: ["Shuffle read", bytes],
  readRows: ["Rows read", count],
  written: ["Shuffle write", bytes],
  output: ["Output", bytes],
  memory: ["Peak memory", bytes],
  spilled: ["Spilled", bytes],
};

export function stageTable(stages, now, emptyText = "No stages.") {
  const to = (stage, text) => link(`stages/${stage.id}/${stage.attempt}`, text);
  const columns = [
    ["Stage", (stage) => twoLines(to(stage, stage.id), stage.attempt > 0 && `retry ${stage.attempt}`), "id"],
    ["Description", (stage) => twoLines(to(stage, stage.name), stage.description), "wide"],
    stages.rows.some((stage) => stage.pool !== "default") && ["Pool", (stage) => stage.pool],
    ["Status", (stage) => badge(stage.status)],
    ["Submitted", (stage) => clock(stage.started) || none(), "number"],
    ["Duration", (stage) => elapsed(stage, now) || none(), "number"],
    ["Tasks", progress],
    ["Skew", skew, "number"],
    ...workColumns(stages.rows),
  ];
  return [table(stages.rows, columns, emptyText), pager(stages)];
}

export function stagesPage({ app, stages }) {
  const filter = statusFilter(["ACTIVE", "PENDING", "COMPLETE", "FAILED", "SKIPPED"]);
  return [card("Stages", filter, stageTable(stages, app.now))];
}

function spreadCard(keys, quantiles, succeeded, isExact) {
  const titles = ["Min", "25%", "Median", "75%", "95%", "Max"];
  const column = (title, place) => [title, (key) => MEASURES[key][1](quantiles[key][place]), "number"];
  const note = `Of ${plural(succeeded, "successful task")}${isExact ? "" : ", to within 1%"}`;
  const columns = [["Per task", (key) => MEASURES[key][0]], ...titles.map(column)];
  return card("Spread", h("span.muted", note), table(keys, columns, "No task has succeeded yet."));
}

function operatorCard(operators) {
  const time = sum(operators, (operator) => operator.time);
  const name = (operator) =>
    h(
      "div.clip",
      { style: { paddingLeft: `${Math.min(operator.depth, 8) * 12}px` }, "data-tip": operator.detail },
      h("strong", operator.name),
      " ",
      h("span.muted", operator.detail),
    );
  const columns = [
    ["Operator", name, "wide"],
    time > 0 && ["Rows out", (operator) => count(operator.rows), "number"],
    time > 0 && ["Time", (operator) => duration(operator.time), "number"],
    time > 0 && ["", (operator) => meter(time, ["heat", operator.time]), "bar"],
  ];
  return card("Operators", null, table(operators, columns, "None are known."));
}

function executorCard(executors, localities) {
  const [time, tasks] = [sum(executors, ({ work }) => work.time), sum(Object.values(localities), Number)];
  const shares = Object.entries(localities).filter(([, number]) => number > 0);
  const share = ([name, number]) =>
    h(
      "span",
      { "data-tip": plural(number, "task") },
      h(`i.swatch.${name}`),
      `${words(name)} ${Math.round(parseFloat(percent(number, tasks)))}%`,
    );
  const columns = [
    ["Executor", (executor) => [executor.id, " ", executor.excluded && badge("EXCLUDED")], "id"],
    ["Node", (executor) => executor.host],
    ...outcomeColumns(executors),
    ["Share of task time", ({ work }) => meter(time, ["busy", work.time]), "third"],
    ...workColumns(executors),
  ];
  return card("By executor", h("div.legend", shares.map(share)), table(executors, columns, "No task has ended yet."));
}

function taskCard({ tasks, hasEveryTask, stage: { median } }, keys, order) {
  const sortable = (key, title) =>
    h("a", { href: here({ sort: key, offset: null }) }, title, key === order && (key === "index" ? " ↑" : " ↓"));
  const cell =
    (key) =>
    ({ measures }) => {
      const isSlow = key === "duration" && isStraggler(measures.duration / 1000, median);
      return measures[key] ? h(isSlow ? "span.wary.text" : "span", MEASURES[key][1](measures[key])) : none();
    };
  const error = (task) =>
    task.error && h("details", h("summary.clip", task.error.trim().split("\n").at(-1)), h("pre", task.error));
  const columns = [
    [sortable("index", "Task"), (task) => h("span", { "data-tip": `Task id ${task.id}` }, task.index), "id"],
    ["Attempt", (task) => `${task.attempt}${task.speculative ? " (speculative)" : ""}`],
    ["Status", (task) => badge(task.status)],
    ["Executor", (task) => h("span", { "data-tip": task.host }, task.executor)],
    ["Locality", (task) => words(task.locality)],
    ["Launched", (task) => clock(task.started), "number"],
    ...keys.map((key) => [sortable(key, MEASURES[key][0]), cell(key), "number"]),
    tasks.rows.some((task) => task.error) && ["Error", error, "wide"],
  ];
  return card(
    "Tasks",
    [
      !hasEveryTask && h("span.muted", "Only some are kept: see spark.ui.retainedTasks"),
      statusFilter(["RUNNING", "SUCCESS", "FAILED", "KILLED"]),
    ],
    table(tasks.rows, columns, "No tasks."),
    pager(tasks),
  );
}

export function stagePage(data, parameters) {
  const { app, stage, quantiles, attempts } = data;
  const measured = Object.keys(MEASURES).filter((key) => quantiles[key].at(-1) > 0);
  const listed = ["duration", ...measured.filter((key) => !["duration", "delay", "fetchWait"].includes(key))];
  const links = (items, path, label) => items.map((item, place) => [place > 0 && ", ", link(path(item), label(item))]);
  return [
    heading(`Stage ${stage.id}${stage.attempt ? `, retry ${stage.attempt}` : ""}`, stage.status, stage.name, [
      ["Description", stage.description],
      ["Submitted", clock(stage.started)],
      ["Pool", link("pools", stage.pool)],
      ["Mode", stage.barrier && "Barrier"],
      [
        "Part of",
        links(
          data.jobs,
          (job) => `jobs/${job}`,
          (job) => `Job ${job}`,
        ),
      ],
      ["SQL", data.query != null && link(`sql/${data.query}`, `Query ${data.query}`)],
      [
        "Attempts",
        attempts.length > 1 &&
          links(
            attempts,
            (n) => `stages/${stage.id}/${n}`,
            (n) => (n ? `retry ${n}` : "first"),
          ),
      ],
    ]),
    errorBox(data.error),
    tiles(
      ["Duration", elapsed(stage, app.now) || "–", words(stage.status)],
      ["Tasks", count(stage.done), [`of ${count(stage.tasks)}`, setbacks(stage.work)]],
      ["Skew", skew(stage), "slowest task over median"],
      ...workTiles(stage.work),
    ),
    timeline(data.timeline, parameters),
    h(
      "div.pair",
      spreadCard(measured, quantiles, stage.work.succeeded, data.hasEveryTask),
      operatorCard(data.operators),
    ),
    executorCard(data.executors, data.localities),
    taskCard(data, listed, parameters.get("sort") ?? "duration"),
  ];
}
