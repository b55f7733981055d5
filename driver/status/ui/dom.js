// Builds and updates elements. Text only ever becomes text nodes, so nothing that a user named can run.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    // The content security policy allows styles only through the object model.
    if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null && child !== "") element.append(child);
  }
  return element;
}

/** `h("a.big.red", {href}, ...children)`; the attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : null;
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ").trim();
  return fill(element, attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Gives `parent` these children, keeping the nodes that stay, and so the selection, focus and scroll positions. */
export function update(parent, children) {
  const fresh = children.flat(Infinity).filter(Boolean);
  const present = [...parent.childNodes];
  present.slice(fresh.length).forEach((node) => node.remove());
  fresh.forEach((node, place) => (present[place] ? morph(present[place], node) : parent.append(node)));
}

function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) return old.data === fresh.data || (old.data = fresh.data);
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else old.setAttribute(name, value);
  }
  update(old, [...fresh.childNodes]);
}
