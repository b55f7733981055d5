// Fetches the data of the page in the address, draws it, and does so again every second.

import { h, update } from "./dom.js";
import { count, duration } from "./format.js";
import { executorsPage } from "./pages/executors.js";
import { jobPage, jobsPage } from "./pages/jobs.js";
import { poolsPage } from "./pages/pools.js";
import { settingsPage } from "./pages/settings.js";
import { queriesPage, queryPage } from "./pages/sql.js";
import { stagePage, stagesPage } from "./pages/stages.js";
import { watchPointer } from "./pointer.js";
import { here, route } from "./route.js";

const SECTIONS = new Map([
  ["jobs", { title: "Jobs", list: jobsPage, one: jobPage }],
  ["stages", { title: "Stages", list: stagesPage, one: stagePage }],
  ["sql", { title: "SQL", list: queriesPage, one: queryPage }],
  ["executors", { title: "Executors", list: executorsPage }],
  ["pools", { title: "Pools", list: poolsPage }],
  ["settings", { title: "Settings", list: settingsPage }],
]);

const main = document.getElementById("page");
let app = null;
let timer = null;
let turn = 0;

function drawHeader(current, isLive) {
  const tab = ([name, { title }]) => h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, title);
  update(document.getElementById("top"), [
    h("a.brand", { href: "#/jobs" }, h("img", { src: "ui/icon.svg", alt: "" }), "Ferro"),
    h("nav", [...SECTIONS].map(tab)),
    h("div.app", app && [h("strong", app.name), h("span.muted", app.id)]),
    isLive
      ? h("span.pulse.live", `Live${app ? ` · ${duration(app.now - app.started)}` : ""}`)
      : h("span.pulse", "Driver unreachable"),
  ]);
}

const notice = (title, text) => h("section.card.empty", h("h2", title), h("p", text));

async function load({ path, parameters }) {
  const [name, id] = path.split("/");
  const view = SECTIONS.get(name)?.[id ? "one" : "list"];
  if (!view || !/^[a-z]+(\/\d+){0,2}$/.test(path)) return () => [notice("There is no such page", "Pick one above.")];
  const response = await fetch(`ui/data/${path}?${parameters}`, { signal: AbortSignal.timeout(30000) });
  if (response.status === 400 || response.status === 404) {
    const cause = await response.text();
    const hint = response.status === 404 ? ". It has not begun, or is older than what spark.ui.retained* keeps." : "";
    return () => [notice("Nothing to show", cause + hint)];
  }
  const data = await response.json();
  app = data.app;
  const dropped = `${count(app.droppedEvents)} events were dropped, so some counts here are too low.`;
  return () => [h("p.warning", { hidden: !app.droppedEvents }, dropped), view(data, parameters)];
}

async function refresh() {
  clearTimeout(timer);
  const [mine, began, target] = [++turn, performance.now(), route()];
  const draw = await load(target).catch(() => null);
  if (mine !== turn) return;
  // A slow driver or link is asked less often, and a hidden tab not at all.
  const pause = Math.min(Math.max(1000, 5 * (performance.now() - began)), 10000);
  timer = setTimeout(() => document.hidden || refresh(), pause);
  const [name, id] = target.path.split("/");
  drawHeader(name, draw != null);
  if (!draw) return;
  if (main.dataset.path !== target.path) {
    main.replaceChildren();
    scrollTo(0, 0);
  }
  update(main, draw());
  main.dataset.path = target.path;
  document.title = [`${SECTIONS.get(name)?.title ?? ""} ${id ?? ""}`.trim(), app?.name, "Ferro"]
    .filter(Boolean)
    .join(" · ");
}

addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
document.addEventListener("input", ({ target }) => location.replace(here({ [target.name]: target.value || null })));
watchPointer();
refresh();
