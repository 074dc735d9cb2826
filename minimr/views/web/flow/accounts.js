// The panels beside the rank-flow graph: the ledger or one page's arithmetic, and the plot.

import { amount, classes, fit, label, measure, set, svg } from "../common/dom.js";
import { point } from "../common/geometry.js";

export const PANEL = 250;
const NAME = 56; // the room for a name at the end of a line

const ENTRIES = [
  ["passed", "passed along links"],
  ["stuck", "stuck in dead ends"],
  ["teleported", "teleported"],
  ["lost", "lost"],
];

const UNREAD = [
  "The shares could not be read,",
  "so only the total is known.",
  "Have the mapper yield each one",
  "as a float, page by page.",
];

export function ledgerPanel(frame, unit) {
  const isUnread = frame.number > 0 && !frame.flows;
  const started = frame.number > 0 && !isUnread;
  const inflow = started ? frame.passed + frame.stuck + frame.teleported : frame.total;
  const scale = PANEL / Math.max(unit, inflow, frame.total, 1e-300);
  const bar = (name, from, size) =>
    size > 0 &&
    svg("rect", { class: `mr-${name}`, x: from * scale, y: 30, width: size * scale, height: 18 });
  // What is stuck comes last, so that a loss is seen to eat it.
  const bars = started
    ? [
        bar("passed", 0, frame.passed),
        bar("teleported", frame.passed, frame.teleported),
        bar("stuck", frame.passed + frame.teleported, frame.stuck),
        bar("lost", Math.min(inflow, frame.total), Math.abs(frame.lost)),
      ]
    : bar("passed", 0, frame.total);

  const figure = (name, y, className, words) =>
    set(label(PANEL, y, `mr-end ${className}`, words), {
      "data-ledger": name,
      "data-value": frame[name],
    });
  const rows = ENTRIES.map(([name, words], row) => {
    const [y, value] = [74 + row * 24, frame[name]];
    const gained = name === "lost" && value < 0;
    const sign = name === "lost" && value > 0 ? "−" : row ? "+" : "";
    const tone = !value ? "mr-quiet" : name === "lost" ? "mr-alarm" : "";
    return [
      svg("rect", { class: `mr-${name}`, x: 1, y: y - 12, width: 13, height: 13, rx: 2 }),
      label(22, y, tone, gained ? "from nowhere" : words),
      figure(name, y, tone, !started ? "" : value ? `${sign} ${amount(Math.abs(value))}` : "0"),
    ];
  });
  return [
    label(0, 18, "mr-heading", frame.number ? `Ledger of iteration ${frame.number}` : "Ledger"),
    svg("rect", { class: "mr-track", y: 30, width: PANEL, height: 18 }),
    !isUnread && bars,
    isUnread ? UNREAD.map((words, row) => label(0, 74 + row * 22, "mr-quiet", words)) : rows,
    svg("path", { class: "mr-rule", d: `M0,157H${PANEL}` }),
    label(22, 177, "mr-strong", "total rank"),
    figure("total", 177, "mr-strong", amount(frame.total)),
  ];
}

/** What a page was sent: its largest shares as [where from, how much], and the sum of them all. */
export function sharesOf({ frames, graph }, position, page, most) {
  const { flows, formula } = frames[position];
  const all = graph.links
    .flatMap(([u, v], k) =>
      v === page && flows[k] ? [[`from ${graph.shortNames[u]}`, flows[k]]] : [],
    )
    .sort((a, b) => b[1] - a[1]);
  const unseen = formula?.unseen[page] ?? 0;
  const sum = (some) => some.reduce((total, [, share]) => total + share, unseen);
  const shares = all.slice(0, all.length > most || unseen ? most - 1 : most);
  const rest = all.slice(shares.length);
  if (unseen || rest.length)
    shares.push([`from ${unseen ? "others" : `${rest.length} more`}`, sum(rest)]);
  return { shares, received: sum(all) };
}

/** One page's shares, times the damping, plus the teleport, as a sum in a column. */
export function arithmeticPanel(story, position, page) {
  const { formula, ranks } = story.frames[position];
  const { shares, received } = sharesOf(story, position, page, 3);
  const times = formula.times === story.damping ? `damping ${story.damping}` : formula.times;
  const rows = [
    ...shares.map(([words, share]) => [words, share, "mr-quiet"]),
    ["received", received, "", shares.length > 0],
    [`× ${times}`, received * formula.times, ""],
    ...Object.entries(formula.added).map(([part, size]) => [`+ ${part}`, size, ""]),
    ["= new rank", ranks[page], "mr-strong", true],
  ];
  const row = ([words, value, tone, isSum], n) => {
    const y = 42 + n * 21;
    return [
      isSum && svg("path", { class: "mr-rule", d: `M0,${y - 15.5}H${PANEL}` }),
      label(0, y, tone, fit(words, PANEL - 70, 15)),
      set(label(PANEL, y, `mr-end ${tone}`, amount(value)), {
        "data-term": words,
        "data-value": value,
      }),
    ];
  };
  const heading = fit(`New rank of ${story.graph.shortNames[page]}`, PANEL, 16, 700);
  return [label(0, 18, "mr-heading", heading), rows.map(row)];
}

/** A label for each line's end, shared by pages that tie, and moved just clear of the others. */
function endLabels(pages, names, height, [top, bottom], chosen) {
  const ties = Map.groupBy(pages, (page) => (page === chosen ? "" : height(page).toFixed(3)));
  const labels = [...ties.values()].map(([page, ...others]) => {
    const all = [page, ...others].map((each) => names[each]).join(", ");
    const more = others.length ? ` +${others.length}` : "";
    const short = fit(names[page], NAME - measure(more, 13), 13) + more;
    return { page, words: measure(all, 13) <= NAME ? all : short, y: height(page) };
  });
  labels.sort((a, b) => a.y - b.y);
  labels.reduceRight((below, each) => (each.y = Math.min(each.y, below - 14)), bottom + 14);
  labels.reduce((above, each) => (each.y = Math.max(each.y, above + 14)), top - 14);
  return new Map(labels.map((each) => [each.page, each]));
}

export function convergencePanel({ frames, graph, badges, isPartial }, position, chosen) {
  const [left, right, top, bottom] = [34, PANEL - NAME - 12, 38, 196];
  const last = frames.at(-1);
  const skips = last.number > frames.length - 1; // the last frame is many iterations on
  const steps = Math.max(frames.length - 1, isPartial ? 8 : 1) + (skips ? 4 : 0);
  const x = (i) =>
    left + ((i + (skips && i === frames.length - 1 ? 4 : 0)) / steps) * (right - left);
  const peak = Math.max(...frames.flatMap((frame) => frame.ranks), 1e-300);
  const magnitude = 10 ** Math.floor(Math.log10(peak));
  const ceiling =
    [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((n) => n * magnitude * 1.001 >= peak) * magnitude;
  const y = (rank) => bottom - (Math.max(rank, 0) / ceiling) * (bottom - top);

  const leaders = [...graph.names.keys()]
    .sort((a, b) => last.ranks[b] - last.ranks[a])
    .slice(0, graph.names.length > 12 ? 6 : 12);
  const pages = chosen === null ? leaders : [chosen, ...leaders.filter((page) => page !== chosen)];
  const tip = x(frames.length - 1);
  const end = (page) => y(last.ranks[page]);
  const names = graph.shortNames.map((name, i) =>
    badges[i] && (name !== graph.names[i] || measure(name, 13) > NAME) ? `no. ${badges[i]}` : name,
  );
  const labels = endLabels(pages, names, end, [top - 6, bottom], chosen);
  const series = pages.map((page) => {
    const points = frames.map((frame, i) => point([x(i), y(frame.ranks[page])]));
    const named = labels.get(page);
    const solid = skips ? points.slice(0, -1) : points;
    return svg(
      "g",
      {
        class: classes("mr-series", {
          lit: page === chosen,
          dim: chosen !== null && page !== chosen,
        }),
      },
      [
        svg("path", { d: `M${solid.join("L")}` }),
        skips && svg("path", { class: "mr-skip", d: `M${points.slice(-2).join("L")}` }),
        svg("circle", { cx: x(position), cy: y(frames[position].ranks[page]), r: 3 }),
        named && [
          svg("path", {
            class: "mr-leader",
            d: `M${tip + 3},${end(page)}L${tip + 10},${named.y}`,
          }),
          label(tip + 12, named.y + 4, "mr-small", named.words),
        ],
      ],
    );
  });
  const tick = (i) =>
    label(x(i), bottom + 17, "mr-small mr-quiet mr-middle", String(frames[i].number));
  const ticks = [0, 10, 20].filter((i) => i < frames.length - 1 && x(i) < tip - 30);
  return [
    label(0, 18, "mr-heading", "Rank, iteration by iteration"),
    svg("path", { class: "mr-rule", d: `M${left},${top}V${bottom}H${right}` }),
    svg("path", { class: "mr-cursor", d: `M${x(position)},${top - 6}V${bottom}` }),
    label(left - 6, top + 5, "mr-small mr-quiet mr-end", String(Number(ceiling.toPrecision(2)))),
    label(left - 6, bottom + 4, "mr-small mr-quiet mr-end", "0"),
    [...ticks, frames.length - 1].map(tick),
    series.reverse(),
  ];
}
