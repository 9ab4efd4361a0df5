// Views describe what should be on the page, and this changes only what differs. So an update
// leaves focus, typing and scrolling alone. Strings become text nodes: nothing here parses markup.

const SVG = "http://www.w3.org/2000/svg";
const OURS = new Set(["key", "vars", "value", "initial"]);
const areas = new Map();
const drawn = new WeakMap(); // each node's description
let nextDraw = null;

/**
 * Describe an element. Besides attributes, `props` may have handlers such as `onclick`, a `key`
 * among its siblings, `vars` for CSS, and a `value`, which is the hub's unless the element is
 * `held`. A field that belongs to the person has an `initial` value instead.
 */
export function h(tag, props = {}, ...children) {
  return { tag, props, children };
}

/** Returns the function that ends it. */
export function keepDrawing(element, draw) {
  areas.set(element, draw);
  return () => areas.delete(element);
}

/** Draw once for all the changes of this moment. */
export function redraw() {
  nextDraw ??= Promise.resolve().then(() => {
    nextDraw = null;
    for (const [element, draw] of areas) render(element, draw());
  });
  return nextDraw;
}

export function render(parent, children) {
  if (!parent.firstChild) return fill(parent, children);
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.id ?? node, node]));
  const wanted = flattened(children, "").map((child) => {
    const node = old.get(child.id) ?? created(parent, child);
    old.delete(child.id);
    update(node, child);
    return node;
  });
  for (const node of old.values()) {
    if (node.contains(document.activeElement)) keepFocusNear(parent);
    node.remove();
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    // Moving a node would blur it, so the others move around the one that has the focus.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** With nothing to compare, as on the first load, there is far less to do. */
function fill(parent, children) {
  for (const child of flattened(children, "")) {
    const node = created(parent, child);
    update(node, child);
    parent.appendChild(node);
  }
}

/** A child is known by its key, or else by its place, which an absent sibling does not shift. */
function flattened(child, path, found = []) {
  if (Array.isArray(child)) {
    child.forEach((one, at) => flattened(one, `${path}/${one?.props?.key ?? at}`, found));
  } else if (child?.tag) {
    const { tag, props, children } = child;
    found.push({ tag, props, children, id: `${path}:${tag}:${props.key}` });
  } else if (child !== null && child !== undefined && child !== false && child !== "") {
    found.push({ id: path, text: String(child) });
  }
  return found;
}

function created(parent, { tag, props }) {
  if (!tag) return document.createTextNode("");
  const isDrawing = tag === "svg" || parent.namespaceURI === SVG;
  return isDrawing ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function update(node, child) {
  const before = drawn.get(node);
  drawn.set(node, child);
  if (!child.tag) {
    if (node.data !== child.text) node.data = child.text;
    return;
  }
  const { props } = child;
  const { vars, value, initial } = props;
  const was = before?.props ?? {};
  for (const name in before ? { ...was, ...props } : props) {
    if (!OURS.has(name) && props[name] !== was[name]) set(node, name, props[name]);
  }
  render(node, child.children);
  if (!before && initial !== undefined) node.value = initial ?? "";
  if (node.held) return;
  for (const name in vars) node.style.setProperty(`--${name}`, vars[name]);
  if (value !== undefined && (!before || node.value !== String(value))) node.value = value;
}

function set(node, name, value) {
  const isFlag = typeof value === "boolean" && !name.startsWith("aria-");
  if (name.startsWith("on")) node[name] = value;
  else if (value === null || value === undefined || (isFlag && !value)) node.removeAttribute(name);
  else node.setAttribute(name, isFlag ? "" : value);
}

/** Or the next press of Tab would start again from the top of the page. */
function keepFocusNear(parent) {
  parent.tabIndex = -1;
  parent.focus({ preventScroll: true });
}
