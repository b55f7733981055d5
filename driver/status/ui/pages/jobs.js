// The list of jobs, and one job with its graph.

import { h } from "../dom.js";
import { clock, count, elapsed, plural, words } from "../format.js";
import { graph } from "../graph.js";
import { timeline } from "../timeline.js";
import {
  badge,
  card,
  errorBox,
  heading,
  link,
  pager,
  progress,
  setbacks,
  statusFilter,
  table,
  tiles,
  tone,
  twoLines,
  workColumns,
  workTiles,
} from "../widgets.js";
import { stageTable } from "./stages.js";

export function jobTable(jobs, now) {
  const stages = (job) =>
    twoLines(
      `${job.doneStages} / ${job.stages - job.skippedStages}`,
      job.skippedStages > 0 && `${job.skippedStages} skipped`,
    );
  const columns = [
    ["Job", (job) => link(`jobs/${job.id}`, job.id), "id"],
    [
      "Description",
      (job) => twoLines(link(`jobs/${job.id}`, job.description ?? job.name), job.description && job.name),
      "wide",
    ],
    ["Status", (job) => badge(job.status)],
    ["Submitted", (job) => clock(job.started), "number"],
    ["Duration", (job) => elapsed(job, now), "number"],
    ["Stages", stages, "number"],
    ["Tasks", progress],
    ...workColumns(jobs.rows),
  ];
  return [table(jobs.rows, columns, "No jobs."), pager(jobs)];
}

export function jobsPage({ app, jobs }) {
  const ended = [`${count(app.jobs.succeeded)} succeeded`, setbacks(app.jobs)];
  return [
    tiles(
      ["Running jobs", count(app.jobs.running), ended],
      ["Busy slots", `${count(app.runningTasks)} / ${count(app.slots)}`, `on ${plural(app.executors, "executor")}`],
      ["Finished tasks", count(app.work.succeeded), setbacks(app.work)],
      ...workTiles(app.work),
    ),
    card("Jobs", statusFilter(["RUNNING", "SUCCEEDED", "FAILED"]), jobTable(jobs, app.now)),
  ];
}

function stageBox(stage, now) {
  const flow = [...stage.operators].reverse().join(" › ");
  const isSkipped = stage.status === "SKIPPED";
  const content = h(
    `a.stage.${tone(stage.status)}`,
    { href: `#/stages/${stage.ranAs ?? `${stage.id}/${stage.attempt}`}`, "data-tip": `${stage.name}\n${flow}` },
    h(
      "header",
      h("strong", `Stage ${stage.id}`),
      h("small.muted", isSkipped ? "" : elapsed(stage, now)),
      badge(stage.status),
    ),
    h("div.flow", h("span", stage.name), h("small.muted", flow)),
    isSkipped
      ? h(
          "small.muted",
          stage.ranAs == null ? `${plural(stage.tasks, "task")} not run` : `Reuses the output of stage ${stage.ranAs}`,
        )
      : progress(stage),
  );
  return { id: stage.id, parents: stage.parents, width: 250, height: 122, content };
}

export function jobPage({ app, job, error, graph: nodes, stages, timeline: tasks }, parameters) {
  const missing = job.stages - nodes.length;
  return [
    heading(`Job ${job.id}`, job.status, job.description ?? job.name, [
      ["Action", job.description && job.name],
      ["Submitted", clock(job.started)],
      ["Pool", link("pools", job.pool)],
      ["Group", job.group],
      ["Tags", job.tags.join(", ")],
      ["SQL", job.query != null && link(`sql/${job.query}`, `Query ${job.query}`)],
    ]),
    errorBox(error),
    tiles(
      ["Duration", elapsed(job, app.now), words(job.status)],
      ["Tasks", count(Math.min(job.done, job.tasks)), [`of ${count(job.tasks)}`, setbacks(job.work)]],
      ...workTiles(job.work),
    ),
    card(
      "Stage graph",
      missing > 0 && h("span.muted", `${plural(missing, "earlier stage")} not shown`),
      graph(
        nodes.map((stage) => stageBox(stage, app.now)),
        { upward: false },
      ),
    ),
    timeline(tasks, parameters),
    card("Stages", null, stageTable(stages, app.now)),
  ];
}
