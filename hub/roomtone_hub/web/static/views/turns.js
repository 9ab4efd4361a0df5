// What was heard, why it went the way that it did, and where the time went.

import { h, redraw } from "../lib/dom.js";
import { capital, clockTime, dayName, elapsed, roomTitle, unix } from "../lib/format.js";
import { attempt, get, house, reloading } from "../lib/live.js";
import { loading, remembered } from "../lib/loading.js";
import { button, chip, empty, heading, roomChoices, searchBox, select } from "../lib/parts.js";
import { teachButton } from "../lib/teach.js";

const PAGE = 30;
const OUTCOMES = {
  done: "good",
  asked: "warm",
  "not understood": "warm",
  failed: "bad",
  ignored: "",
  interrupted: "",
};
// A step was only taken if its turn went to the end.
const STEPS = { done: "Did", asked: "Asked about", failed: "Tried" };
const ROUTES = {
  grammar: "A command that it knows",
  dialogue: "An answer to its question",
  examples: "A guess from like commands",
  correction: "A correction",
  sound: "A command that sounds the same",
  stored: "A button or a schedule",
  memory: "Something that it remembers",
  assistant: "A matter for the language model",
  none: "",
};
// Each timing marks the end of the stage that it is named for here.
const STAGES = {
  guessed: "Pause",
  transcribed: "Transcribing",
  planned: "Understanding",
  decided: "Waiting for more",
  acted: "Acting",
  speaking: "First sound",
};

export default function open({ signal }) {
  const [filter, refine] = remembered({ words: "", room: "", outcome: "" });
  const opened = new Set();
  let found = null; // { filter, turns, before, isLoading, isLoaded }

  /** The hub searches a stretch at a time, so a rare word can take several requests. */
  async function older() {
    const mine = found;
    if (mine.isLoading) return;
    const wanted = mine.turns.length + PAGE;
    mine.isLoading = true;
    try {
      do {
        const query = { ...mine.filter, before: mine.before, limit: wanted - mine.turns.length };
        const page = await get("/turns/search", query);
        Object.assign(mine, { turns: [...mine.turns, ...page.turns], before: page.before });
        mine.isLoaded = true;
        redraw();
      } while (found === mine && !signal.aborted && mine.before && mine.turns.length < wanted);
    } finally {
      mine.isLoading = false;
    }
  }

  const restart = loading("Turns", async () => {
    const { forgettings } = house.memory;
    const isSame = JSON.stringify(found?.filter) === JSON.stringify(filter);
    if (isSame && found.isLoaded && found.forgettings === forgettings) {
      found.seen = null; // the hub is back: catch up, and keep the reader's place
      return;
    }
    found = { filter: { ...filter }, turns: [], before: null, seen: house.turns, forgettings };
    return older();
  });

  const catchUp = reloading(async (isLatest) => {
    const mine = found;
    if (!mine?.isLoaded || mine.isLoading || mine.seen === house.turns) return;
    mine.seen = house.turns;
    const page = await get("/turns/search", { ...mine.filter, limit: PAGE });
    if (!isLatest()) return;
    const leavesGap = page.turns.length === PAGE && page.before > (mine.turns[0]?.id ?? 0);
    const kept = leavesGap ? [] : mine.turns.filter((turn) => turn.id < page.before);
    if (leavesGap || page.before < mine.before) mine.before = page.before;
    mine.turns = [...page.turns, ...kept];
  });

  function choice(name, label, everything, choices) {
    const onchange = ({ target }) => refine({ [name]: target.value });
    const props = { "aria-label": label, initial: filter[name], onchange };
    return select(props, [["", everything], ...choices]);
  }

  function results() {
    if (found.turns.length) {
      const days = found.turns.map((turn) => dayName(unix(turn.started_at)));
      const items = found.turns.map((turn, at) =>
        item(turn, days[at] !== days[at - 1] && days[at], opened),
      );
      return h("ol", { class: "card turns" }, items);
    }
    if (found.isLoading) return h("p", { class: "quiet none" }, "Looking…");
    if (!found.isLoaded || found.before) return null;
    return Object.values(filter).some(Boolean)
      ? empty("search", "No turn fits", "Try fewer words, or another room.")
      : empty(
          "waterfall",
          "Nothing has been said yet",
          "Each request will show here: what was heard, what was done, and how long it took.",
        );
  }

  return () => {
    const unloaded = restart(filter, house.memory.forgettings);
    catchUp(house.turns, found?.isLoading);
    const outcomes = Object.keys(OUTCOMES).map((one) => [one, capital(one)]);
    return [
      heading("Turns", "What was heard, and what came of it."),
      h(
        "div",
        { class: "filters", role: "search" },
        searchBox("Search words", (words) => refine({ words }), filter.words),
        choice("room", "Room", "Every room", roomChoices(filter.room)),
        choice("outcome", "Outcome", "Any outcome", outcomes),
      ),
      unloaded,
      found && results(),
      found?.before && button("Show older turns", null, () => attempt(older()), { class: "older" }),
    ];
  };
}

function item(turn, day, opened) {
  function ontoggle({ target }) {
    opened[target.open ? "add" : "delete"](turn.id);
    redraw();
  }

  const total = turn.timings_ms.speaking ?? Math.max(...Object.values(turn.timings_ms));
  const words = turn.text || turn.steps.map((step) => step.intent).join(", ");
  const where = turn.room ? roomTitle(turn.room) : capital(turn.source);
  const summary = h(
    "summary",
    {},
    h("time", { class: "quiet", datetime: turn.started_at }, clockTime(unix(turn.started_at))),
    h(
      "span",
      { class: "words" },
      h("span", { class: turn.text ? "" : "quiet" }, words || "No words"),
      h("span", { class: "quiet" }, [where, turn.reply].filter(Boolean).join(" · ")),
    ),
    chip(capital(turn.outcome), OUTCOMES[turn.outcome]),
    h("span", { class: "figure" }, total >= 0 && elapsed(total)),
  );
  const isOpen = opened.has(turn.id);
  const details = h("details", { ontoggle, open: isOpen }, summary, isOpen && inside(turn));
  return h("li", { key: turn.id }, day && h("h2", {}, day), details);
}

function inside(turn) {
  const steps = turn.steps.filter((one) => one.intent !== "chat");
  const label = STEPS[turn.outcome] ?? "Understood";
  const facts = {
    Heard: turn.text,
    "Began by": turn.source,
    "Taken as": ROUTES[turn.route] ?? capital(turn.route),
    Reason: capital(turn.reason),
    ...(steps.length ? { [label]: steps.map(step) } : { Did: "Nothing" }),
    Replied: turn.reply,
  };
  const pairs = Object.entries(facts).map(
    ([name, fact]) => fact && [h("dt", {}, name), h("dd", {}, fact)],
  );
  const teach = turn.text && h("div", { class: "actions" }, teachButton(turn.text, turn.room));
  return h("div", { class: "inside" }, h("dl", {}, pairs), waterfall(turn.timings_ms), teach);
}

function step({ intent, ...rest }) {
  const shown = (value) => (typeof value === "object" ? JSON.stringify(value) : value);
  const parts = Object.entries(rest).map(
    ([name, value]) => `${name}: ${[value].flat().map(shown).join(", ")}`,
  );
  return h("p", {}, h("code", {}, intent), " ", parts.join(" · "));
}

function waterfall(timings) {
  const marks = Object.entries(timings).sort(([, one], [, other]) => one - other);
  if (!marks.length) return null;
  const first = Math.min(0, marks[0][1]);
  const percent = (ms) => (100 * ms) / (marks.at(-1)[1] - first || 1);
  const bars = marks.map(([name, end], at) => {
    const start = at ? marks[at - 1][1] : first;
    const vars = { from: percent(start - first), length: percent(end - start) };
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, STAGES[name] ?? capital(name.replaceAll("_", " "))),
      h("td", { class: "track", "aria-hidden": true }, h("span", { vars })),
      h("td", { class: "figure" }, elapsed(end - start)),
    );
  });
  const caption = h("caption", {}, "Where the time went, after the last word");
  return h("table", { class: "waterfall" }, caption, h("tbody", {}, bars));
}
