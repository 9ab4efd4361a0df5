// The frame around the views: the menu, the address, and what every view shows.

import { approvals } from "./lib/approvals.js";
import { h, keepDrawing, redraw } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { follow, house } from "./lib/live.js";
import { menu } from "./lib/menu.js";
import { caption, microphone } from "./lib/microphone.js";
import { removed } from "./lib/removed.js";
import { rings } from "./lib/rings.js";
import { ignoreDoubleTaps } from "./lib/taps.js";
import { VIEWS } from "./views.js";

const WORKER_AFTER_MS = 1000; // so that the first screen does not wait for it

const main = document.querySelector("main");
let open = { view: null, draw: () => null, closing: new AbortController() };

function address() {
  const [, name, rest = ""] = location.hash.split("/");
  const view = VIEWS.find((one) => one.name === name) ?? VIEWS[0];
  try {
    return { view, rest: decodeURIComponent(rest) };
  } catch {
    return { view, rest: "" };
  }
}

async function navigate(event) {
  const { view, rest } = address();
  open.closing.abort();
  const opening = (open = { ...open, closing: new AbortController() });
  const file = `./views/${view.name}.js`;
  const again = () => import(`${file}?${house.visits}`); // a browser remembers a failed import
  const module = await import(file).catch(again).catch(() => null);
  if (open !== opening) return;
  const draw = module?.default({ rest, signal: open.closing.signal }) ?? unloaded();
  Object.assign(open, { view, draw, key: location.hash });
  document.title = `${view.title} · Roomtone`;
  await redraw();
  if (event) {
    scrollTo(0, 0);
    main.querySelector("h1")?.focus();
  }
}

/** It is fetched again once the hub is back. If a module of its own failed, only a reload helps. */
function unloaded() {
  let { visits } = house;
  const reload = h("button", { onclick: () => location.reload() }, "Reload");
  return () => {
    if (house.visits !== visits) navigate();
    visits = house.visits;
    return h("div", { class: "empty" }, h("p", {}, "This view could not be fetched."), reload);
  };
}

/** Only a trusted HTTPS address, or localhost, may have one. The page works without. */
function startWorker() {
  const path = "/static/worker.js";
  const policy = window.trustedTypes?.createPolicy("worker", { createScriptURL: () => path });
  const address = policy?.createScriptURL(path) ?? path;
  navigator.serviceWorker?.register(address, { scope: "/" }).catch(() => {});
}

function banners() {
  document.body.classList.toggle("away", house.away);
  const away = "The hub is away. This page will catch up as soon as it is back.";
  const problem = house.settings?.problem;
  if (house.settings?.is_new && !location.hash) location.replace("#/settings/1");
  return [
    h("div", { role: "alert" }, house.away && h("p", { class: "banner" }, icon("warning"), away)),
    h("div", { role: "alert" }, problem && h("p", { class: "banner" }, icon("warning"), problem)),
    h("div", { role: "alert" }, rings()),
    approvals(),
    h("div", { "aria-live": "polite" }, caption()),
  ];
}

keepDrawing(document.querySelector("nav"), () => menu(open.view));
keepDrawing(document.querySelector("#microphone"), microphone);
keepDrawing(document.querySelector("#banners"), banners);
keepDrawing(main, () => house.rooms && h("div", { key: open.key, class: "view" }, open.draw()));
keepDrawing(document.querySelector("#removed"), removed);
ignoreDoubleTaps();
addEventListener("hashchange", navigate);
follow();
navigate().then(() => setTimeout(startWorker, WORKER_AFTER_MS));
