// The controls that choose which run of PageRank is on show.

import { fill, html, patch, set } from "../common/dom.js";

/** `onChange(final)` is called as a control moves; `final` is false in the middle of a drag. */
export function knobs(onChange) {
  const slider = html("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.01,
    "aria-label": "Damping",
  });
  const readout = html("output");
  const [variant, graph] = ["Variant", "Graph"].map((name) =>
    html("select", { "aria-label": name, onchange: () => onChange(true) }),
  );
  const named = (words, control) => html("label", {}, words, control);
  const write = (damping) => {
    const words = damping.toFixed(Math.max(2, String(damping).length - 2));
    set(slider, { "aria-valuetext": words });
    patch(readout, words);
  };
  slider.oninput = () => {
    write(slider.valueAsNumber);
    onChange(false);
  };
  slider.onchange = () => onChange(true);

  function offer(menu, names, chosen) {
    const options = [...menu.options].map((option) => option.value);
    if (String(options) !== String(names))
      fill(
        menu,
        names.map((name) => html("option", {}, name)),
      );
    menu.value = chosen;
    menu.parentElement.hidden = names.length < 2;
  }

  return {
    bar: html("fieldset", { class: "mr-bar mr-knobs" }, [
      html("label", { class: "mr-damping" }, "Damping", slider, readout),
      named("Variant", variant),
      named("Graph", graph),
    ]),
    write,
    get settings() {
      return { damping: slider.valueAsNumber, variant: variant.value, graph: graph.value };
    },
    show(settings, choices) {
      slider.value = settings.damping;
      write(settings.damping);
      offer(variant, choices.variants, settings.variant);
      offer(graph, choices.graphs, settings.graph);
    },
  };
}
