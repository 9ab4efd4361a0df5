// What the house remembers, to search, correct and forget.

import { checkbox, field, input, openDialog } from "../lib/dialog.js";
import { h, redraw } from "../lib/dom.js";
import { capital, dayName, unix } from "../lib/format.js";
import { api, attempt, get, house, notify } from "../lib/live.js";
import { loading, remembered } from "../lib/loading.js";
import { button, empty, heading, iconButton, row, rows, searchBox } from "../lib/parts.js";

const PAGE = 50;

const hasMore = async (pages) => (await get("/memory", { limit: 1, offset: pages * PAGE })).length > 0;

export default function open() {
  const [wanted, want] = remembered({ words: "", pages: 1 });
  let changes = 0;
  let shown = null;

  const load = loading("Memories", async (isLatest) => {
    const { words, pages } = wanted;
    const page = (_, at) => get("/memory", { limit: PAGE, offset: at * PAGE });
    const facts = words
      ? await get("/memory/search", { q: words, limit: 20, related: true })
      : (await Promise.all(Array.from({ length: pages }, page))).flat();
    const loaded = { words, facts, hasMore: !words && (await hasMore(pages)) };
    if (isLatest()) shown = loaded;
  });

  async function change(method, path, body) {
    const answer = await api(method, `/memory${path}`, body);
    changes += 1;
    redraw();
    return answer;
  }

  function results() {
    const items = shown.facts.map((one) => fact(one, change));
    if (items.length) return h("div", { class: "card" }, rows(items));
    return shown.words
      ? empty("search", "Nothing like that", "No memory is close to those words.")
      : empty(
          "bookmark",
          "Nothing is remembered yet",
          "Say “remember that the spare key is in the blue pot”.",
        );
  }

  return () => {
    const unloaded = load(wanted, changes, house.memory.changes);
    const more = () => want({ pages: wanted.pages + 1 });
    return [
      heading(
        "Memories",
        "What the house knows.",
        button("Remember", "plus", () => add(change)),
      ),
      h(
        "div",
        { class: "filters", role: "search" },
        searchBox("Search memories", (words) => want({ words }), wanted.words),
      ),
      unloaded || (shown && results()),
      shown?.hasMore && button("Show more", null, more, { class: "older" }),
    ];
  };
}

const textField = (initial) =>
  field("Memory", h("textarea", { name: "text", rows: 3, required: true, initial }));

function add(change) {
  openDialog({
    title: "Remember something",
    action: "Remember",
    content: [
      textField(),
      input(
        "Whose it is (optional)",
        "person",
        {},
        "With no name, anyone in the house can ask for it.",
      ),
    ],
    async submit(form) {
      const [text, person] = [form.get("text"), form.get("person").trim() || null];
      const { replaced } = await change("POST", "", { text, person });
      if (replaced.length) notify(`That replaces ${replaced.map(quoted).join(" and ")}.`);
    },
  });
}

const quoted = ({ text }) => `“${text}”`;

async function askToForget({ id, text }, change) {
  const { also, earlier, turns } = await api("POST", "/memory/forget/preview", { ids: [id] });
  openDialog({
    title: "Forget this for good?",
    action: "Forget",
    danger: true,
    content: [
      h("p", {}, text),
      also.length > 0 && h("p", {}, `This also erases ${also.join(", ")}.`),
      [...earlier, ...turns].map((words) => h("p", { class: "quiet" }, words)),
    ],
    async submit() {
      await change("POST", `/forget/soon/${id}`);
      notify("Forgetting that, for good.", () => change("DELETE", `/forget/soon/${id}`));
    },
  });
}

function fact(one, change) {
  const { id, text, person, kind, source, updated_at, replaced } = one;
  const edit = () =>
    openDialog({
      title: "Edit the memory",
      content: [
        textField(text),
        person && checkbox(`Only for ${capital(person)}’s own token or chat`, "private", one.private),
      ],
      submit: (form) =>
        change("PATCH", `/${id}`, { text: form.get("text"), private: form.has("private") }),
    });
  const forget = () => attempt(askToForget(one, change));
  const earlier = (old) =>
    h(
      "p",
      { class: "quiet" },
      `Replaced ${quoted(old)} `,
      button("Bring back", null, () => attempt(change("POST", `/${old.id}/restore`))),
    );
  const isDocument = kind === "document";
  return row(
    id,
    {
      title: text,
      detail: [
        capital(person ?? "household"),
        one.private && "Private",
        dayName(unix(updated_at)),
        isDocument && source,
      ],
      more: replaced.map(earlier),
    },
    !isDocument && iconButton(`Edit: ${text}`, "pencil", edit),
    iconButton(`Forget: ${text}`, "trash", forget),
  );
}
