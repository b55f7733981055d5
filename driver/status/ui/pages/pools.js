// How the scheduler's pools share the slots.

import { h } from "../dom.js";
import { count } from "../format.js";
import { card, meter, table } from "../widgets.js";
import { stageTable } from "./stages.js";

const MODES = {
  FAIR: "FAIR: each pool gets its minimum share, and the rest goes by weight",
  FIFO: "FIFO: earlier jobs go first. Set spark.scheduler.mode=FAIR to share slots between pools",
};

export function poolsPage({ app, mode, pools, stages }) {
  const number = (title, key) => [title, (pool) => count(pool[key]), "number"];
  const share = (pool) =>
    h(
      "div.progress",
      meter(app.slots, ["busy", pool.running]),
      h("small", `${count(pool.running)} of ${count(app.slots)}`),
    );
  const columns = [
    ["Pool", (pool) => h("strong", pool.name)],
    ["Mode", (pool) => pool.mode],
    number("Weight", "weight"),
    number("Minimum share", "minShare"),
    number("Active stages", "stages"),
    number("Waiting tasks", "waiting"),
    ["Slots in use", share, "wide"],
  ];
  return [
    card("Pools", h("span.muted", MODES[mode]), table(pools, columns)),
    card("Active stages", null, stageTable(stages, app.now, "No stage is running.")),
  ];
}
