// Draws a directed acyclic graph of boxes, in layers.

import { h, svg } from "./dom.js";
import { sum } from "./format.js";

const GAP = 20;
const LAYER_GAP = 56;
/** The room of an edge that passes through a layer. */
const LANE = 4;
/** A graph shrinks this far to fit the page, and beyond that it scrolls. */
const SMALLEST_ZOOM = 0.7;
const MARGINS = 92;

/** Layer 0 holds the results, and each node lies one layer beyond its farthest reader. */
function assignLayers(nodes) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const layers = [];
  const edges = [];
  const put = (item) => (layers[item.layer] ??= []).push(item);
  for (const node of nodes) node.readers = [];
  // A stage's id is higher than those of its parents.
  for (const node of [...nodes].sort((a, b) => b.id - a.id)) {
    node.layer = Math.max(-1, ...node.readers.map((reader) => reader.layer)) + 1;
    put(node);
    node.anchors = node.readers.map((reader) => {
      const path = [reader];
      for (let layer = reader.layer + 1; layer < node.layer; layer++) {
        path.unshift({ layer, breadth: LANE, length: 0, anchors: [path[0]] });
        put(path[0]);
      }
      edges.push([node, ...path]);
      return path[0];
    });
    new Set(node.parents).forEach((parent) => byId.get(parent)?.readers.push(node));
  }
  return { layers, edges };
}

const breadthOf = (layer) => sum(layer, (item) => item.breadth + GAP) - GAP;

/** Puts each item as near to the middle of its readers as its neighbours and the graph's `breadth` allow. */
function spread(layer, breadth) {
  for (const item of layer) item.wish = sum(item.anchors, (anchor) => anchor.middle) / (item.anchors.length || 1);
  layer.sort((a, b) => a.wish - b.wish);
  let edge = -Infinity;
  for (const item of layer) {
    item.middle = Math.max(item.wish, edge + item.breadth / 2);
    edge = item.middle + item.breadth / 2 + GAP;
  }
  const drift = sum(layer, (item) => item.middle - item.wish) / layer.length;
  let [before, after] = [-breadth / 2, breadth / 2 - breadthOf(layer)];
  for (const item of layer) {
    item.middle = Math.min(Math.max(item.middle - drift - item.breadth / 2, before), after) + item.breadth / 2;
    before += item.breadth + GAP;
    after += item.breadth + GAP;
  }
}

/**
 * `boxes` have `id`, `parents`, `width`, `height`, `content` and perhaps the `label` of the edges that leave them.
 * Data flows to the right, or else `upward`.
 */
export function graph(boxes, { upward }) {
  if (!boxes.length) return h("p.empty", "No stages.");
  const turn = (along, across) => (upward ? [across, along] : [along, across]);
  const nodes = boxes.map((box) => {
    const [length, breadth] = turn(box.width, box.height);
    return { ...box, length, breadth };
  });
  const { layers, edges } = assignLayers(nodes);
  const breadth = Math.max(...layers.map(breadthOf));
  let length = -LAYER_GAP;
  for (const layer of layers) {
    spread(layer, breadth);
    const start = length + LAYER_GAP;
    length = start + Math.max(...layer.map((item) => item.length));
    for (const item of layer) Object.assign(item, { start, layerEnd: length });
  }
  const point = (along, across) => turn(upward ? along : length - along, across + breadth / 2);

  const drawEdge = ([source, ...path]) => {
    const reader = path.at(-1);
    const siblings = edges.filter((edge) => edge.at(-1) === reader).map((edge) => edge.at(-2));
    const place = siblings.sort((a, b) => a.middle - b.middle).indexOf(path.at(-2) ?? source);
    const port =
      reader.middle + (place - (siblings.length - 1) / 2) * Math.min(28, reader.breadth / (siblings.length + 1));
    let [line, from] = [`M${point(source.start, source.middle)}`, source];
    for (const item of path) {
      const [across, bend] = [item === reader ? port : item.middle, item.layerEnd + LAYER_GAP / 2];
      line += `C${point(bend, from.middle)} ${point(bend, across)} ${point(item.layerEnd + 7, across)}`;
      line += `L${point(item === reader ? item.start + item.length + 7 : item.start, across)}`;
      from = item;
    }
    const tip = reader.start + reader.length + 1;
    const head = `M${point(tip, port)}L${point(tip + 8, port - 4)}L${point(tip + 8, port + 4)}Z`;
    return [svg("path", { class: "edge", d: line }), svg("path", { class: "head", d: head })];
  };
  const drawLabel = (node) => {
    const [x, y] = point(node.start - 9, node.middle);
    return node.label && node.readers.length > 0 && svg("text", { x, y, "text-anchor": "middle" }, node.label);
  };
  const drawNode = (node) => {
    const [x, y] = point(upward ? node.start : node.start + node.length, node.middle - node.breadth / 2);
    const style = { left: `${x}px`, top: `${y}px`, width: `${node.width}px`, height: `${node.height}px` };
    return h("div.node", { style }, node.content);
  };
  const [width, height] = turn(length, breadth);
  const lines = svg("svg", { width, height }, edges.map(drawEdge), nodes.map(drawLabel));
  const zoom = Math.min(1, Math.max(SMALLEST_ZOOM, (document.querySelector("main").clientWidth - MARGINS) / width));
  const style = { width: `${width}px`, height: `${height}px`, zoom };
  return h("div.scroll.canvas", h("div.graph", { style }, lines, nodes.map(drawNode)));
}
