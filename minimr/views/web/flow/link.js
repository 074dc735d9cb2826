// The player's line to Python: a widget that shows nothing, and so leaves nothing broken behind in
// a saved notebook. It is listed on the window for as long as its kernel lives.

export default {
  initialize({ model }) {
    const links = (window.minimrLinks ??= new Map());
    const name = model.get("name");
    const announce = () => dispatchEvent(new Event(name));
    const cut = () => {
      links.delete(name);
      announce();
    };
    links.set(name, model);
    model.on("change:data", announce);
    model.on("comm_live_update comm:close destroy", cut);
    const kernel = model.widget_manager?.kernel;
    kernel?.disposed?.connect(cut);
    kernel?.statusChanged?.connect((_, status) => /restarting|dead/.test(status) && cut());
    announce();
    return cut;
  },
};
