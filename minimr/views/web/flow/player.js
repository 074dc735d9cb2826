// The rank-flow player. It is handed stories, from Python or from a file, and only draws them.

import {
  amount,
  clamp,
  classes,
  fill,
  html,
  measure,
  patch,
  set,
  svg,
  tween,
} from "../common/dom.js";
import { along, distance } from "../common/geometry.js";
import { BADGE, LABEL, network } from "../common/network.js";
import { button, shell, transport } from "../common/shell.js";
import { convergencePanel, ledgerPanel } from "./accounts.js";
import { leadersPanel } from "./leaders.js";
import { planFor } from "./plan.js";
import { explanation, instructions, narration } from "./words.js";

const snap = (size) => Math.round(size * 4) / 4; // what changes by less is not drawn again

/** The story as it is drawn. Where every name fits beside its circle, the leaders need no list. */
function withBadges(story) {
  const { names, pages } = story.graph;
  const listed = pages > 12 || names.some((name) => measure(name, 16, 700) > LABEL);
  const leaders = listed ? story.leaders : [];
  const badges = names.map((_, i) => leaders.findIndex(({ page }) => page === i) + 1);
  return { ...story, leaders, badges };
}

/** `controls` go on top. `edit(request)` is given if there is a Python to rerun. */
export function rankPlayer(parent, controls, edit) {
  let story, plan, net, radii, stop;
  let [chosen, editing, existing, drawnGraph] = [null, false, null, ""];

  const pace = (position) => (position < 5 ? 1700 : 900);
  const player = transport(
    "Iteration",
    (position, stepped) => paint(stepped ? pace(position) - 150 : 0, stepped),
    pace,
  );
  const toggle = button("Edit links", () => {
    editing = !editing;
    choose(null);
  });
  const undo = button("Undo edits", () => edit({ restore: true }));
  const view = shell(parent, "rank-flow", {
    tools: [player.controls, edit && [undo, toggle]],
    heading: () => `PageRank at damping ${story.damping}, iteration ${view.root.dataset.iteration}`,
    onEscape: () => choose(null),
    onResize: () => story && arrange(0),
  });
  const notice = html("div", { class: "mr-notice", role: "status" });
  view.root.prepend(controls, notice);
  const [picture, ledger, plot, standings] = [svg("g"), svg("g"), svg("g"), svg("g")];
  fill(view.stage, picture, ledger, plot, standings);
  standings.onclick = (event) => {
    const page = event.target.closest("[data-page]")?.dataset.page;
    if (page) onVertex(Number(page));
    event.stopPropagation();
  };

  function choose(page, alreadyLinked = null) {
    [chosen, existing] = [page, alreadyLinked];
    paint(0);
  }

  function onVertex(page) {
    if (!editing || chosen === null) return choose(page === chosen ? null : page);
    const known = story.graph.links.find(([u, v]) => u === chosen && v === page);
    if (!known) edit({ link: [chosen, page] });
    choose(null, known);
  }

  /** The radius for a rank. Its scale hardly depends on the story, so that sizes compare. */
  function sizing() {
    const { frames, graph, unit } = story;
    const largest = clamp(180 / Math.sqrt(graph.names.length), 26, 74);
    const usual = unit * Math.min(1, 5 / graph.pages);
    const peak = Math.max(...frames.flatMap((frame) => frame.ranks));
    const full = Math.max(usual, peak);
    const gaps = net.centres.flatMap((a, i) => net.centres.slice(0, i).map((b) => distance(a, b)));
    const radius = Math.min(largest, Math.max(Math.min(...gaps) * 0.9, 22));
    return { full, radiusOf: (rank) => radius * Math.sqrt(Math.max(rank, 0) / full) };
  }

  /** What is written at a page. Among many, a name beside each would leave nobody sure whose it was. */
  function linesAt(i, rank) {
    const { graph, badges } = story;
    const isWhole = graph.shortNames[i] === graph.names[i];
    const few = graph.names.length <= (story.leaders.length && !isWhole ? 12 : 35);
    if (!few && i !== chosen && !(isWhole && badges[i])) return [];
    return [
      [graph.shortNames[i], "mr-strong"],
      ...((few && !badges[i]) || i === chosen ? [[rank, ""]] : []),
      ...(graph.names.length <= 12 && !graph.outDegrees[i] ? [["dead end", "mr-tag"]] : []),
    ];
  }

  function paintGraph(frame, milliseconds, flowing) {
    const { graph, badges } = story;
    const { full, radiusOf } = sizing();
    const spelled = (rank) =>
      rank === null ? "gone" : rank && Math.abs(rank) < full * 1e-5 ? "≈ 0" : amount(rank);
    const touching = ([u, v]) => u === chosen || v === chosen;
    const near = new Set(graph.links.filter(touching).flat());
    const dim = (page) => chosen !== null && !editing && page !== chosen && !near.has(page);
    const target = frame.ranks.map((rank, i) =>
      Math.max(snap(radiusOf(rank)), badges[i] ? BADGE + 1 : 3),
    );
    const [thin, thick] = graph.links.length > 70 ? [0.6, 14] : [1.4, 13];

    net.dress({
      radii: target,
      badges,
      widths: graph.links.map(
        (_, k) => thin + snap(thick * clamp((frame.flows?.[k] ?? 0) / full, 0, 1)),
      ),
      lines: frame.ranks.map((rank, i) => linesAt(i, spelled(rank))),
      titles: graph.names.map((name, i) => `${name}: ${frame.ranks[i] ?? "gone"}`),
      order: [...graph.names.keys()].sort(
        (a, b) => (b === chosen) - (a === chosen) || dim(a) - dim(b) || target[b] - target[a],
      ),
      dim,
    });
    const omissions = net.annotate();
    net.vertices.forEach((vertex, i) => {
      const looks = { lit: i === chosen, dim: dim(i), dead: !graph.outDegrees[i] };
      set(vertex, { class: classes("mr-page", looks), "data-rank": frame.ranks[i] });
    });
    net.arrows.forEach((link, k) => {
      const lit = touching(graph.links[k]);
      set(link, {
        class: classes("mr-link", { lit, dim: chosen !== null && !editing && !lit }),
        "data-flow": frame.flows?.[k],
      });
    });
    animate(target, milliseconds, flowing && frame.flows ? drops(frame, radiusOf) : []);
    return omissions;
  }

  function paint(milliseconds, flowing) {
    const frame = story.frames[player.position];
    if (!frame) return;
    const omissions = paintGraph(frame, milliseconds, flowing);
    patch(ledger, ledgerPanel(frame, story.unit));
    patch(plot, convergencePanel(story, player.position, chosen));
    patch(standings, leadersPanel(story, plan.list, player.position, chosen));
    patch(player.status, `Iteration ${frame.number}`);
    patch(view.caption, caption());
    patch(view.note, story.graph.note, omissions);
    set(toggle, { "aria-pressed": editing });
    set(view.root, { "data-iteration": frame.number, "data-editing": editing });
  }

  function caption() {
    if (editing) return instructions(story, chosen, existing);
    if (chosen === null) return narration(story, player.position);
    return explanation(story, player.position, chosen);
  }

  /** The rank on the move: a drop on each link, and a ring of teleports closing on each page. */
  function drops(frame, radiusOf) {
    const sent = story.graph.links.map(([u, v], k) => {
      const dot = svg("circle", { class: "mr-drop" });
      const place = (t, size) => {
        const [cx, cy] = along(net.curve(u, v, radii), t);
        set(dot, { cx, cy, r: 0.45 * size * radiusOf(frame.flows[k]) });
      };
      return { dot, place };
    });
    const width = 7 * Math.sqrt(clamp(frame.teleported / story.unit, 0, 1));
    const rings = net.centres.map(([cx, cy], i) => {
      const dot = svg("circle", { class: "mr-ring", cx, cy });
      const place = (t, size) =>
        set(dot, { r: radii[i] + 8 * (1 - t), "stroke-width": width * size });
      return { dot, place };
    });
    return [...rings, ...sent];
  }

  function animate(target, milliseconds, moving) {
    stop?.();
    const from = radii ?? target;
    fill(
      net.moving,
      moving.map(({ dot }) => dot),
    );
    // Easing a change this small would show nothing, and hold up the next move of a drag.
    const slight = !moving.length && target.every((radius, i) => Math.abs(radius - from[i]) < 2);
    stop = tween(slight ? 0 : milliseconds, (t) => {
      const grown = moving.length ? clamp((t - 0.6) / 0.4, 0, 1) : t; // pages grow as drops land
      radii = target.map((radius, i) => from[i] + (radius - from[i]) * grown);
      net.size(radii);
      for (const { place } of moving) place(t, Math.min(1, t * 12, (1 - t) * 12));
      if (t === 1) fill(net.moving);
    });
  }

  /** Puts each part in its place for the room that there is, and paints. */
  function arrange(milliseconds) {
    const { graph } = story;
    plan = planFor(view.room, story.leaders);
    set(view.stage, { viewBox: `0 0 ${plan.w} ${plan.h}` });
    [picture, ledger, plot, standings].forEach((layer, n) =>
      set(layer, { transform: `translate(${plan.places[n]})` }),
    );
    if (drawnGraph !== JSON.stringify([graph, plan.graph])) {
      const focused = net?.vertices.indexOf(document.activeElement);
      const [padX, padY] = graph.names.length <= 12 ? [72, 62] : [34, 26];
      const onLink = (u, v) => (editing ? edit({ cut: [u, v] }) : choose(v));
      net = network(picture, graph, { ...plan.graph, padX, padY }, { onVertex, onLink });
      net.vertices[focused]?.focus();
      drawnGraph = JSON.stringify([graph, plan.graph]);
    }
    paint(milliseconds);
  }

  function draw(next) {
    const { graph } = next;
    const sameLayout =
      String(story?.graph.names) === String(graph.names) &&
      String(story?.graph.spots) === String(graph.spots);
    const position = player.atEnd || !sameLayout ? Infinity : player.position;
    if (!sameLayout) [chosen, existing, radii] = [null, null, null];
    story = withBadges(next);
    fill(view.error, story.error);
    player.reset(story.frames.length, position);
    undo.hidden = !graph.edited;
    view.body.hidden = view.caption.hidden = view.note.hidden = !story.frames.length;
    set(view.root, { "data-damping": story.damping, "data-variant": story.variant });
    arrange(140);
  }

  function allowEdits(allowed) {
    toggle.disabled = undo.disabled = !allowed;
    if (allowed || !editing) return;
    editing = false;
    choose(null);
  }

  return { draw, allowEdits, notice, root: view.root, transport: player };
}
