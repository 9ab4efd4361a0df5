// Research jobs and their reports. A report is a stranger's text: only its sources become links.

import { confirm, input, openDialog } from "../lib/dialog.js";
import { h, redraw } from "../lib/dom.js";
import { capital, dayName, unix } from "../lib/format.js";
import { api, attempt, drawEvery, get, house, reloading } from "../lib/live.js";
import { button, chip, empty, heading, iconButton, row, rows, section } from "../lib/parts.js";

const LOOK_EVERY_MS = 2000;
const TONES = { running: "live", done: "good", failed: "bad" };
const DOING = {
  planner: "Planning",
  researcher: "Searching and reading",
  writer: "Writing",
  assembler: "Summing up",
};

const isOpen = (job) => ["waiting", "running"].includes(job.state);
const pathOf = (id) => `/research/${encodeURIComponent(id)}`;

export default function open({ rest: id, signal }) {
  let shown = null;
  let changes = 0;
  drawEvery(LOOK_EVERY_MS, signal);

  const load = reloading(async (isLatest) => {
    const loaded = await get(id ? pathOf(id) : "/research");
    if (isLatest()) shown = loaded;
  });

  async function change(method, path, body) {
    await api(method, path, body);
    if (id && method === "DELETE") location.hash = "#/research";
    else changes += 1;
    redraw();
  }

  return () => {
    const isMoving = shown && [shown].flat().some(isOpen);
    load(changes, house.turns, isMoving && Math.floor(Date.now() / LOOK_EVERY_MS));
    if (id) return shown ? oneJob(shown, change) : heading("Research", null, allJobs());
    const start = button("New research", "plus", () => ask(change));
    return [heading("Research", "Reports from the web.", start), shown && jobs(shown, change)];
  };
}

const allJobs = () => button("All research", "back", () => (location.hash = "#/research"));

function ask(change) {
  openDialog({
    title: "Research something",
    action: "Start",
    content: input("Topic", "topic", { required: true, maxlength: 300 }),
    submit: (form) => change("POST", "/research", { topic: form.get("topic") }),
  });
}

function jobs(all, change) {
  if (!all.length) {
    return empty("search", "No research yet", "Say “research heat pumps and tell me when it’s done”.");
  }
  const item = (job) => {
    const title = h("a", { href: `#${pathOf(job.id)}` }, capital(job.topic));
    return row(job.id, { title, detail: facts(job) }, controls(job, change));
  };
  return h("div", { class: "card" }, rows(all.map(item)));
}

function facts(job) {
  const progress = job.state === "running" ? `${DOING[job.role]}, ${job.percent}%` : job.reason;
  const whose = capital(job.person ?? "household");
  return [whose, dayName(unix(job.asked_at)), `${job.steps} steps`, progress && capital(progress)];
}

function controls(job, change) {
  const cancel = () => attempt(change("POST", `${pathOf(job.id)}/cancel`));
  const discard = () =>
    confirm("Move this to the trash?", job.topic, "Move", () => change("DELETE", pathOf(job.id)));
  return [
    chip(capital(job.state), TONES[job.state]),
    isOpen(job)
      ? iconButton(`Cancel: ${job.topic}`, "stop", cancel)
      : iconButton(`Delete: ${job.topic}`, "trash", discard),
  ];
}

function oneJob(job, change) {
  const detail = facts(job).filter(Boolean).join(" · ");
  const questions = job.questions.map((title, at) => row(at, { title }));
  const source = ({ url, title }, at) =>
    row(at, { title: link(url, `[${at + 1}] ${title}`), detail: url });
  return [
    heading(capital(job.topic), detail, controls(job, change), allJobs()),
    job.report
      ? h("article", { class: "card report" }, report(job))
      : section("Questions", null, rows(questions, "None yet.")),
    section("Sources", null, rows(job.sources.map(source), "No page has been read.")),
  ];
}

/** The hub writes only headings, bullets and paragraphs, each on one line. */
function report({ report: markdown, sources }) {
  const blocks = markdown.split("\n\n## Sources\n\n1. [")[0].split("\n\n").slice(1);
  const drawn = [];
  for (const block of blocks) {
    const [, lead = "", text] = block.match(/^(#{2,3} |- )?(.*)$/s);
    const tag = { "## ": "h2", "### ": "h3", "- ": "li" }[lead] ?? "p";
    const element = h(tag, {}, words(text, sources));
    if (tag !== "li") drawn.push(element);
    else if (drawn.at(-1)?.tag === "ul") drawn.at(-1).children.push(element);
    else drawn.push(h("ul", {}, element));
  }
  return drawn;
}

function words(text, sources) {
  return text.split(/(\[\d+\])/).map((piece, at) => {
    const source = at % 2 && sources[piece.slice(1, -1) - 1];
    return source ? link(source.url, piece) : piece.replace(/\\(.)/g, "$1");
  });
}

function link(href, text) {
  const props = { href, target: "_blank", rel: "noopener noreferrer" };
  return /^https?:\/\//.test(href) ? h("a", props, text) : text;
}
