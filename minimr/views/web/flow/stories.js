// The stories that a player holds, by graph, variant and damping.

export function library() {
  const graphs = new Map(); // the latest picture of each, by its name
  const shelves = new Map(); // for one picture and one variant, the story at each damping
  const claimed = new Set();
  const place = (graph, variant) => `${graph?.key} ${variant}`;
  const shelf = ({ graph, variant }) => shelves.get(place(graphs.get(graph), variant)) ?? new Map();
  const variantsOf = (graph) =>
    ["standard", "leaky", "classic"].filter((variant) => shelf({ graph, variant }).size);

  function keep(graph, story) {
    const name = place(graph, story.variant);
    if (!shelves.has(name)) shelves.set(name, new Map());
    const known = shelves.get(name).get(story.damping);
    if (!known || known.error) shelves.get(name).set(story.damping, { ...story, graph });
  }

  function takeMore(more = []) {
    for (const { graph, stories } of more) {
      if (!graphs.has(graph.name)) graphs.set(graph.name, graph);
      stories.forEach((story) => keep(graph, story));
    }
  }

  return {
    takeMore,
    /** Takes in a story from Python, and any `more` that came with it. */
    take({ more, ...story }) {
      graphs.set(story.graph.name, story.graph);
      keep(story.graph, story);
      takeMore(more);
    },
    find: (settings) => shelf(settings).get(settings.damping),
    count: (settings) => shelf(settings).size,
    choices: ({ graph }) => ({ graphs: [...graphs.keys()], variants: variantsOf(graph) }),

    /** Whether these settings' other dampings have yet to be asked for. It is true only once. */
    claim({ graph, variant }) {
      const name = place(graphs.get(graph), variant);
      return graphs.has(graph) && !claimed.has(name) && Boolean(claimed.add(name));
    },

    /** The nearest settings that have a story. A slider that has left `from` never goes back to it. */
    nearest(settings, from) {
      const graph = graphs.has(settings.graph) ? settings.graph : [...graphs.keys()][0];
      const variants = variantsOf(graph);
      const variant = variants.includes(settings.variant) ? settings.variant : variants[0];
      const all = [...shelf({ graph, variant }).keys()];
      const onward = all.filter((d) => from !== null && (d - from) * (settings.damping - from) > 0);
      const gap = (damping) => Math.abs(damping - settings.damping);
      const damping = (onward.length ? onward : all).reduce((a, b) => (gap(b) < gap(a) ? b : a));
      return { graph, variant, damping };
    },
  };
}
