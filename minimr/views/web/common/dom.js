// Making elements, measuring text and moving things. Strings only ever become text nodes.

// These have the same widths, so a saved picture fits together on any computer.
const FONT = 'Arial, Helvetica, "Liberation Sans", sans-serif';
const rulers = new Map(); // one for each font, since changing a canvas's font is slow

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value === undefined || value === null) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return element;
}

/** Replaces the children. They may be nested in arrays; false, null and "" are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/**
 * As `fill`, but alters the nodes that are there to match, so that the browser styles and lays out
 * only what differs. Handlers are not carried over.
 */
export function patch(element, ...children) {
  const listed = (parent) => {
    const nodes = [];
    for (let node = parent.firstChild; node; node = node.nextSibling) nodes.push(node);
    return nodes;
  };
  const match = (old, next) => {
    if (old.isEqualNode(next)) return;
    if (old.nodeName !== next.nodeName) return old.replaceWith(next);
    if (old instanceof Text) return (old.data = next.data);
    for (const name of old.getAttributeNames())
      if (!next.hasAttribute(name)) old.removeAttribute(name);
    for (const name of next.getAttributeNames()) {
      const value = next.getAttribute(name);
      if (value !== old.getAttribute(name)) old.setAttribute(name, value);
    }
    matchAll(old, listed(next));
  };
  const matchAll = (parent, nodes) => {
    const olds = listed(parent);
    nodes.forEach((next, i) => (olds[i] ? match(olds[i], next) : parent.append(next)));
    olds.slice(nodes.length).forEach((old) => old.remove());
  };
  matchAll(
    element,
    children
      .flat(Infinity)
      .filter(Boolean)
      .map((child) => (child instanceof Node ? child : new Text(child))),
  );
}

export function html(tag, attributes = {}, ...children) {
  return fill(set(document.createElement(tag), attributes), children);
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  set(element, attributes);
  return children.length ? fill(element, children) : element;
}

export function label(x, y, className, ...words) {
  return svg("text", { x, y, class: className }, words);
}

export function classes(always, sometimes) {
  return [always, ...Object.keys(sometimes).filter((name) => sometimes[name])].join(" ");
}

export function measure(text, size, weight = 400) {
  const font = `${weight} ${size}px ${FONT}`;
  if (!rulers.has(font))
    rulers.set(font, Object.assign(document.createElement("canvas").getContext("2d"), { font }));
  return rulers.get(font).measureText(text).width;
}

/** The text, cut short with an ellipsis if it is wider than `width`. */
export function fit(text, width, size, weight = 400) {
  if (measure(text, size, weight) <= width) return text;
  const letters = [...text];
  while (letters.length && measure(`${letters.join("")}…`, size, weight) > width) letters.pop();
  return `${letters.join("")}…`;
}

/** The text in at most `most` lines, broken at spaces where it has them. */
export function wrap(text, width, size, most, weight = 400) {
  const line = fit(text, width, size, weight);
  if (line === text || most === 1) return [line];
  const space = line.lastIndexOf(" ");
  const end = space > line.length / 3 ? space + 1 : line.length - 1;
  return [text.slice(0, end), ...wrap(text.slice(end), width, size, most - 1, weight)];
}

const thousands = new Intl.NumberFormat("en");

export function count(number, noun, plural = `${noun}s`) {
  return `${thousands.format(number)} ${number === 1 ? noun : plural}`;
}

/** Three decimals, or more where those would say too little. */
export function amount(number) {
  const size = Math.abs(number);
  if (size >= 1e5 || (size && size < 1e-5)) return number.toExponential(1);
  if (size && size < 0.005) return number.toPrecision(2);
  return number.toFixed(size >= 100 ? 1 : 3);
}

export function clamp(number, least, most) {
  return Math.min(Math.max(number, least), most);
}

export function prefersStillness() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

/** Calls draw(t) as t eases from 0 to 1. Returns a function that stops it. */
export function tween(milliseconds, draw) {
  if (!milliseconds || prefersStillness()) {
    draw(1);
    return () => {};
  }
  const start = performance.now();
  let request;
  const tick = () => {
    const t = Math.min((performance.now() - start) / milliseconds, 1);
    draw(t * t * (3 - 2 * t));
    if (t < 1) request = requestAnimationFrame(tick);
  };
  tick();
  return () => cancelAnimationFrame(request);
}
