// Small helpers for the page's elements, and for vectors of two numbers.

const $ = (id) => document.getElementById(id);

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function make(tag, attributes, text = "") {
  const element = set(document.createElementNS($("plane").namespaceURI, tag), attributes);
  element.textContent = text;
  return element;
}

const dot = (a, b) => a[0] * b[0] + a[1] * b[1];
const plus = (a, b, times = 1) => [a[0] + b[0] * times, a[1] + b[1] * times];
const ends = (a, b) => ({ x1: a[0], y1: a[1], x2: b[0], y2: b[1] });

function arrow(from, to, kind) {
  const way = plus(to, from, -1), length = Math.hypot(...way), group = make("g", { class: `arrow ${kind}` });
  if (length < 0.5) return group;
  const head = Math.min(11, length), neck = plus(to, way, -head / length), side = [-way[1] / length, way[0] / length];
  const corners = [to, plus(neck, side, 0.4 * head), plus(neck, side, -0.4 * head)];
  group.append(make("line", ends(from, neck)), make("polygon", { points: corners }));
  return group;
}
