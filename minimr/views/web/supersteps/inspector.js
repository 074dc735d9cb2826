// The words of the superstep view: its caption, its side panel, and one vertex's own story.

import { count, html, svg } from "../common/dom.js";
import { outline } from "../common/network.js";

const strong = (words, className) => html("b", { class: className }, words);
const vertexCount = (number) => count(number, "vertex", "vertices");

export function superstepStory(data, frame, last) {
  const sent = frame.sent[0] + frame.sent[1];
  if (frame.isStart) return [strong("No vertex has run yet."), " All of them run in superstep 0."];
  if (frame.crashed !== null) {
    const lost = strong(`Worker ${frame.crashed} crashed, and its vertices are lost.`, "mr-alarm");
    return [
      lost,
      ` This superstep does not count: every worker goes back to the checkpoint at superstep ${frame.rolledBackTo}.`,
    ];
  }
  const ran =
    frame.active === frame.everyone
      ? `All ${vertexCount(frame.active)}`
      : `${frame.active.toLocaleString("en")} of ${vertexCount(frame.everyone)}`;
  const did = `${ran} ran and sent ${sent ? count(sent, "message") : "no messages"}.`;
  if (frame.restored)
    return [
      strong("Rolled back to the checkpoint."),
      ` Values, edges and inboxes are as they were then. ${did}`,
    ];
  if (frame.again) return [strong("Doing the lost work again."), ` ${did}`];
  if (!last)
    return [
      strong(did),
      sent > 0 && ` ${sent > 1 ? "They" : "It"} will be read in superstep ${frame.number + 1}.`,
    ];
  const halted = data.stoppedBy === "halted";
  return [
    strong(did),
    halted
      ? " All have halted and nothing is in flight, so the run is over."
      : " The run stops here because it has reached max_steps.",
  ];
}

function facts(title, rows) {
  const row = ([name, value]) =>
    html("div", { class: "mr-fact", "data-fact": name }, html("span", {}, name), strong(value));
  return (
    rows.length > 0 && html("section", {}, html("div", { class: "mr-title" }, title), rows.map(row))
  );
}

function swatch(element, words) {
  return html(
    "span",
    { class: "mr-key" },
    svg("svg", { viewBox: "-10 -10 20 20" }, element),
    words,
  );
}

function legend(workers) {
  const vertex = (worker, state) =>
    svg(
      "g",
      { class: `mr-vertex mr-hue${worker} ${state}` },
      svg("path", { d: outline(worker, 7.5) }),
    );
  const message = (kind) =>
    svg(
      "g",
      { class: `mr-message ${kind}` },
      svg("rect", { x: -9, y: -6, width: 18, height: 12, rx: 6 }),
    );
  return html("section", { class: "mr-legend" }, [
    Array.from({ length: Math.min(workers, 8) }, (_, worker) =>
      swatch(vertex(worker, "ran"), `worker ${worker}`),
    ),
    html("hr"),
    swatch(vertex(0, "ran"), "ran, still active"),
    swatch(vertex(0, "ran halted"), "ran, then halted"),
    swatch(vertex(0, "halted"), "asleep"),
    html("hr"),
    swatch(message(""), "message within a worker"),
    swatch(message("remote"), "message between workers"),
  ]);
}

export function overview(data, frame) {
  const [[local, remote], combined] = [frame.sent, frame.combined[0] + frame.combined[1]];
  const traffic = [
    ["within a worker", local],
    ["between workers", remote],
  ];
  if (combined !== local + remote) traffic.push(["left after combining", combined]);
  return [
    facts(
      "Messages",
      traffic.map(([name, number]) => [name, number.toLocaleString("en")]),
    ),
    facts("Aggregators, for the next superstep", frame.aggregated),
    facts("Counters", frame.counters),
    frame.vertices && [
      legend(data.workers),
      html("div", { class: "mr-quiet" }, "Select a vertex to look inside it."),
    ],
  ];
}

export function inspect(name, vertex, frame) {
  const title = html("div", { class: "mr-title mr-name" }, name);
  if (!vertex)
    return [
      title,
      frame.vertices
        ? "It does not exist in this superstep."
        : "It was not traced in this superstep.",
    ];
  const about = (words) =>
    html("div", { class: "mr-quiet" }, `On worker ${vertex.worker}. ${words}`);
  if (vertex.worker === frame.crashed) return [title, about("Lost in the crash.")];
  if (frame.isStart)
    return [title, about("It has not run yet."), facts("Value", [["at the start", vertex.value]])];
  if (!vertex.inbox)
    return [
      title,
      about("Asleep: it has halted, and no message came to wake it."),
      facts("Value", [["still", vertex.value]]),
    ];
  const tray = (heading, total, items) => {
    const more =
      total > items.length && html("span", { class: "mr-quiet" }, `${total - items.length} more`);
    const listed = items.map((words) => html("span", { class: "mr-letter" }, words));
    const empty = html("span", { class: "mr-quiet" }, frame.sampled ? "none traced" : "empty");
    return html(
      "section",
      { "data-tray": heading },
      html("div", { class: "mr-title" }, heading),
      total ? [listed, more] : empty,
    );
  };
  return [
    title,
    about(vertex.halted ? "It ran, and voted to halt." : "It ran, and stays active."),
    tray("Inbox", vertex.read, vertex.inbox),
    facts("Value", [
      ["before", vertex.before],
      ["after", vertex.value],
    ]),
    tray(
      "Outbox",
      vertex.sent,
      vertex.outbox.map(([to, message]) => `${message} → ${to}`),
    ),
  ];
}
