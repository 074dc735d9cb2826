// The rank-flow player in a file of its own, where every story has been run beforehand.

import { knobs } from "./knobs.js";
import { rankPlayer } from "./player.js";

export function drawView(parent, { chapters }) {
  const panel = knobs(() => present(panel.settings));
  const player = rankPlayer(parent, panel.bar);
  const graphs = chapters.map((chapter) => chapter.name);

  function present(wanted) {
    const { graph, stories } = chapters[graphs.indexOf(wanted.graph)];
    const variant = wanted.variant in stories ? wanted.variant : "standard";
    const steps = stories[variant].length - 1;
    const story = stories[variant][Math.round(wanted.damping * steps)];
    const choices = { step: 1 / steps, variants: Object.keys(stories), graphs };
    panel.show({ damping: story.damping, variant, graph: wanted.graph }, choices);
    player.draw({ ...story, graph });
  }

  present({ damping: 0.85, variant: "standard", graph: graphs[0] });
  return player.transport;
}
