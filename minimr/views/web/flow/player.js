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
import { along, between, distance, point } from "../common/geometry.js";
import { BADGE, LABEL, linksInWords, network } from "../common/network.js";
import { button, isPressed, press, shell, toggle, transport } from "../common/shell.js";
import { arithmeticPanel, convergencePanel, ledgerPanel } from "./accounts.js";
import { leadersPanel } from "./leaders.js";
import { planFor } from "./plan.js";
import { clicksPanel, visitsPanel } from "./surfer.js";
import { explanation, instructions, narration, surfing } from "./words.js";

const snap = (size) => Math.round(size * 4) / 4; // what changes by less is not drawn again

/** The story up to the furthest frame that has been seen, so that nothing gives its end away. */
function soFar(story, seen) {
  if (seen === Infinity) return story;
  return { ...story, frames: story.frames.slice(0, seen + 1), leaders: [], isPartial: true };
}

const largestRadius = (pages) => clamp(180 / Math.sqrt(pages), 26, 74);

/** The story as it is drawn. Where every name fits beside its circle, the leaders need no list. */
function withBadges(story) {
  const { names, pages } = story.graph;
  const listed = pages > 12 || names.some((name) => measure(name, 16, 700) > LABEL);
  const leaders = listed ? story.leaders : [];
  const badges = names.map((_, i) => leaders.findIndex(({ page }) => page === i) + 1);
  return { ...story, leaders, badges };
}

/** `controls` go on top. `edit(request)` is given if there is a Python to rerun. */
export function rankPlayer(parent, controls, edit, fromStart) {
  let whole, story, linked, plan, net, radii, stop, seen;
  let [chosen, editing, existing, drawnGraph, iteration] = [null, false, null, "", 0];

  const pace = (position) => (position < 5 ? 1700 : 900);
  const player = transport("Iteration", onMove, pace);
  const editor = toggle("Edit links", (pressed) => {
    editing = pressed;
    if (isPressed(surfer)) surf(press(surfer, false));
    choose(null);
  });
  const surfer = toggle("Surfer", surf);
  const undo = button("Undo edits", () => edit({ restore: true }));
  const view = shell(parent, "rank-flow", {
    tools: [player.controls, surfer, edit && editor],
    heading: () =>
      `PageRank at damping ${story.damping}, ${player.status.textContent.toLowerCase()}`,
    onEscape: () => choose(null),
    onResize: () => story && arrange(0),
  });
  const notice = html("div", { class: "mr-notice", role: "status" });
  view.root.prepend(controls, notice);
  // This comes under the picture, which must not move while its links are being clicked.
  const code = html("code", { class: "mr-code" });
  const copy = button("Copy as code", () => {
    getSelection().selectAllChildren(fill(code, story.graph.code));
    code.scrollIntoView({ block: "nearest" });
    navigator.clipboard?.writeText(story.graph.code).catch(() => {}); // it is selected anyway
  });
  const edited = html("div", { class: "mr-bar" }, "This graph has your edits.", undo, copy, code);
  view.note.before(edited);
  const [picture, ledger, plot, standings] = [svg("g"), svg("g"), svg("g"), svg("g")];
  fill(view.stage, picture, ledger, plot, standings);
  standings.onclick = (event) => {
    const page = event.target.closest("[data-page]")?.dataset.page;
    if (page) onVertex(Number(page));
    event.stopPropagation();
  };

  function onMove(position, stepped) {
    if (!isPressed(surfer) && position > seen) {
      seen = player.atEnd ? Infinity : position;
      story = withBadges(soFar(whole, seen));
      if (player.atEnd) return arrange(stepped ? pace(position) - 150 : 0, stepped);
    }
    paint(stepped ? pace(position) - 150 : 0, stepped);
  }

  /** The surfer's clicks take the place of the iterations, and give it back. */
  function surf(pressed) {
    player.pause();
    if (pressed)
      [iteration, chosen, editing] = [
        player.atEnd ? Infinity : player.position,
        null,
        press(editor, false),
      ];
    player.reset(
      pressed ? whole.walk.length : whole.frames.length,
      pressed ? 0 : Math.min(iteration, seen),
    );
    paint(0);
  }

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
    const largest = largestRadius(graph.names.length);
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
      titles: frame.ranks.map(
        (rank, i) => `${graph.names[i]} has rank ${spelled(rank)}. ${linked[i]}`,
      ),
      order: [...graph.names.keys()].sort(
        (a, b) => (b === chosen) - (a === chosen) || dim(a) - dim(b) || target[b] - target[a],
      ),
      dim,
    });
    const omissions = net.annotate();
    net.vertices.forEach((vertex, i) => {
      const looks = { lit: i === chosen, dim: dim(i), dead: !graph.outDegrees[i] };
      set(vertex, { class: classes("mr-page", looks), "aria-pressed": i === chosen });
    });
    net.arrows.forEach((link, k) => {
      const [u, v] = graph.links[k];
      const lit = touching([u, v]);
      set(link, {
        class: classes("mr-link", { lit, dim: chosen !== null && !editing && !lit }),
        role: editing ? "button" : null,
        tabindex: editing ? -1 : null,
        "aria-label": editing
          ? `Remove the link from ${graph.names[u]} to ${graph.names[v]}`
          : null,
      });
    });
    animate(target, milliseconds, flowing && frame.flows ? drops(frame, radiusOf) : []);
    return omissions;
  }

  function paint(milliseconds, flowing) {
    if (isPressed(surfer)) return paintSurfer(milliseconds, flowing);
    const { position } = player;
    const frame = story.frames[position];
    if (!frame) return;
    const omissions = paintGraph(frame, milliseconds, flowing);
    const isWorked = chosen !== null && !editing && frame.formula && frame.ranks[chosen] !== null;
    patch(
      ledger,
      isWorked ? arithmeticPanel(story, position, chosen) : ledgerPanel(frame, story.unit),
    );
    patch(plot, convergencePanel(story, position, chosen));
    patch(standings, leadersPanel(story, plan.list, position, chosen));
    player.say(`Iteration ${frame.number}`);
    patch(view.caption, caption());
    // Of a graph that is drawn whole, the note is a question about the result.
    const tellsTheEnd = story.isPartial && story.graph.pages === story.graph.names.length;
    patch(view.note, !tellsTheEnd && story.graph.note, omissions);
    set(view.root, { "data-iteration": frame.number, "data-editing": editing });
  }

  /** Every page is of one size here, and has its number of visits. */
  function paintSurfer(milliseconds, stepped) {
    const { graph, walk, frames, settled } = whole;
    const frame = walk[player.position];
    const { clicks, visits, at, before, byLink } = frame;
    const isOneClick = clicks === player.position;
    const isTaken = ([u, v]) => isOneClick && byLink && u === before && v === at;
    const radius = Math.max(
      largestRadius(visits.length) * (visits.length > 12 ? 0.4 : 0.5),
      BADGE + 1,
    );
    radii = visits.map(() => radius);
    net.dress({
      radii,
      badges: story.badges,
      widths: graph.links.map((link) => (isTaken(link) ? 5 : graph.links.length > 70 ? 0.6 : 1.4)),
      lines: visits.map((number, i) => linesAt(i, number.toLocaleString("en"))),
      titles: visits.map((number, i) => `${graph.names[i]} has had ${number} visits. ${linked[i]}`),
      order: [...visits.keys()],
      dim: () => false,
    });
    patch(view.note, net.annotate());
    net.size();
    net.vertices.forEach((vertex, i) =>
      set(vertex, {
        class: classes("mr-page", { dead: !graph.outDegrees[i] }),
        "aria-pressed": false,
      }),
    );
    net.arrows.forEach((link, k) =>
      set(link, { class: classes("mr-link", { lit: isTaken(graph.links[k]) }) }),
    );
    const [from, to] = [net.centres[before], net.centres[at]];
    const ring = svg("circle", { class: "mr-surfer", r: radius + 3 });
    const jump = isOneClick && clicks > 0 && !byLink && before !== at;
    const path = net.curve(before, at, radii).map(point);
    stop?.();
    fill(
      net.moving,
      jump && svg("path", { class: "mr-jump", d: `M${path[0]}C${path.slice(1).join(" ")}` }),
      isOneClick && ring,
    );
    stop = tween(stepped ? milliseconds / 2 : 0, (t) => {
      const [cx, cy] = between(from, to, t);
      set(ring, { cx, cy });
    });

    const last = frames.at(-1);
    const compared = settled && last.total > 0 && (!fromStart || player.atEnd);
    patch(ledger, clicksPanel(frame));
    patch(
      plot,
      visitsPanel(graph, frame, compared ? last.ranks.map((rank) => rank / last.total) : null),
    );
    patch(standings, leadersPanel(story, plan.list, story.frames.length - 1, null));
    player.say(`Click ${clicks.toLocaleString("en")}`);
    patch(view.caption, surfing(graph, frame, isOneClick, compared));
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
  function arrange(milliseconds, flowing) {
    const { graph } = story;
    plan = planFor(view.room, story.leaders);
    set(view.stage, { viewBox: `0 0 ${plan.w} ${plan.h}` });
    [picture, ledger, plot, standings].forEach((layer, n) =>
      set(layer, { transform: `translate(${plan.places[n]})` }),
    );
    if (drawnGraph !== JSON.stringify([graph, plan.graph])) {
      const hadFocus = picture.contains(document.activeElement);
      const focused = Math.max(net?.vertices.indexOf(document.activeElement), 0);
      const largest = largestRadius(graph.names.length);
      const [padX, padY] = graph.names.length <= 12 ? [76, Math.max(62, largest + 2)] : [34, 26];
      linked = graph.names.map((_, i) => linksInWords(graph, i));
      const onLink = (u, v) => (editing ? edit({ cut: [u, v] }) : choose(v));
      net = network(picture, graph, { ...plan.graph, padX, padY, largest }, { onVertex, onLink });
      if (hadFocus) net.vertices[focused]?.focus();
      drawnGraph = JSON.stringify([graph, plan.graph]);
    }
    paint(milliseconds, flowing);
  }

  function draw(next) {
    const { graph } = next;
    const sameLayout =
      String(story?.graph.names) === String(graph.names) &&
      String(story?.graph.spots) === String(graph.spots);
    if (!sameLayout) [chosen, existing, radii, seen] = [null, null, null, fromStart ? 0 : Infinity];
    if (!sameLayout || !next.walk.length) press(surfer, false);
    const position = Math.min(player.atEnd || !sameLayout ? Infinity : player.position, seen);
    whole = next;
    story = withBadges(soFar(whole, seen));
    patch(view.error, story.error);
    if (!isPressed(surfer)) player.reset(whole.frames.length, position);
    surfer.hidden = !whole.walk.length;
    edited.hidden = !(edit && graph.code);
    if (code.textContent !== graph.code) fill(code);
    view.body.hidden = view.caption.hidden = view.note.hidden = !story.frames.length;
    set(view.root, { "data-damping": story.damping, "data-variant": story.variant });
    arrange(140);
  }

  function allowEdits(allowed) {
    editor.disabled = undo.disabled = !allowed;
    if (allowed || !editing) return;
    editing = press(editor, false);
    choose(null);
  }

  return { draw, allowEdits, notice, root: view.root, transport: player };
}
