// The rank-flow player in a notebook. It plays by itself, and asks Python for each new story.

import { fill, set } from "../common/dom.js";
import { knobs } from "./knobs.js";
import { rankPlayer } from "./player.js";

const NO_PYTHON = "To change the damping or the graph, run this cell again. Play still works.";
const PATIENCE = 1000; // milliseconds, before saying why nothing is happening

export function drawView(parent, saved) {
  let [story, waiting, asked] = [saved, false, ""];
  let timer, fading;
  const requests = [];
  const link = () => window.minimrLinks?.get(saved.link);

  const panel = knobs((final) => {
    const isNew = JSON.stringify(panel.settings) !== asked;
    if (isNew && (final || story.quick)) ask({ settings: panel.settings });
    refresh();
  });
  const player = rankPlayer(parent, panel.bar, ask);

  /** One request is out at a time. Of the slider's moves in the meantime, the last is enough. */
  function ask(request) {
    if (request.settings && requests.at(-1)?.settings) requests.pop();
    if (request.settings) asked = JSON.stringify(request.settings);
    requests.push(request);
    sendNext();
  }

  function sendNext() {
    if (waiting || !requests.length) return;
    waiting = true;
    try {
      link().send(requests.shift());
    } catch {
      window.minimrLinks?.delete(saved.link); // its kernel has gone without a word
      onNews();
    }
    refresh();
  }

  function onNews() {
    const latest = JSON.parse(link()?.get("data") ?? "{}");
    const isNew = latest.number > story.number;
    if (isNew) player.draw((story = latest));
    if (isNew || !link()) waiting = false;
    if (!link()) requests.length = 0;
    if (!waiting && !requests.length) {
      panel.show(story.settings, story.choices);
      asked = JSON.stringify(panel.settings);
    }
    sendNext();
    refresh();
  }

  /** Never lets the picture pass for that of other settings. */
  function refresh() {
    const { damping, variant, graph } = panel.settings;
    const shown = story.settings;
    const moved = Math.abs(damping - shown.damping) > 0.005;
    const behind = waiting || moved || variant !== shown.variant || graph !== shown.graph;
    panel.bar.toggleAttribute("disabled", !link());
    player.allowEdits(Boolean(link()));
    set(player.root, { "data-linked": Boolean(link()) });
    // A quick drag is always a moment behind, and should not flicker.
    clearTimeout(fading);
    fading = setTimeout(() => set(player.root, { "data-behind": behind }), behind ? 300 : 0);
    const busy =
      `Waiting for Python. This is still ${shown.graph} at damping ${shown.damping}. ` +
      "If your code is in a loop, interrupt or restart the kernel.";
    const reason = !link() ? NO_PYTHON : waiting && busy;
    clearTimeout(timer);
    if (reason) timer = setTimeout(() => fill(player.notice, reason), PATIENCE);
    else fill(player.notice, story.notice);
  }

  addEventListener(saved.link, onNews);
  player.draw(story);
  onNews();
  return player.transport;
}
