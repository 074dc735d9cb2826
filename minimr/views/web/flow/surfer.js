// The panels for the random surfer: the clicks so far, and each page's share of the visits.

import { amount, fit, label, set, svg } from "../common/dom.js";
import { PANEL } from "./accounts.js";

export function clicksPanel({ clicks, teleports }) {
  const rows = [
    ["followed a link", clicks - teleports, ""],
    ["teleported", teleports, ""],
    ["clicks", clicks, "mr-strong"],
  ];
  return [
    label(0, 18, "mr-heading", "The surfer so far"),
    svg("path", { class: "mr-rule", d: `M0,80H${PANEL}` }),
    rows.map(([words, number, tone], n) => [
      label(0, 46 + n * 26, tone, words),
      label(PANEL, 46 + n * 26, `mr-end ${tone}`, number.toLocaleString("en")),
    ]),
  ];
}

/** `shares` are those of the rank, if they may be shown. Each is a mark on its page's bar. */
export function visitsPanel(graph, { clicks, visits }, shares) {
  const visited = visits.map((number) => number / (clicks + 1));
  const most = [...visits.keys()].sort((a, b) => visits[b] - visits[a]).slice(0, 11);
  const [left, longest] = [52, PANEL - 104];
  const scale = longest / Math.max(...visited, ...(shares ?? []));
  const bar = (page, n) => {
    const y = 30 + n * 16;
    const figure = label(PANEL, y + 11, "mr-small mr-end", amount(visited[page]));
    return [
      label(left - 6, y + 11, "mr-small mr-end", fit(graph.shortNames[page], left - 6, 13)),
      svg("rect", {
        class: "mr-passed",
        x: left,
        y: y + 2,
        width: visited[page] * scale,
        height: 10,
      }),
      shares && svg("path", { class: "mr-mark", d: `M${left + shares[page] * scale},${y}v14` }),
      set(figure, { "data-visited": graph.names[page] }),
    ];
  };
  return [label(0, 18, "mr-heading", "Share of the visits"), most.sort((a, b) => a - b).map(bar)];
}
