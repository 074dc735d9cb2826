// The traffic comparison: for each run, a bar for every round and one for the total.

import { clamp, count, fill, html, label, set, svg, wrap } from "../common/dom.js";
import { shell, transport } from "../common/shell.js";

const [NAMES, BAND] = [140, 84];

function band(row, i, scales) {
  const { pitch, tallest, largest, across, totals, whole } = scales;
  const hue = row.pregel ? "mr-hue1" : "mr-hue0";
  const bars = row.moved.map((moved, round) => {
    const [height, local] = [moved, row.local[round] ?? 0].map((n) => (52 * n) / tallest);
    const [x, width] = [NAMES + (round + 0.1) * pitch, pitch * 0.8];
    const words = moved.toLocaleString("en");
    return svg("g", {}, [
      svg("title", {}, `Round ${round + 1}: ${count(moved, "record")}`),
      svg("rect", { class: "mr-far", x, y: 74 - height, width, height: height - local }),
      local > 0 && svg("rect", { class: "mr-near", x, y: 74 - local, width, height: local }),
      round % scales.every === 0 && label(x + width / 2, 69 - height, "mr-small mr-middle", words),
    ]);
  });
  const [length, local] = [row.total, row.totalLocal].map(
    (n) => ((whole - 2 - totals) * n) / largest,
  );
  const share =
    i > 0 && scales.first > 0 && `  ${Math.round((100 * row.total) / scales.first)}% of the first`;
  return svg("g", { class: hue, "data-run": row.label }, [
    bars,
    svg("path", { class: "mr-rule", d: `M${NAMES},74.5h${across}` }),
    local > 0 && svg("rect", { class: "mr-near", x: totals, y: 52, width: local, height: 22 }),
    svg("rect", { class: "mr-far", x: totals + local, y: 52, width: length - local, height: 22 }),
    label(
      totals,
      44,
      "",
      svg("tspan", { class: "mr-heading" }, row.total.toLocaleString("en")),
      svg("tspan", { class: "mr-small mr-quiet" }, share),
    ),
  ]);
}

/** A run's name, and its bars if it `isShown`. */
function namedBand(row, i, scales, isShown) {
  const names = wrap(row.label, NAMES - 22, 15, 3);
  return svg("g", { transform: `translate(0,${26 + i * BAND})` }, [
    names.map((words, line) => label(0, 72 - (names.length - 1 - line) * 19, "mr-strong", words)),
    isShown ? band(row, i, scales) : label(NAMES, 72, "mr-heading mr-quiet", "?"),
  ]);
}

function chart(rows, whole, shown) {
  const totals = Math.round(whole * 0.73);
  const across = totals - NAMES - 30;
  const rounds = Math.max(...rows.map((row) => row.moved.length), 1);
  const tallest = Math.max(...rows.flatMap((row) => row.moved), 1);
  const pitch = Math.min(across / rounds, 70);
  const every = Math.ceil((tallest.toLocaleString("en").length * 7.5 + 8) / pitch);
  const largest = Math.max(...rows.map((row) => row.total), 1);
  const scales = { pitch, every, tallest, largest, across, totals, whole, first: rows[0].total };
  const bottom = 34 + rows.length * BAND;
  const tick = (round) =>
    round % Math.ceil(24 / pitch) === 0 &&
    label(NAMES + (round + 0.5) * pitch, bottom, "mr-small mr-quiet mr-middle", String(round + 1));
  return [
    label(NAMES, 18, "mr-heading", "In each round"),
    label(totals, 18, "mr-heading", "In all"),
    rows.map((row, i) => namedBand(row, i, scales, i < shown)),
    label(NAMES - 8, bottom, "mr-small mr-quiet mr-end", "round"),
    shown > 0 && Array.from({ length: rounds }, (_, round) => tick(round)),
  ];
}

/** From the start, the runs appear one at a time. */
export function drawView(parent, { rows, note, fromStart }) {
  const player = transport("Runs shown", paint, () => 2000);
  const tools = fromStart ? player.controls : [];
  const view = shell(parent, "traffic", { tools, heading: () => "Records moved", onResize: paint });
  const pale = "The faint part of a Pregel bar is messages that never leave their worker. ";
  const lesson = " MapReduce shuffles every record that is mapped; Pregel moves only messages.";

  function paint() {
    const whole = clamp(view.room.w || 900, 600, 900);
    const viewBox = `0 0 ${whole} ${42 + rows.length * BAND}`;
    fill(set(view.stage, { viewBox }), chart(rows, whole, player.position));
    player.say(`${player.position} of ${count(rows.length, "run")}`);
    fill(view.caption, html("b", {}, "Records moved."), player.atEnd && lesson);
    fill(
      view.note,
      rows.slice(0, player.position).some((row) => row.totalLocal) && pale,
      player.atEnd && note,
    );
  }
  if (!fromStart) view.root.firstChild.prepend(view.caption);
  player.reset(rows.length + 1, fromStart ? 0 : rows.length);
  paint();
  return player;
}
