// Python looks at this object very often, and takes a number at [0] for a signal that has come.

(pyodide) => {
  const [SIGUSR1, MOST_MEMORY] = [10, 1e9];
  let [looks, began, alarm, memory] = [0, null, null, MOST_MEMORY];

  const watch = {
    patience: Infinity, // milliseconds for which Python may run without a pause
    reason: "",
    ringIn(milliseconds) {
      alarm = typeof milliseconds === "number" ? performance.now() + milliseconds : null;
    },
    get 0() {
      if (++looks % 256) return 0;
      const now = performance.now();
      if (began === null) queueMicrotask(() => (began = null)); // which waits until Python pauses
      began ??= now;
      if (pyodide._module.HEAP8.length > memory) {
        memory = pyodide._module.HEAP8.length; // it never shrinks, but what is freed is used again
        watch.reason = "filled a gigabyte of memory";
      } else if (now > (alarm ?? began + watch.patience)) {
        watch.reason = `run for ${watch.patience / 1000} seconds`;
      } else return 0;
      // Code that catches this is told again, a second later.
      if (alarm === null) began = now + 1000 - watch.patience;
      else alarm = now + 1000;
      return SIGUSR1;
    },
    set 0(_) {},
  };
  pyodide.setInterruptBuffer(watch);
  return watch;
};
