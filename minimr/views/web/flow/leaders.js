// The highest-ranked pages by their whole names. Each has the same badge as its circle.

import { amount, classes, label, svg, wrap } from "../common/dom.js";
import { badge } from "../common/network.js";

const [LINE, HEADING, FIGURE] = [19, 28, 62];

/** Where each leader's row goes, in so many columns: {rows, height, width of a column}. */
export function leaderRows(leaders, width, columns) {
  const each = (width - 24 * (columns - 1)) / columns;
  const perColumn = Math.ceil(leaders.length / columns);
  const bottoms = Array(columns).fill(HEADING);
  const rows = leaders.map((leader, place) => {
    const column = Math.floor(place / perColumn);
    const name = leader.page === null ? `${leader.name} (not drawn)` : leader.name;
    const lines = wrap(name, each - 30 - FIGURE, 15, 6);
    const row = { x: column * (each + 24), y: bottoms[column], lines };
    bottoms[column] += lines.length * LINE + 4;
    return row;
  });
  return { rows, width: each, height: leaders.length ? Math.max(...bottoms) + 2 : 0 };
}

export function leadersPanel({ leaders, frames }, { rows, width }, position, chosen) {
  const row = ({ x, y, lines }, place) => {
    const { name, page, ranks } = leaders[place];
    const rank = page === null ? ranks[position] : frames[position].ranks[page];
    const about = {
      class: classes("mr-standing", { lit: page !== null && page === chosen }),
      transform: `translate(${x},${y})`,
      "data-leader": name,
      "data-page": page,
    };
    return svg("g", about, [
      svg("rect", { class: "mr-target", y: -2, width, height: lines.length * LINE + 4, rx: 5 }),
      badge([11, 9], place + 1),
      lines.map((words, n) => label(30, 14 + n * LINE, null, words)),
      label(width - 4, 14, "mr-end mr-strong", rank === null ? "gone" : amount(rank)),
    ]);
  };
  return (
    rows.length > 0 && [label(0, 18, "mr-heading", "Leaders, in their final order"), rows.map(row)]
  );
}
