// The list of SQL queries, and one query with its plan.

import { h } from "../dom.js";
import { bytes, clock, count, duration, elapsed, percent, plural, rows } from "../format.js";
import { graph } from "../graph.js";
import { badge, card, errorBox, heading, link, pager, statusFilter, table, tone, twoLines } from "../widgets.js";
import { jobTable } from "./jobs.js";

const HEADER_HEIGHT = 38;
const ROW_HEIGHT = 38;

export function queriesPage({ app, queries }) {
  const columns = [
    ["Query", (query) => link(`sql/${query.id}`, query.id), "id"],
    ["Statement", (query) => twoLines(link(`sql/${query.id}`, h("code", query.text)), query.description), "wide"],
    ["Status", (query) => badge(query.status)],
    ["Submitted", (query) => clock(query.started), "number"],
    ["Duration", (query) => elapsed(query, app.now), "number"],
    ["Jobs", (query) => count(query.jobs), "number"],
    ["Stages", (query) => count(query.stages), "number"],
  ];
  const filter = statusFilter(["RUNNING", "SUCCEEDED", "FAILED"]);
  return [card("SQL queries", filter, table(queries.rows, columns, "No queries."), pager(queries))];
}

/** An operator is indented only where the tree branches, so a plain pipeline stays flush. */
function indents(operators) {
  const path = [];
  const nodes = operators.map(({ depth }) => {
    path.length = Math.min(depth, path.length);
    const node = { parent: path.at(-1), children: 0 };
    if (node.parent) node.parent.children++;
    path.push(node);
    return node;
  });
  for (const node of nodes) {
    node.isBranch = node.parent?.children > 1;
    node.indent = (node.parent?.indent ?? 0) + node.isBranch;
  }
  return nodes;
}

const withoutFolders = (text) => text.replace(/(?<=^| )\S*\/\S*\/(?=\S)/g, "…/");

function stageBox({ id, stage, operators }, slowest, now) {
  const tree = indents(operators);
  const row = (operator, place) => {
    const source = operator.reads.length > 0 && `from stage ${operator.reads.join(", ")}`;
    const note = [source, withoutFolders(operator.detail)].filter(Boolean).join(" · ");
    const tip = [operator.name, operator.detail, `${plural(operator.rows, "row")} in ${duration(operator.time)}`];
    const style = { marginLeft: `${Math.min(tree[place].indent, 6) * 14}px` };
    return h(
      "div.operator",
      { "data-tip": tip.filter(Boolean).join("\n") },
      h("i", { style: { width: percent(operator.time, slowest) } }),
      h("div", { style, class: tree[place].isBranch && "branch" }, h("strong", operator.name), h("small.muted", note)),
      h("div.figures", h("span", rows(operator.rows)), h("small.muted", duration(operator.time))),
    );
  };
  const summary = stage && `${plural(stage.tasks, "task")} · ${elapsed(stage, now) || "waiting"}`;
  const title = h("strong", stage ? link(`stages/${id}`, `Stage ${id}`) : `Stage ${id}`);
  const content = h(
    `div.plan.${tone(stage?.status)}`,
    h("header", title, h("small.muted", summary), stage && badge(stage.status)),
    operators.map(row),
  );
  const parents = operators.flatMap((operator) => operator.reads);
  const label = stage?.work.written[0] > 0 && bytes(stage.work.written[0]);
  return { id, parents, label, content, width: 312, height: HEADER_HEIGHT + ROW_HEIGHT * operators.length + 2 };
}

export function queryPage({ app, query, text, error, plan, graph: nodes, jobs }) {
  const slowest = nodes.flatMap((node) => node.operators).reduce((most, operator) => Math.max(most, operator.time), 0);
  const missing = query.stages - nodes.length;
  const note =
    missing > 0 ? `${plural(missing, "earlier stage")} not shown` : "Rows flow upward. Shading is time spent";
  return [
    heading(`Query ${query.id}`, query.status, query.description, [
      ["Submitted", clock(query.started)],
      ["Duration", elapsed(query, app.now)],
      ["Stages", count(query.stages)],
    ]),
    errorBox(error),
    h("section.card", h("pre.statement", text)),
    card(
      "Plan",
      h("span.muted", note),
      graph(
        nodes.map((node) => stageBox(node, slowest, app.now)),
        { upward: true },
      ),
    ),
    h("section.card", h("details.fold", h("summary", "Plan as text"), h("pre", plan))),
    card("Jobs", null, jobTable(jobs, app.now)),
  ];
}
