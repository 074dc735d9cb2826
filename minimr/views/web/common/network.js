// A graph on a stage: vertices, arrows, and labels that keep out of each other's way.

import { classes, fill, fit, label, measure, patch, set, svg } from "./dom.js";
import {
  along,
  arc,
  arrow,
  beside,
  boxAt,
  heading,
  loop,
  offset,
  openSide,
  overlap,
  point,
  SIDES,
  touches,
} from "./geometry.js";
import { choosable } from "./shell.js";

const STEPS = Array.from({ length: 31 }, (_, n) => n / 30);

export const LABEL = 130; // the widest that one may be
export const BADGE = 10; // its radius

/** A leader's number, on its circle and in the list. */
export function badge([x, y], number, dim) {
  const about = { class: classes("mr-badge", { dim }), transform: `translate(${point([x, y])})` };
  return svg("g", about, svg("circle", { r: BADGE }), label(0, 4.5, null, String(number)));
}

/** Where vertex i's links go, for a screen reader. `isThere(k)` says whether link k exists now. */
export function linksInWords({ names, links }, i, isThere = () => true) {
  const ends = (own, other) =>
    links.flatMap((link, k) => (link[own] === i && isThere(k) ? [names[link[other]]] : []));
  const listed = (some) => some.join(", ") || "nothing";
  return `Links to ${listed(ends(0, 1))}. Linked from ${listed(ends(1, 0))}.`;
}

/** A circle, or for workers after the first, a shape that needs no colour to tell it by. */
export function outline(shape, r) {
  const corners = [0, 4, 6, 5][shape % 4];
  if (!corners) return `M${-r},0a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`;
  const corner = (i) =>
    offset(
      [0, 0],
      Math.PI / 2 + ((2 * i + 1) * Math.PI) / corners,
      r * (corners === 4 ? 1.2 : 1.08),
    );
  return `M${Array.from({ length: corners }, (_, i) => corner(i)).join("L")}Z`;
}

/**
 * Draws `graph` into `parent`. Call `dress` with how a frame looks, then `size` as it animates.
 * `area` is {w, h, padX, padY}, with the `largest` radius that a vertex may have.
 */
export function network(parent, graph, area, { onVertex, onLink }) {
  const { names, links } = graph;
  const crowded = links.length > 70;
  const font = names.length <= 12 ? 16 : names.length <= 40 ? 13 : 15; // of many, few have a label
  const line = Math.round(font * 1.2);
  const centres = graph.spots.map(([x, y]) => [
    area.padX + x * (area.w - 2 * area.padX),
    area.padY + y * (area.h - 2 * area.padY),
  ]);
  const known = new Set(links.map(String));
  const loopSize = names.length > 12 ? 22 : 54;
  const reach = area.largest + loopSize; // of a self-link, from the centre
  const isOnStage = ([x, y]) => x >= 0 && y >= 0 && x <= area.w && y <= area.h;
  const loopWays = centres.map((centre, i) => {
    const near = links.filter(([u, v]) => u !== v && (u === i || v === i));
    return openSide(
      centre,
      near.map(([u, v]) => centres[u === i ? v : u]),
      (way) => [-0.35, 0, 0.35].every((turn) => isOnStage(offset(centre, way + turn, reach))),
    );
  });

  const arrows = links.map(([u, v]) => {
    const mutual = u !== v && known.has(`${v},${u}`);
    const parts = ["mr-target", "mr-shaft", "mr-head"].map((name) =>
      svg("path", { class: classes(name, { mutual }) }),
    );
    const about = { "data-from": names[u], "data-to": names[v], onclick: () => onLink?.(u, v) };
    return { parts, group: svg("g", about, parts) };
  });
  const vertices = names.map((name, i) => {
    const [shape, title] = [svg("path"), svg("title")];
    const where = { transform: `translate(${centres[i]})`, "data-name": name };
    const target = svg("circle", { class: "mr-target", r: 11 });
    const group = svg(
      "g",
      { ...choosable(name, !i, () => onVertex(i)), ...where },
      title,
      target,
      shape,
    );
    return { group, shape, title, side: null };
  });
  const [moving, writing] = [svg("g", { class: "mr-moving" }), svg("g", { class: "mr-writing" })];
  fill(
    set(parent, { class: classes("mr-network", { crowded }) }),
    [arrows, vertices].map((all) => all.map((each) => each.group)),
    moving,
    writing,
  );

  let look;
  let placed = [];
  let taken = [];
  let ink = []; // points along the arrows, which labels would rather not cover

  function curve(u, v, radii) {
    if (u === v) return loop(centres[u], radii[u], loopWays[u], loopSize);
    const bow = !crowded && known.has(`${v},${u}`) ? font - 2 : 0;
    // A square reaches further at its corners, where it would cover an arrowhead.
    const way = heading(centres[u], centres[v]);
    const corner = 0.87 / Math.max(Math.abs(Math.cos(way)), Math.abs(Math.sin(way)));
    const rim = (i) => radii[i] * (look.shapes?.[i] % 4 === 1 ? corner : 1);
    return arc(centres[u], rim(u), centres[v], rim(v), bow);
  }

  /** Whether a box is on the stage and clear of every vertex, and of all that was put so far. */
  function free(box) {
    const inside = box.x >= 0 && box.y >= 0 && box.x + box.w <= area.w && box.y + box.h <= area.h;
    const covers = (centre, i) => look.radii[i] && touches(box, centre, look.radii[i]);
    return inside && !taken.some((other) => overlap(box, other)) && !centres.some(covers);
  }

  /** What is written at vertex i: as many lines inside it as fit, and the rest beside it. */
  function write(i, minor) {
    if (!look.lines[i].length) return [];
    const radius = look.radii[i];
    const lines = look.lines[i].map(([words, kind]) => {
      const weight = kind === "" ? 400 : 700;
      const shown = fit(words, LABEL + 20, font, weight);
      return { shown, kind, w: measure(shown, font, weight) };
    });
    const fits = (n) =>
      lines.slice(0, n).every(({ w }) => Math.hypot(w, n * line * 0.85) <= 2 * radius - 2);
    // A name a little too big for its vertex is easier to place, and to read, a size smaller.
    const snug =
      !look.badges?.[i] && !fits(1) && Math.hypot((lines[0].w * 12) / font, 10) <= 2 * radius - 2;
    const inner = snug
      ? 1
      : [2, 1, 0].find((n) => n <= (look.badges?.[i] ? 0 : lines.length) && fits(n));
    const text = (some, size = font) =>
      svg(
        "g",
        { class: classes("mr-label", { dim: look.dim(i) }), "data-of": names[i] },
        some.map(({ shown, kind }, row) =>
          set(label(0, (row + 0.5) * line + size * 0.35, kind, shown), { "font-size": size }),
        ),
      );
    const made = [];
    if (inner)
      made.push({ i, group: text(lines.slice(0, inner), snug ? 12 : font), h: inner * line });
    for (let last = lines.length; last > inner; last -= 1) {
      const rest = lines.slice(inner, last);
      const [w, h] = [Math.max(...rest.map((each) => each.w)) + 4, rest.length * line];
      const around = boxAt(centres[i], 2 * (radius + w + 6), 2 * (radius + h + 6));
      const nearby = ink.flatMap(({ dots }) => dots.filter((dot) => touches(around, dot, 0)));
      const cost = (side) => {
        const box = beside(centres[i], radius, side, w, h);
        const moved = side === vertices[i].side ? 0 : 0.9; // so that labels do not hop about
        // A label that nearly touches another vertex would be read as that vertex's.
        const rival = (centre, j) =>
          j !== i && look.radii[j] && touches(box, centre, look.radii[j] + 9);
        const doubt = centres.some(rival) ? (names.length > 12 && minor ? Infinity : 5) : 0;
        return free(box)
          ? nearby.filter((dot) => touches(box, dot, 3)).length + moved + doubt
          : Infinity;
      };
      const kept = vertices[i].side !== null && cost(vertices[i].side) === 0; // none can beat it
      const sides = kept ? [vertices[i].side] : SIDES;
      const costs = sides.map(cost);
      if (Math.min(...costs) === Infinity) continue;
      const side = (vertices[i].side = sides[costs.indexOf(Math.min(...costs))]);
      taken.push(beside(centres[i], radius, side, w, h));
      made.push({ i, group: set(text(rest), { "data-outside": "" }), w, h, side });
      break;
    }
    return made;
  }

  function position({ i, group, w, h, side }, radii) {
    const box = w ? beside(centres[i], radii[i], side, w, h) : boxAt(centres[i], 0, h);
    return set(group, { transform: `translate(${point([box.x + box.w / 2, box.y])})` });
  }

  return {
    centres,
    curve,
    moving,
    arrows: arrows.map((each) => each.group),
    vertices: vertices.map((each) => each.group),

    /**
     * `next` has, for each vertex, radii (0 hides it), lines ([words, class] pairs) titles and
     * perhaps badges, and for each link, widths (0 hides it). `order` is who gets a label first.
     */
    dress(next) {
      look = next;
      taken = [];
      ink = (crowded ? [] : links.filter((_, k) => look.widths[k])).map(([u, v]) => {
        const path = curve(u, v, look.radii);
        return { u, v, dots: STEPS.map((t) => along(path, t)) };
      });
      vertices.forEach(({ group, title }, i) => {
        patch(title, look.titles[i]);
        set(group, { "aria-description": look.titles[i] });
      });
    },

    /** Claims a place for something w by h between u and v. Returns how far along, if any. */
    claim(u, v, w, h, choices) {
      const box = (t) => boxAt(along(curve(u, v, look.radii), t), w, h);
      const crossed = (t) =>
        ink.some(
          (at) => (at.u !== u || at.v !== v) && at.dots.some((dot) => touches(box(t), dot, 2)),
        );
      const open = choices.filter((t) => free(box(t)));
      const t = open.find((each) => !crossed(each)) ?? open[0];
      if (t) taken.push(box(t));
      return t;
    },

    /** Writes the labels where there is room. Returns a note on what the picture leaves out. */
    annotate() {
      const present = look.order.filter((i) => look.radii[i]);
      // Among many vertices, a label for each would leave nobody sure whose it was.
      const named = names.length > 40 ? present.filter((i) => !look.dim(i)).slice(0, 14) : present;
      // A leader has its number, and so needs no label that could be misread.
      placed = named.flatMap((i, place) => write(i, place > 3 || look.badges?.[i]));
      patch(
        writing,
        placed.map((each) => position(each, look.radii)),
        look.badges?.map(
          (number, i) =>
            number > 0 && set(badge(centres[i], number, look.dim(i)), { "data-of": names[i] }),
        ),
      );
      placed.forEach((each, n) => (each.group = writing.children[n]));
      const written = (i) =>
        placed.filter((each) => each.i === i).reduce((sum, each) => sum + each.h / line, 0);
      const terse =
        present.some((i) => written(i) < (look.lines[i].length || !look.badges?.[i])) || look.terse;
      const mutual = crowded && links.some(([u, v]) => known.has(`${v},${u}`));
      return [
        mutual && " A line with no arrowhead goes both ways.",
        terse && " Not everything is labelled: select a vertex to see more.",
      ];
    },

    size(radii = look.radii) {
      vertices.forEach(({ shape, group }, i) => {
        set(group, { display: radii[i] ? null : "none" });
        set(shape, { d: outline(look.shapes?.[i] ?? 0, radii[i]) });
      });
      links.forEach(([u, v], k) => {
        const width = radii[u] && radii[v] && look.widths[k];
        set(arrows[k].group, { display: width ? null : "none" });
        if (!width) return;
        const [shaft, head] = arrow(curve(u, v, radii), width, crowded ? 4.5 : 9);
        const [target, shaftPath, headPath] = arrows[k].parts;
        set(target, { d: shaft });
        set(shaftPath, { d: shaft, "stroke-width": width });
        set(headPath, { d: head });
      });
      for (const each of placed) position(each, radii);
    },
  };
}
