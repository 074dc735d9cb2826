// What the rank-flow player's caption says.

import { amount, count, html } from "../common/dom.js";

const bold = (words) => html("b", {}, words);

export function narration({ frames, graph, settled, error }, position) {
  const frame = frames[position];
  if (!graph.pages) return "This graph has no pages.";
  if (frame.warning) return html("span", { class: "mr-alarm" }, frame.warning);
  if (position === 0) {
    const equal = new Set(frame.ranks).size === 1;
    const start = equal
      ? `Every page starts with rank ${amount(frame.ranks[0])}.`
      : "These are the starting ranks.";
    return [bold(start), " A circle's area is its page's rank."];
  }
  const moved = ` The ranks changed by ${amount(frame.change)} in all.`;
  if (position < frames.length - 1 || error)
    return [bold("Each page shares its rank among its links."), moved];
  const after = `after ${count(frame.number, "iteration")}.`;
  if (!settled) return [bold(`Still not settled ${after}`), moved];
  return [
    bold(`Settled ${after}`),
    " Area is rank. Press Play to watch it flow, or select a page.",
  ];
}

export function explanation({ frames, graph }, position, page) {
  const { flows, ranks } = frames[position];
  const [name, rank] = [bold(graph.names[page]), bold(amount(ranks[page] ?? 0))];
  const links = count(graph.outDegrees[page], "link");
  if (!flows)
    return [name, position ? " has " : " starts with ", rank, `, and ${links} to share it among.`];
  const shares = graph.links
    .flatMap(([u, v], k) => (v === page && flows[k] ? [[flows[k], graph.shortNames[u]]] : []))
    .sort((a, b) => b[0] - a[0]);
  const among = graph.pages > graph.names.length ? " by the pages shown" : "";
  const listed = shares.slice(0, 3).map(([share, from]) => `${amount(share)} from ${from}`);
  const rest = shares.slice(3).reduce((sum, [share]) => sum + share, 0);
  if (rest) listed.push(`${amount(rest)} from ${shares.length - 3} more`);
  const sent = ` was sent ${listed.join(", ") || "nothing"}${among}.`;
  return [name, sent, " With damping and teleporting, it now has ", rank, "."];
}

/** While links are being edited. `existing` is the link that the last two clicks asked for again. */
export function instructions({ frames, graph, settled, error }, chosen, existing) {
  const iterations = count(frames.at(-1).number, "iteration");
  const trouble =
    frames.at(-1).warning ?? (!settled && !error && `Still not settled after ${iterations}.`);
  const alarm = trouble && html("span", { class: "mr-alarm" }, `${trouble} `);
  if (chosen !== null)
    return [
      alarm,
      "Now click the page that ",
      bold(graph.names[chosen]),
      " should link to. It may link to itself.",
    ];
  if (existing) {
    const [from, to] = existing.map((page) => graph.names[page]);
    return [alarm, bold(`${from} already links to ${to}.`), " Click the arrow to remove it."];
  }
  return [
    alarm,
    bold("Click two pages"),
    " to link the first to the second, or ",
    bold("click an arrow"),
    " to remove it.",
  ];
}
