// The step view: a MapReduce run by phase and by iteration, and where each record came from.

import { BUCKET_STORIES, bucketColumns, pairsOfKey, route } from "./buckets.js";
import { drawColumns, rowsOf } from "./columns.js";
import { clamp, count, fill, html, prefersStillness, set } from "../common/dom.js";
import { button, isPressed, shell, toggle, transport } from "../common/shell.js";

const HUES = 8;
const STORIES = {
  input: ["The input is cut into splits,", " one for each map task."],
  mapped: ["The mapper runs once on each record,", " and emits (key, value) pairs."],
  combined: ["The combiner merges each map task's own pairs,", " so that fewer cross the network."],
  shuffled: [
    "The shuffle brings each key's values together,",
    " and the key decides which reducer gets them.",
  ],
  output: ["The reducer runs once on each group,", " in key order."],
};

/** For each column, the records that led to the chosen row or that it led to. */
function lineage(columns, { column, row }) {
  const lit = columns.map(() => new Set());
  lit[column] = new Set(row.ids);
  for (let c = column; c > 0; c -= 1) {
    lit[c - 1] = new Set([...lit[c]].flatMap((id) => columns[c].records[id][3]));
  }
  for (let c = column + 1; c < columns.length; c += 1) {
    columns[c].records.forEach(
      ([, , , sources], id) => sources.some((s) => lit[c - 1].has(s)) && lit[c].add(id),
    );
  }
  return lit;
}

/** Where the chosen row came from and went. It is `isWhole` if the last column may be spoken of. */
function provenance({ columns, sampled }, { column, row }, lit, isWhole) {
  const { stage, records } = columns[column];
  const what = html(
    "b",
    {},
    stage === "shuffled" ? `The group ${row.key}` : `${row.key} → ${records[row.ids[0]][1]}`,
  );
  const last = columns.length - 1;
  // The trace cannot tell which of an object's records made what it emitted.
  const unsure = columns.map((each, c) => [...lit[c]].some((id) => each.records[id][5]));
  const [back, forward] = [unsure.slice(0, column + 1), unsure.slice(column + 1)].map((some) =>
    some.includes(true),
  );
  const any = (size) => (size > 1 ? "any of these " : "");
  const inputs = count(lit[0].size, "input record");
  const results = count(lit[last].size, "result");
  const came = back ? ` may have come from ${any(lit[0].size)}${inputs}` : ` came from ${inputs}`;
  const went = forward
    ? `may have gone into ${any(lit[last].size)}${results}`
    : `went into ${results}`;
  const ending = [
    ".",
    (back || forward) && " An object can remember every record that it has seen.",
    sampled && " That is within the sample; there may be more.",
  ];
  if (!isWhole) return [what, column ? came : " is an input record", ending];
  if (column === 0 && unsure[1]) return [what, ` ${went}`, ending];
  if (column === 0)
    return [what, ` made the mapper emit ${count(lit[1].size, "pair")}, which ${went}`, ending];
  if (column < last) return [what, `${came}, and ${went}`, ending];
  if (back) return [what, came, ending];
  const values =
    stage === "output" ? `${count(lit[last - 1].size, "value")}, which came from ` : "";
  return [what, ` was made from ${values}${inputs}`, ending];
}

/** A column that has not been reached, in a view that gives nothing away. */
function unseen(column) {
  const tasks = Object.fromEntries(Object.keys(column.tasks).map((task) => [task, 0]));
  return { ...column, tasks, records: [], rows: [], crashed: [], total: 0 };
}

function phaseStory({ columns }, phase) {
  const [lead, rest] = STORIES[columns[phase].stage];
  const crashes = columns
    .slice(0, phase + 1)
    .filter((_, c) => c === phase || phase === columns.length - 1)
    .flatMap(({ crashed, stage }) =>
      crashed.map(({ task }) => `${stage === "mapped" ? "map task" : "reducer"} ${task}`),
    );
  if (crashes.length) {
    const who = [...new Set(crashes)].join(" and ").replace(/^./, (letter) => letter.toUpperCase());
    return [
      html("b", { class: "mr-alarm" }, `${who} crashed.`),
      " A crashed attempt's output and counters are thrown away, and the task is run again.",
    ];
  }
  const hint = phase === columns.length - 1 && columns[phase].rows.length > 0;
  return [html("b", {}, lead), rest, hint && " Select a result to see where it came from."];
}

function tally(title, entries) {
  const item = ([name, value, own]) =>
    html("span", { class: own ? "mr-own" : null }, `${name} `, html("b", {}, value));
  return (
    entries.length > 0 &&
    html("div", { class: "mr-tally" }, html("i", {}, title), entries.map(item))
  );
}

/** The new column's rows slide in from the rows that made them. */
function arrive(places) {
  for (const { element, origin, x, y, local } of new Set(places.values())) {
    const from = origin ? `${origin.x - x}px,${origin.y - y + local}px` : `0,${local}px`;
    const path = [
      { transform: `translate(${from})`, opacity: 0.2 },
      { transform: `translate(0,${local}px)` },
    ];
    element.animate(path, { duration: 800, easing: "ease-in-out" });
  }
}

/** The same record in another iteration. A pair on its way has no name to be known by. */
function sameRecord(before, after, { column, row }) {
  const alike = (columns) => columns[column].rows.filter(({ key }) => key === row.key);
  const isNamed = !["mapped", "combined", "bucketed", "fetched"].includes(after[column].stage);
  const isAlone = alike(before).length === 1 && alike(after).length === 1;
  return isNamed && isAlone ? { column, row: alike(after)[0] } : null;
}

export function drawView(parent, run) {
  let data;
  let phases = run.iterations[0]?.columns.length;
  // The furthest position so far: among the phases, and among the steps of the shuffle.
  const seen = { false: run.fromStart ? 0 : Infinity, true: run.fromStart ? 0 : Infinity };
  const hues = new Map();
  const state = {
    chosen: null,
    pages: new Map(),
    hue: (key) => (hues.has(key) ? `mr-hue${hues.get(key) % HUES}` : ""),
    choose(chosen) {
      state.chosen = chosen;
      // Other columns go back to their first page, which is where the lit rows are.
      state.pages = new Map(
        [...state.pages].filter(([name]) => name.startsWith(`${chosen?.column},`)),
      );
      paint();
    },
    turn(name) {
      state.pages.set(name, (state.pages.get(name) ?? 0) + 1);
      paint();
    },
  };

  const player = transport(
    "Phase",
    (_, stepped) => move(stepped),
    () => 2000,
  );
  const leap = (words, name, by) =>
    button(
      words,
      () => {
        const to = player.position + by * phases;
        if (to >= 0 && to < run.iterations.length * phases) player.go(to);
      },
      { "aria-label": name },
    );
  const leaps = [
    leap("‹ Iteration", "Previous iteration", -1),
    leap("Iteration ›", "Next iteration", 1),
  ];
  const finder = html("input", {
    type: "search",
    placeholder: "Find a key",
    "aria-label": "Find a key",
  });
  finder.oninput = () => {
    const { rows } = data.columns[state.phase];
    const wanted = finder.value;
    const row =
      rows.find(({ key }) => [wanted, `'${wanted}'`].includes(key)) ??
      rows.find(({ key }) => key.includes(wanted));
    state.pages.clear();
    state.choose(wanted && row ? { column: state.phase, row } : null);
  };
  const buckets = toggle("Buckets", (pressed) => {
    const number = Math.floor(player.position / phases);
    phases = pressed ? BUCKET_STORIES.length : run.iterations[0].columns.length;
    const [first, last] = [number * phases, (number + 1) * phases - 1];
    player.pause();
    player.reset(run.iterations.length * phases, clamp(seen[pressed], first, last));
    [data, state.chosen] = [null, null];
    state.pages.clear();
    move(false);
  });
  buckets.hidden = !run.iterations[0]?.columns.some(({ stage }) => stage === "shuffled");
  const view = shell(parent, "steps", {
    tools: [player.controls, leaps, finder, buckets],
    heading: () => player.status.textContent,
    onEscape: () => state.choose(null),
    onResize: () => data && paint(),
  });
  set(view.stage, { preserveAspectRatio: "xMidYMin" }); // so that it grows downwards on a projector
  const counters = view.root.appendChild(html("div"));

  function paint(stepped) {
    const inBuckets = isPressed(buckets);
    const furthest = (seen[inBuckets] = Math.max(seen[inBuckets], player.position));
    const reached = furthest - (player.position - (player.position % phases)); // in this iteration
    const columns = data.columns.map((column, c) => (c > reached ? unseen(column) : column));
    const isWhole = reached >= phases - 1;
    const focused = view.stage.contains(document.activeElement) && {
      ...document.activeElement.dataset,
    };
    state.phase = player.position % columns.length;
    state.sampled = data.sampled;
    if (state.chosen?.column > state.phase) state.chosen = null;
    state.lit = state.chosen && (inBuckets ? pairsOfKey : lineage)(columns, state.chosen);
    const width = clamp(view.room.w || 900, 180 * phases, 900);
    const { elements, height, places } = drawColumns(columns, state, width);
    fill(set(view.stage, { viewBox: `0 0 ${width} ${height}` }), elements);
    view.stage.style.minWidth = `${0.75 * width}px`;
    view.body.scrollLeft =
      (view.body.scrollWidth * (state.phase + 1)) / phases - view.body.clientWidth;
    view.stage
      .querySelectorAll(".ahead [role=button]")
      .forEach((each) => set(each, { role: null, tabindex: null, "aria-pressed": null }));
    const items = [...view.stage.querySelectorAll("[role=button]")];
    const same = items.filter(({ dataset }) =>
      ["stage", "key", "value"].every((name) => dataset[name] === focused[name]),
    );
    const current =
      same.find((each) => each.matches(".chosen")) ??
      same[0] ??
      view.stage.querySelector(".now [role=button]");
    if (current) set(current, { tabindex: 0 });
    if (focused) current?.focus({ preventScroll: true });
    if (stepped && !prefersStillness()) arrive(places[state.phase]);

    const isOver = furthest >= run.iterations.length * phases - 1;
    const of = isOver ? ` of ${run.total.toLocaleString("en")}` : "";
    player.say(
      `${run.total > 1 ? `Iteration ${data.number}${of} · ` : ""}${columns[state.phase].title}`,
    );
    fill(view.caption, caption(columns, isWhole));
    fill(view.note, notes(isOver));
    fill(counters, tally("Params", data.params), isWhole && tally("Counters", data.counters));
    set(view.root, { "data-iteration": data.number, "data-phase": columns[state.phase].stage });
  }

  function caption(columns, isWhole) {
    const { chosen, lit, phase } = state;
    if (!isPressed(buckets))
      return chosen
        ? provenance({ ...data, columns }, chosen, lit, isWhole)
        : phaseStory(data, phase);
    if (chosen) return route(data.columns.at(-1), chosen.row.key);
    return [html("b", {}, BUCKET_STORIES[phase][0]), BUCKET_STORIES[phase][1]];
  }

  function notes(isOver) {
    const elsewhere = run.crashes.filter((number) => number !== data.number);
    const kept = run.iterations.length;
    return [
      run.remarks.map((each) => each && `${each} `),
      data.note,
      isOver && elsewhere.length > 0 && ` A task crashes in iteration ${elsewhere.join(", ")}.`,
      isOver && kept < run.total && ` Iterations ${kept} to ${run.total - 1} are left out.`,
    ];
  }

  function turnTo(iteration) {
    const stages = isPressed(buckets) ? bucketColumns(iteration.columns) : iteration.columns;
    const columns = stages.map((column) => ({ ...column, rows: rowsOf(column) }));
    state.chosen &&= sameRecord(data.columns, columns, state.chosen);
    data = { ...iteration, columns };
    for (const { rows } of columns.slice(1).reverse()) {
      for (const { key } of rows) if (!hues.has(key)) hues.set(key, hues.size);
    }
    finder.hidden = columns.every(({ rows }) => rows.length <= 32);
  }

  function move(stepped) {
    const iteration = run.iterations[Math.floor(player.position / phases)];
    if (iteration.number !== data?.number) turnTo(iteration);
    paint(stepped);
  }

  player.status.classList.toggle("iterated", run.total > 1);
  leaps.forEach((each) => (each.hidden = run.total < 2));
  view.body.hidden = view.caption.hidden = finder.hidden = !run.total;
  if (run.total) {
    player.reset(run.iterations.length * phases, run.fromStart ? 0 : phases - 1);
    move(false);
  } else {
    player.reset(0, 0);
    fill(view.note, "No iteration ran.");
  }
  return player;
}
