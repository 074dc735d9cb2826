// Where arrows and labels go. A point is [x, y], a curve is four points, a box is {x, y, w, h}.

export function offset([x, y], angle, length) {
  return [x + Math.cos(angle) * length, y + Math.sin(angle) * length];
}

export function heading(from, to) {
  return Math.atan2(to[1] - from[1], to[0] - from[0]);
}

export function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

export function between(a, b, t) {
  return [a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t];
}

export function along([a, b, c, d], t) {
  const s = 1 - t;
  const at = (i) => s * s * (s * a[i] + 3 * t * b[i]) + t * t * (3 * s * c[i] + t * d[i]);
  return [at(0), at(1)];
}

/** A point in a path's `d`. Short numbers are much quicker to write and to parse. */
export function point([x, y]) {
  return `${Math.round(x * 10) / 10},${Math.round(y * 10) / 10}`;
}

/** From the rim of one circle to the rim of another, bowed to the left by `bow`. */
export function arc(from, fromRadius, to, toRadius, bow) {
  const way = heading(from, to);
  const turn = (radius) => Math.min(bow / 1.6 / radius, 0.36);
  const start = offset(from, way - turn(fromRadius), fromRadius);
  const end = offset(to, way + Math.PI + turn(toRadius), toRadius + 2);
  const lift = Math.min(bow, distance(start, end) / 8);
  const handle = (t) => offset(between(start, end, t), way - Math.PI / 2, lift);
  return [start, handle(1 / 3), handle(2 / 3), end];
}

export function loop(centre, radius, way, size) {
  const spread = Math.min(size / 3 / radius, 0.6);
  const wide = Math.max(Math.atan2(size * 0.75, radius + size), spread);
  return [
    offset(centre, way - spread, radius),
    offset(centre, way - wide, radius + size * 1.25),
    offset(centre, way + wide, radius + size * 1.25),
    offset(centre, way + spread, radius + 2),
  ];
}

/** The direction from `centre` that is furthest from all the points, of those that `fit`. */
export function openSide(centre, points, fits) {
  const clearance = (way) =>
    Math.min(1.5, ...points.map((p) => Math.acos(Math.cos(heading(centre, p) - way))));
  const ways = [0, 4, -1, 1, -3, 3, -2, 2].map((eighth) => (eighth * Math.PI) / 4);
  return (ways.some(fits) ? ways.filter(fits) : ways).reduce((best, way) =>
    clearance(way) > clearance(best) ? way : best,
  );
}

/** The `d` of an arrow's shaft, and of its head. */
export function arrow(curve, width, headLength) {
  const [start, one, two, tip] = curve;
  const size = Math.min(headLength + width * 1.4, distance(start, one) * 2 + 3);
  const way = heading(tip, two);
  const neck = offset(tip, way, size);
  const wing = (side) => offset(neck, way + (side * Math.PI) / 2, size * 0.3 + width * 0.45);
  const handle = distance(tip, two) > size ? two : neck;
  const shaft = `M${point(start)}C${[one, handle, offset(neck, way, -1)].map(point).join(" ")}`;
  return [shaft, `M${[tip, wing(1), wing(-1)].map(point).join("L")}Z`];
}

export function boxAt([x, y], w, h) {
  return { x: x - w / 2, y: y - h / 2, w, h };
}

export function overlap(a, b) {
  return a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
}

export function touches(box, spot, radius) {
  const dx = Math.max(box.x - spot[0], 0, spot[0] - box.x - box.w);
  const dy = Math.max(box.y - spot[1], 0, spot[1] - box.y - box.h);
  return dx * dx + dy * dy <= radius * radius;
}

// Sides of a circle, in twenty-fourths of a turn, in the order in which labels prefer them.
export const SIDES = [6, 18, 0, 12, 3, 9, 21, 15, 1.5, 10.5, 22.5, 13.5, 4.5, 7.5, 16.5, 19.5];

/** A box of that size, just outside a circle on the given side. */
export function beside(centre, radius, side, w, h) {
  const way = (side * Math.PI) / 12;
  const [x, y] = offset(centre, way, radius + 3);
  const lean = (part) => Math.max(-1, Math.min(1, part * 2));
  return boxAt([x + (lean(Math.cos(way)) * w) / 2, y + (lean(Math.sin(way)) * h) / 2], w, h);
}
