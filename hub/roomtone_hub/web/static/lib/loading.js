// What a view fetches for itself. A load that fails says so, and can be tried again.

import { h, redraw } from "./dom.js";
import { icon } from "./icons.js";
import { reloading } from "./live.js";
import { button } from "./parts.js";

/** As `reloading`. The function that it returns gives a banner to draw, while the load fails. */
export function loading(what, load) {
  let [problem, tries] = ["", 0];
  const reload = reloading(async (isLatest) => {
    const failure = await load(isLatest).then(() => "", ({ message }) => message);
    if (isLatest()) problem = failure;
  });
  const again = () => ((tries += 1), redraw());
  return (...inputs) => {
    reload(tries, ...inputs);
    if (!problem) return null;
    const words = h("p", { class: "words" }, `${what} could not be loaded. ${problem}`);
    const retry = button("Try again", null, again);
    return h("div", { class: "banner unloaded", role: "alert" }, icon("warning"), words, retry);
  };
}

/** Keep a view's search with its place in the history, so that Back and a reload find it. */
export function remembered(initial) {
  const kept = { ...initial, ...history.state };
  const { hash } = location;
  function change(changes) {
    Object.assign(kept, changes);
    if (location.hash === hash) history.replaceState(kept, ""); // typing may outlast the view
    redraw();
  }
  return [kept, change];
}
