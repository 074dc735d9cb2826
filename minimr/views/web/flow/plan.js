// Where the graph, the ledger, the plot and the leaders go, for the room that there is.

import { PANEL } from "./accounts.js";
import { leaderRows } from "./leaders.js";

const [WIDE, TALL, NARROW, LIST] = [900, 440, 530, 400];

/** The panels on the right, and the leaders underneath. */
function leadersBelow(leaders, w = WIDE, least = 0) {
  const list = leaderRows(leaders, w, 2);
  const h = Math.max(TALL + list.height, least);
  return sideBySide(w, h, { x: 0, w: w - PANEL - 24, h: h - list.height }, list, h - list.height);
}

/** The leaders on the left, which suits a wide screen. */
function leadersBeside(leaders, w = WIDE + LIST - 100, least = 0) {
  const list = leaderRows(leaders, LIST, 1);
  const h = Math.max(TALL, list.height, least);
  return sideBySide(w, h, { x: LIST + 10, w: w - PANEL - LIST - 34, h }, list, 0);
}

function sideBySide(w, h, graph, list, listTop) {
  const [x, slack] = [w - PANEL - 4, (graph.h - TALL) / 3];
  return {
    w,
    h,
    graph,
    list,
    places: [
      [graph.x, 0],
      [x, slack],
      [x, 212 + 2 * slack],
      [0, listTop],
    ],
  };
}

/** One above another, so that nothing has to shrink. */
function stacked(leaders) {
  const list = leaderRows(leaders, NARROW, 1);
  const top = 420 + list.height;
  const places = [
    [0, 0],
    [0, top],
    [NARROW - PANEL, top],
    [0, 414],
  ];
  return { w: NARROW, h: top + 220, graph: { w: NARROW, h: 410 }, list, places };
}

/** `room` is {w, h} in pixels. In a notebook there is no limit to its height, and h is 0. */
export function planFor(room, leaders) {
  if (!room.h) return room.w > 0 && room.w < 700 ? stacked(leaders) : leadersBelow(leaders);
  const ways = leaders.length ? [leadersBelow, leadersBeside] : [leadersBelow];
  const scales = ways.map((way) => {
    const { w, h } = way(leaders);
    return Math.min(room.w / w, room.h / h);
  });
  const scale = Math.max(...scales);
  return ways[scales.indexOf(scale)](
    leaders,
    Math.round(room.w / scale),
    Math.round(room.h / scale),
  );
}
