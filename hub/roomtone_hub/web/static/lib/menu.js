// The menu of views. A phone's bar has room for four, and the rest are under More.

import { signOut } from "../satellite/session.js";
import { VIEWS } from "../views.js";
import { confirm } from "./dialog.js";
import { h, redraw } from "./dom.js";
import { icon } from "./icons.js";
import { button } from "./parts.js";

const ON_THE_BAR = ["rooms", "schedule", "lists", "chat"];

let isUnfolded = false;

function unfold(wanted) {
  if (wanted !== isUnfolded) redraw();
  isUnfolded = wanted;
}

addEventListener("click", ({ target }) => unfold(!!target.closest("#more") && !isUnfolded));
addEventListener("keydown", ({ key }) => key === "Escape" && unfold(false));

export function menu(current) {
  const link = (view) =>
    h(
      "a",
      {
        href: `#/${view.name}`,
        class: ON_THE_BAR.includes(view.name) ? null : "folded",
        "aria-current": view === current ? "page" : null,
      },
      icon(view.icon),
      h("span", {}, view.title),
    );
  return [
    VIEWS.map(link),
    button("Sign out", "leave", askToSignOut, { class: "folded" }),
    button("More", "more", null, { id: "more", "aria-expanded": isUnfolded }),
  ];
}

export function askToSignOut() {
  const text = "To come back, you will need a new link, from the hub or from another browser.";
  confirm("Sign out of this browser?", text, "Sign out", signOut);
}
