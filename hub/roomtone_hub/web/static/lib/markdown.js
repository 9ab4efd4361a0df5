// Draws the tree that the hub makes of Markdown (web/markdown.py).

import { h } from "./dom.js";

const SCROLLS = ["pre", "table"];

/** `words` may make more of each piece of text. */
export function markdown(tree, words = (text) => text) {
  function drawn(node) {
    if (typeof node === "string") return words(node);
    const [tag, props, ...nodes] = node;
    if (tag === "a") return link(props.href, nodes.map(drawn));
    const element = h(tag, props, nodes.map(drawn));
    return SCROLLS.includes(tag) ? h("div", { class: "scrolls", tabindex: 0 }, element) : element;
  }

  return h("div", { class: "prose" }, tree.map(drawn));
}

/** To a stranger's site. Its title shows where it leads, whatever its words say. */
export function link(href, words) {
  const props = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  return /^(https?:\/\/|mailto:)/i.test(href) ? h("a", props, words) : words;
}
