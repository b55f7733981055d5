// Tooltips for anything with `data-tip`, and zooming by dragging across anything with `data-from` and `data-to`.

import { here } from "./route.js";

const tip = document.getElementById("tip");
const selection = document.getElementById("selection");
let drag = null;

function showTip({ target, clientX, clientY }) {
  const text = target.closest?.("[data-tip]")?.dataset.tip;
  tip.hidden = !text || drag != null;
  if (tip.hidden) return;
  tip.textContent = text;
  tip.style.left = `${Math.max(8, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${clientY + tip.offsetHeight + 30 > innerHeight ? clientY - tip.offsetHeight - 10 : clientY + 18}px`;
}

function selected({ clientX }) {
  const end = Math.min(Math.max(clientX, drag.box.left), drag.box.right);
  return [Math.min(drag.start, end), Math.max(drag.start, end)];
}

function showSelection(event) {
  const [left, right] = selected(event);
  const { top, height } = drag.box;
  Object.assign(selection.style, {
    left: `${left}px`,
    width: `${right - left}px`,
    top: `${top}px`,
    height: `${height}px`,
  });
  selection.hidden = false;
}

function startDrag({ target, clientX, button }) {
  const plot = button === 0 && target.closest?.("[data-from]");
  if (plot)
    drag = { box: plot.getBoundingClientRect(), start: clientX, from: +plot.dataset.from, to: +plot.dataset.to };
}

function endDrag(event) {
  if (!drag) return;
  const [left, right] = selected(event);
  const timeAt = (x) => drag.from + ((x - drag.box.left) / drag.box.width) * (drag.to - drag.from);
  if (event.type === "pointerup" && right - left > 5) {
    location.assign(here({ from: Math.floor(timeAt(left)), to: Math.ceil(timeAt(right)) }));
  }
  drag = null;
  selection.hidden = true;
}

export function watchPointer() {
  addEventListener("pointerdown", startDrag);
  addEventListener("pointerup", endDrag);
  addEventListener("pointercancel", endDrag);
  addEventListener("pointermove", (event) => {
    showTip(event);
    if (drag) showSelection(event);
  });
  addEventListener("hashchange", () => (tip.hidden = true));
}
