// The superstep view: who ran, what they sent, and what became of the graph.

import {
  clamp,
  classes,
  count,
  fill,
  fit,
  html,
  label,
  measure,
  set,
  svg,
  tween,
} from "../common/dom.js";
import { along, distance } from "../common/geometry.js";
import { inspect, overview, superstepStory } from "./inspector.js";
import { linksInWords, network } from "../common/network.js";
import { shell, transport } from "../common/shell.js";

const [WIDE, TALL] = [650, 410];
const MOMENTS = 48; // on the timeline at once

/** A bar for each superstep run, as tall as it was busy, with checkpoints and crashes marked. */
function timeline(steps, position, go) {
  const pitch = Math.min((WIDE - 110) / steps.length, 46);
  const busiest = Math.max(...steps.map(({ active }) => active), 1);
  const bars = steps.map(({ number, active, checkpoint, crashed: worker }, i) => {
    const crashed = worker !== null;
    const height = 2 + (20 * active) / busiest;
    const about = `Superstep ${number}: ${active} ran${checkpoint ? ", checkpoint" : ""}${crashed ? ", crash" : ""}`;
    const className = classes("mr-moment", { now: i === position, crashed });
    return svg(
      "g",
      { class: className, transform: `translate(${108 + i * pitch},0)`, onclick: () => go(i) },
      [
        svg("title", {}, about),
        svg("rect", { class: "mr-target", width: pitch, height: 56 }),
        svg("rect", {
          class: "mr-busy",
          x: pitch * 0.1,
          y: 38 - height,
          width: pitch * 0.8,
          height,
          rx: 2,
        }),
        (crashed || checkpoint) && label(pitch / 2, 12, "mr-small mr-middle", crashed ? "✕" : "⚑"),
        (pitch >= 20 || i % Math.ceil(30 / pitch) === 0) &&
          label(pitch / 2, 53, "mr-small mr-middle", String(number)),
      ],
    );
  });
  const side = (y, words) => label(100, y, "mr-small mr-quiet mr-end", words);
  const saved = steps.some(({ checkpoint }) => checkpoint);
  return (
    steps.length > 0 && [
      saved && side(12, "⚑ checkpoint"),
      side(35, "vertices run"),
      side(53, "superstep"),
      bars,
    ]
  );
}

export function drawView(parent, run) {
  const lead = run.fromStart && run.start ? [run.start] : [];
  const data = { ...run, frames: [...lead, ...run.frames] };
  let stop;
  let seen = run.fromStart ? 0 : Infinity; // the furthest position so far
  let [chosen, inFlight] = [null, []];

  const player = transport(
    "Superstep",
    (_, stepped) => paint(stepped),
    () => 1900,
  );
  const choose = (vertex) => {
    chosen = vertex === chosen ? null : vertex;
    paint();
  };
  const view = shell(parent, "supersteps", {
    tools: player.controls,
    heading: () => player.status.textContent,
    onEscape: () => chosen !== null && choose(null),
  });
  const panel = view.body.appendChild(html("div", { class: "mr-panel" }));
  const [picture, strip] = [svg("g"), svg("g")];
  fill(view.stage, picture, strip);
  const n = data.names.length;
  const radius = n <= 6 ? 27 : n <= 12 ? 21 : n <= 35 ? 13 : 7.5;
  const area = {
    w: WIDE,
    h: TALL,
    largest: radius,
    padX: n <= 12 ? 70 : 32,
    padY: n <= 12 ? 54 : 34,
  };
  const net = network(picture, data, area, { onVertex: choose, onLink: (u) => choose(u) });
  const degrees = data.names.map((_, i) => data.links.filter((link) => link.includes(i)).length);

  /** Each message part of the way to its target: its value if that fits, or else a dot. */
  function letters(frame, radii) {
    const known = new Set(data.links.filter((_, k) => frame.weights[k] !== null).map(String));
    const sent = frame.messages.filter(([u, v]) => radii[u] && radii[v]);
    const mine = ([u, v]) => u === chosen || v === chosen;
    const letterCount = sent.reduce((sum, [, , first]) => sum + first.length + 2, 0);
    const dense = sent.filter(mine).length > 12;
    return sent.map(([u, v, first, number]) => {
      const path = net.curve(u, v, radii);
      const words = fit(first, 80, 13, 700) + (number > 1 ? ` +${number - 1}` : "");
      const w = Math.max(measure(words, 13, 700) + 12, 20);
      const spelled =
        (letterCount <= 64 || (mine([u, v]) && !dense)) && distance(path[0], along(path, 0.5)) > 20;
      const t = spelled ? net.claim(u, v, w + 2, 20, [0.58, 0.68, 0.48, 0.38, 0.28]) : undefined;
      const r = data.links.length > 70 ? 2 : 4.5;
      const shape = t
        ? { x: -w / 2, y: -9, width: w, height: 18, rx: 9 }
        : { x: -r, y: -r, width: 2 * r, height: 2 * r, rx: r };
      const remote = data.owners[u] !== data.owners[v];
      const looks = { remote, dim: frame.crashed !== null || (chosen !== null && !mine([u, v])) };
      const element = svg(
        "g",
        { class: classes("mr-message", looks) },
        svg("rect", shape),
        t && label(0, 4.5, "mr-small mr-middle", words),
      );
      const trail =
        !known.has(`${u},${v}`) &&
        svg("path", { class: "mr-trail", d: `M${path[0]}C${path.slice(1).join(" ")}` });
      return { element, trail, path, t: t ?? 0.62 };
    });
  }

  function weightLabels(frame, radii) {
    const present = frame.weights.filter((weight) => weight !== null);
    if (present.length > 30 || present.every((weight) => weight === "1")) return [];
    return data.links.map(([u, v], k) => {
      if (frame.weights[k] === null) return null;
      const path = net.curve(u, v, radii);
      const w = measure(frame.weights[k], 14) + 6;
      const t = net.claim(u, v, w, 16, [0.3, 0.2, 0.5, 0.75]);
      const [x, y] = along(path, t ?? 0);
      const patch = svg("rect", { x: x - w / 2, y: y - 8, width: w, height: 16, rx: 6 });
      return t && svg("g", { class: "mr-weight" }, patch, label(x, y + 4.5, "", frame.weights[k]));
    });
  }

  function drawGraph(frame, earlier, stepped) {
    const { vertices, weights, had } = frame;
    const fresh = (k) => !had[k] && weights[k] !== null;
    const cut = (k) => had[k] && weights[k] === null;
    const removed = (i) => !vertices[i] && earlier?.vertices?.[i];
    const awaited = (i) => !vertices[i] && frame.messages.some(([, v]) => v === i);
    const lost = (i) => vertices[i]?.worker === frame.crashed;
    const changed = (i) => vertices[i]?.inbox && vertices[i].before !== vertices[i].value;
    const near = new Set(
      data.links.filter((link, k) => weights[k] !== null && link.includes(chosen)).flat(),
    );
    const dim = (i) => chosen !== null && i !== chosen && !near.has(i);
    const radii = vertices.map((vertex, i) => (vertex || removed(i) || awaited(i) ? radius : 0));
    const value = (i) => {
      if (!vertices[i]) return [removed(i) ? "removed" : "not yet", "mr-tag"];
      return lost(i) ? ["lost", "mr-tag"] : [vertices[i].value, changed(i) ? "mr-strong" : ""];
    };
    const order = [...data.names.keys()].sort(
      (a, b) =>
        (b === chosen) - (a === chosen) ||
        dim(a) - dim(b) ||
        !changed(a) - !changed(b) ||
        degrees[b] - degrees[a],
    );
    // Long values on many vertices would bury the graph, so then only the newest are written.
    const terse = vertices.length > 12 && vertices.some((vertex) => vertex?.value.length > 4);
    const newest = order.slice(0, 8).filter((i) => changed(i) || i === chosen);
    const valued = (i) => radii[i] && (!terse || newest.includes(i));

    net.dress({
      radii,
      widths: weights.map((weight, k) =>
        fresh(k) ? 3 : weight !== null || cut(k) ? (data.links.length > 70 ? 0.7 : 1.6) : 0,
      ),
      shapes: data.owners,
      lines: data.shortNames.map((name, i) => [
        [name, "mr-strong"],
        ...(valued(i) ? [value(i)] : []),
      ]),
      titles: data.names.map(
        (name, i) =>
          `${name} has the value ${value(i)[0]}. ${linksInWords(data, i, (k) => weights[k] !== null)}`,
      ),
      order,
      terse,
      dim,
    });
    const omissions = net.annotate();
    const leaving = letters(frame, radii);
    const written = weightLabels(frame, radii);
    net.size();
    net.vertices.forEach((element, i) => {
      const vertex = vertices[i];
      const looks = {
        ran: vertex?.inbox,
        halted: vertex?.halted,
        lost: lost(i) || !vertex,
        lit: i === chosen,
        dim: dim(i),
      };
      set(element, {
        class: classes(`mr-vertex mr-hue${data.owners[i] % 8}`, looks),
        "aria-pressed": i === chosen,
        "data-value": vertex?.value,
        "data-worker": vertex?.worker,
      });
    });
    net.arrows.forEach((element, k) => {
      const lit = data.links[k].includes(chosen);
      set(element, {
        class: classes("mr-link", {
          fresh: fresh(k),
          cut: cut(k),
          lit,
          dim: chosen !== null && !lit,
        }),
      });
    });

    // The last superstep's messages land, and only then do this one's set out.
    const landing = stepped && !frame.restored ? inFlight : [];
    const half = landing.length ? 0.4 : 0;
    const put = ({ element, path }, t, shown) =>
      set(element, { transform: `translate(${along(path, t)})`, display: shown ? null : "none" });
    fill(
      net.moving,
      leaving.map((each) => each.trail),
      written,
      [...landing, ...leaving].map((each) => each.element),
    );
    inFlight = leaving;
    stop = tween(stepped ? 1400 : 0, (t) => {
      landing.forEach((each) =>
        t < half ? put(each, each.t + ((1 - each.t) * t) / half, true) : each.element.remove(),
      );
      leaving.forEach((each) =>
        put(each, each.t * clamp((t - half) / (1 - half), 0, 1), t >= half),
      );
    });
    const edits = [
      weights.some((_, k) => fresh(k)) && " A thick blue edge is new.",
      weights.some((_, k) => cut(k)) && " A dotted red edge has just been removed.",
    ];
    return [edits, omissions];
  }

  function paint(stepped) {
    const frame = data.frames[player.position];
    stop?.();
    const traced = frame.vertices && data.names.length > 0;
    const height = data.names.length ? TALL : 0;
    set(picture, { display: traced ? null : "none" });
    set(view.stage, { viewBox: `0 0 ${WIDE} ${height + 60}` });
    const untraced =
      data.names.length > 0 &&
      " Only this superstep's counts were kept: a long run keeps the detail of its early supersteps and of its last.";
    const remarks = traced ? drawGraph(frame, data.frames[player.position - 1], stepped) : untraced;
    const partial =
      traced && frame.sampled && " Only some of this superstep's messages were traced.";
    seen = Math.max(seen, player.position);
    const past = data.frames.slice(lead.length, seen + 1);
    const now = player.position - lead.length;
    const first = Math.max(Math.min(now - 24, past.length - MOMENTS), 0);
    const go = (i) => player.go(lead.length + first + i);
    fill(
      set(strip, { transform: `translate(0,${height + 2})` }),
      timeline(past.slice(first, first + MOMENTS), now - first, go),
    );
    fill(
      panel,
      chosen === null
        ? overview(data, frame)
        : inspect(data.names[chosen], frame.vertices?.[chosen], frame),
    );
    fill(
      view.caption,
      superstepStory(data, frame, player.atEnd),
      frame.checkpoint &&
        !frame.again &&
        frame.crashed === null &&
        " A checkpoint was saved first.",
    );
    const skipped = past.length === run.frames.length ? run.length - past.length : 0;
    const gap = skipped > 0 && ` The ${count(skipped, "superstep")} before the last are left out.`;
    fill(
      view.note,
      run.remarks.map((each) => each && `${each} `),
      data.note,
      remarks,
      partial,
      gap,
    );
    player.say(frame.isStart ? "The start" : `Superstep ${frame.number.toLocaleString("en")}`);
    set(view.root, {
      "data-superstep": frame.isStart ? null : frame.number,
      "data-crashed": frame.crashed,
    });
  }

  player.reset(data.frames.length, 0);
  view.body.hidden = view.caption.hidden = !data.length;
  if (data.length) paint();
  else fill(view.note, data.note);
  return player;
}
