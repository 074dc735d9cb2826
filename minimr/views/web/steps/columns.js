// The step view's picture: a column for each stage, a box for each task, and wires between.

import { clamp, classes, count, fit, label, measure, set, svg, wrap } from "../common/dom.js";
import { choosable } from "../common/shell.js";

const [ROW, TEXT, TOP, LID] = [21, 13.5, 50, 24];
const MOST_TASKS = 5;
const REDUCING = ["fetched", "shuffled", "output"];
const OWNERS = {
  input: "split",
  mapped: "map task",
  combined: "map task",
  bucketed: "map task",
  fetched: "to reducer",
  shuffled: "to reducer",
  output: "reducer",
};

/** A column's rows, as {key, task, heading, ids}. In the shuffle a row is a group. */
export function rowsOf({ stage, records }) {
  const rows = [];
  records.forEach(([key, , task, , heading], id) => {
    const last = rows.at(-1);
    if (stage === "shuffled" && last?.key === key && last.task === task) last.ids.push(id);
    else rows.push({ key, task, heading, ids: [id] });
  });
  return rows;
}

/** The rows of one task that fit: a page of them, with what the selection lights coming first. */
function windowed(column, c, task, tasks, state) {
  const mine = column.rows.filter((row) => row.task === task);
  const longKeys = column.rows.some(({ key }) => key.length > 20) ? 1.5 : 0;
  const lines = longKeys + ({ input: 1.5, output: 1.5, shuffled: 2 }[column.stage] ?? 1);
  if (column.rows.length * lines <= 32) return { rows: mine, pages: 1 };
  const room = Math.max(3, Math.floor(20 / tasks / lines));
  const lit = (row) => row.ids.some((id) => state.lit?.[c].has(id));
  const own = state.chosen?.column === c;
  const ordered = own ? mine : [...mine.filter(lit), ...mine.filter((row) => !lit(row))];
  const pages = Math.max(Math.ceil(mine.length / room), 1);
  const name = `${c},${task}`;
  if (own && !state.pages.has(name) && mine.some(lit))
    state.pages.set(name, Math.floor(mine.findIndex(lit) / room));
  const page = (state.pages.get(name) ?? 0) % pages;
  return { rows: ordered.slice(page * room, (page + 1) * room), pages };
}

/** A long key gets lines of its own. Returns [its width, those lines, elements]. */
function keyChip(key, width) {
  const isLong = measure(key, TEXT, 700) > width * 0.55;
  const lines = wrap(key, width - 18, TEXT, 4, 700);
  const w = Math.max(...lines.map((words) => measure(words, TEXT, 700))) + 12;
  const height = lines.length * ROW - 3;
  const elements = [
    svg("rect", { class: "mr-chip", x: 3, y: 1.5, width: w, height, rx: 5 }),
    lines.map((words, i) => label(9, 15.5 + i * ROW, "mr-strong", words)),
  ];
  return isLong ? [0, lines.length, elements] : [w, 0, elements];
}

/** A record's value after its key, on as many as `most` lines. Returns [lines, elements]. */
function recordText(value, x, width, most) {
  const w = measure(value, TEXT);
  const below = most > 1 && w > width - x - 4 && (x > width * 0.3 || w < width - 13);
  const left = below ? 9 : x;
  const lines = wrap(value, width - left - 4, TEXT, below ? most - 1 : most);
  return [
    lines.length + below,
    lines.map((words, i) => label(left, 15.5 + (i + below) * ROW, "mr-value", words)),
  ];
}

/** A group's values as a run of tokens, lit one by one. Returns [lines, elements]. */
function groupText(column, row, lit, start, width, most, sampled) {
  const ids =
    row.ids.length > 8 && lit ? row.ids.toSorted((a, b) => lit.has(b) - lit.has(a)) : row.ids;
  const parts = [];
  let [x, line] = [start, 0];
  for (const [n, id] of ids.entries()) {
    const value = column.records[id][1];
    const spare = (at) => (at === most - 1 && n < ids.length - 1 ? 34 : 3); // for "+2"
    if (x + Math.min(measure(value, TEXT) + 8, width - 12) > width - spare(line)) {
      if (line === most - 1) {
        parts.push(
          label(x + 1, 15.5 + line * ROW, "mr-quiet", sampled ? "…" : `+${ids.length - n}`),
        );
        break;
      }
      [x, line] = [9, line + 1];
    }
    const room = width - x - 8 - spare(line);
    const pieces = wrap(value, room, TEXT, clamp(most - line - 1, 1, 3));
    const w = Math.max(...pieces.map((words) => measure(words, TEXT))) + 8;
    const token = svg("rect", {
      class: "mr-token",
      x,
      y: 2 + line * ROW,
      width: w,
      height: pieces.length * ROW - 4,
      rx: 3,
    });
    const dim = lit && !lit.has(id) && row.ids.some((other) => lit.has(other));
    const written = pieces.map((words, i) =>
      label(x + 4, 15.5 + (line + i) * ROW, "mr-value", words),
    );
    parts.push(svg("g", { class: classes("", { dim }) }, token, written));
    x = pieces.length > 1 ? width : x + w + 3;
    line += pieces.length - 1;
  }
  return [line + 1, parts];
}

function drawRow(column, c, row, width, state) {
  const [keyWidth, keyLines, chip] = keyChip(row.key, width);
  const values = row.ids.map((id) => column.records[id][1]);
  const roomy = column.rows.length <= 12;
  const [valueLines, words] =
    column.stage === "shuffled"
      ? groupText(column, row, state.lit?.[c], keyWidth + 7, width, roomy ? 6 : 2, state.sampled)
      : recordText(
          values[0],
          keyWidth + 9,
          width,
          roomy ? 3 : ["input", "output"].includes(column.stage) ? 2 : 1,
        );
  const lines = keyLines + valueLines;
  const value = svg("g", { transform: `translate(0,${keyLines * ROW})` }, words);
  const lit = row.ids.some((id) => state.lit?.[c].has(id));
  const chosen = state.chosen?.column === c && state.chosen.row === row;
  const about = `${row.key}: ${values.slice(0, 30).join(", ")}`;
  const attributes = {
    ...choosable(null, false, () => state.choose(chosen ? null : { column: c, row })),
    class: classes(`mr-row ${state.hue(row.key)}`, { lit, chosen, dim: state.lit && !lit }),
    "aria-pressed": chosen,
    "data-stage": column.stage,
    "data-key": row.key,
    "data-value": values.join(" "),
  };
  const back = svg("rect", { class: "mr-back", width, height: lines * ROW, rx: 5 });
  return {
    row,
    height: lines * ROW,
    element: svg("g", attributes, svg("title", {}, about), back, chip, value),
  };
}

function taskBox(className, title, width, height, ...inside) {
  const frame = svg("rect", { class: "mr-box", x: -3, width: width + 6, height, rx: 8 });
  return svg(
    "g",
    { class: className },
    frame,
    label(5, 16, "mr-small mr-lid", fit(title, width - 6, 13)),
    inside,
  );
}

function crashedBox(column, attempt, width) {
  const lost = attempt.lost.map(([key, value], i) =>
    label(9, 55 + i * 18, "mr-void", fit(`${key}  ${value}`, width - 14, TEXT)),
  );
  if (attempt.more)
    lost.push(label(9, 55 + lost.length * 18, "mr-small mr-quiet", `${attempt.more} more`));
  const height = 45 + lost.length * 18;
  const after = label(5, 35, "mr-small mr-lid", `after ${attempt.after}`);
  const box = taskBox(
    "mr-crashed",
    `✕ ${OWNERS[column.stage]} ${attempt.task} crashed`,
    width,
    height,
    after,
    lost,
  );
  return { height, element: set(box, { "data-crashed": attempt.task }) };
}

/** One task's part of a column: {lost: its crashed attempts, element, height, rows}. */
function drawTask(column, c, task, tasks, width, state) {
  const { rows, pages } = windowed(column, c, task, tasks, state);
  let y = LID;
  const captions = [];
  const drawn = rows.map((row, n) => {
    if (row.heading && row.heading !== rows[n - 1]?.heading) {
      captions.push(label(9, y + 15, "mr-small mr-quiet mr-cleanup", row.heading));
      y += ROW;
    }
    const each = { ...drawRow(column, c, row, width, state), y };
    set(each.element, { transform: `translate(0,${y})` });
    y += each.height;
    return each;
  });
  const hidden = column.tasks[task] - rows.reduce((sum, row) => sum + row.ids.length, 0);
  const words =
    hidden > 0
      ? `${count(hidden, "more record")}${pages > 1 ? " ›" : ""}`
      : rows.length
        ? ""
        : "nothing";
  const more =
    words && label(9, y + 15, pages > 1 ? "mr-small mr-more" : "mr-small mr-quiet", words);
  if (pages > 1)
    set(more, {
      ...choosable(words, false, () => state.turn(`${c},${task}`)),
      "data-key": `more ${c},${task}`,
    });
  const lost = column.crashed
    .filter((each) => each.task === task)
    .map((each) => crashedBox(column, each, width));
  const title = `${OWNERS[column.stage]} ${task}${lost.length ? `, attempt ${lost.length + 1}` : ""}`;
  const height = y + (more ? ROW : 0) + 5;
  const contents = svg(
    "g",
    { class: "mr-contents" },
    captions,
    drawn.map((each) => each.element),
    more,
  );
  return { lost, height, rows: drawn, element: taskBox("mr-task", title, width, height, contents) };
}

/** The tasks that get a box: those that crashed or hold something lit, then the first. */
function tasksShown(columns, members, state) {
  const all = Object.keys(columns[members[0]].tasks).map(Number);
  const urgent = members.flatMap((c) => [
    ...[...(state.lit?.[c] ?? [])].map((id) => columns[c].records[id][2]),
    ...columns[c].crashed.map((attempt) => attempt.task),
  ]);
  const shown = [...new Set([...urgent, ...all])].slice(0, MOST_TASKS).sort((a, b) => a - b);
  return [shown, all.length - shown.length];
}

function wires(columns, places, width, state) {
  const drawn = new Map();
  places.slice(1, state.phase + 1).forEach((here, before) => {
    for (const [id, to] of here) {
      const [key, , , sources, , unsure] = columns[before + 1].records[id];
      for (const source of sources) {
        const from = places[before].get(source);
        if (!from) continue;
        to.origin ??= from;
        const [x0, x1] = [from.x + width + 3, to.x - 3];
        const [y0, y1, middle] = [from.y + ROW / 2, to.y + ROW / 2, (x0 + x1) / 2];
        const d = `M${x0},${y0}C${middle},${y0} ${middle},${y1} ${x1},${y1}`;
        const lit = state.lit?.[before + 1].has(id) && state.lit[before].has(source);
        if (lit || !drawn.has(d))
          drawn.set(
            d,
            classes(`mr-wire ${state.hue(key)}`, { lit, unsure, dim: state.lit && !lit }),
          );
      }
    }
  });
  return [...drawn].map(([d, className]) => svg("path", { d, class: className }));
}

/** Returns the elements, their height, and for each column where each record was put. */
export function drawColumns(columns, state, whole) {
  const gap = columns.length > 4 || whole < 800 ? 28 : 38;
  const shuffle = columns.findIndex(({ stage }) => REDUCING.includes(stage));
  const crossing = shuffle < 0 ? 0 : gap + 8; // the shuffle's wires need more room
  const width = Math.min((whole - 8 - crossing - gap * (columns.length - 1)) / columns.length, 380);
  const xOf = (c) => 4 + c * (width + gap) + (c >= shuffle ? crossing : 0);
  const places = columns.map(() => new Map());
  const groups = columns.map((column, c) =>
    svg(
      "g",
      {
        class: classes("mr-column", { now: c === state.phase, ahead: c > state.phase }),
        transform: `translate(${xOf(c)},0)`,
      },
      [
        label(0, 17, "mr-heading", `${c + 1}  ${column.title}`),
        set(
          label(
            0,
            37,
            "mr-small mr-quiet",
            count(column.total, column.stage === "shuffled" ? "value" : "record"),
          ),
          { "data-total": column.stage },
        ),
        svg("path", { class: "mr-rule", d: `M-3,43H${width + 3}` }),
      ],
    ),
  );

  // A map task's boxes stand level across its columns, and so do a reducer's.
  let bottom = TOP;
  for (const reducing of [false, true]) {
    const members = [...columns.keys()].filter(
      (c) => REDUCING.includes(columns[c].stage) === reducing,
    );
    if (!members.length) continue;
    const [tasks, omitted] = tasksShown(columns, members, state);
    let y = TOP + 2;
    for (const task of tasks) {
      const boxes = members.map((c) => drawTask(columns[c], c, task, tasks.length, width, state));
      const put = (box, m) =>
        groups[members[m]].append(set(box.element, { transform: `translate(0,${y})` }));
      boxes.forEach((box, m) =>
        box.lost.forEach((attempt) => {
          put(attempt, m);
          y += attempt.height + 6;
        }),
      );
      boxes.forEach((box, m) => {
        put(box, m);
        for (const each of box.rows) {
          const place = { x: xOf(members[m]), y: y + each.y, local: each.y, element: each.element };
          each.row.ids.forEach((id) => places[members[m]].set(id, place));
        }
      });
      y += Math.max(...boxes.map((box) => box.height)) + 10;
    }
    if (omitted)
      members.forEach((c) =>
        groups[c].append(label(5, y + 10, "mr-small mr-quiet", count(omitted, "more task"))),
      );
    bottom = Math.max(bottom, y + (omitted ? 18 : -6));
  }
  return { elements: [wires(columns, places, width, state), groups], height: bottom, places };
}
