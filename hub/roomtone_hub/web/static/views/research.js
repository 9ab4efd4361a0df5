// Research jobs and their reports. A report is a stranger's text: only its sources become links.

import { input, openDialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { capital, counted, dayName, unix } from "../lib/format.js";
import { api, attempt, get, house } from "../lib/live.js";
import { loading } from "../lib/loading.js";
import { link, markdown } from "../lib/markdown.js";
import { button, chip, empty, heading, iconButton, row, rows, section } from "../lib/parts.js";

const TONES = { running: "live", done: "good", failed: "bad" };
const DOING = {
  planner: "Planning",
  researcher: "Searching and reading",
  writer: "Writing",
  assembler: "Summing up",
};

const isOpen = (job) => ["waiting", "running"].includes(job.state);
const pathOf = (id) => `/research/${encodeURIComponent(id)}`;

export default function open({ rest: id }) {
  let shown = null;

  const load = loading("Research", async (isLatest) => {
    const loaded = await get(id ? pathOf(id) : "/research");
    if (isLatest()) shown = loaded;
  });

  async function change(method, path, body, said) {
    const job = await api(method, path, body, said);
    if (id && (job || method === "DELETE")) location.hash = job ? pathOf(job.id) : "/research";
  }

  return () => {
    const unloaded = load(house.research);
    if (id && shown && !unloaded) return oneJob(shown, change);
    if (id) return [heading("Research", null, allJobs()), unloaded];
    const start = button("New research", "plus", () => ask(change));
    const title = heading("Research", "Reports from the web.", start);
    return [title, unloaded || (shown && jobs(shown, change))];
  };
}

const allJobs = () => button("All research", "back", () => (location.hash = "#/research"));

function ask(change) {
  openDialog({
    title: "Research something",
    action: "Start",
    content: input("Topic", "topic", { required: true }),
    submit: (form) => change("POST", "/research", { topic: form.get("topic") }),
  });
}

function jobs(all, change) {
  if (!all.length) {
    return empty("search", "No research yet", "Say “research heat pumps and tell me when it’s done”.");
  }
  const item = (job) => {
    const title = h("a", { href: `#${pathOf(job.id)}` }, capital(job.topic));
    return row(job.id, { title, detail: facts(job), more: trouble(job) }, controls(job, change));
  };
  return h("div", { class: "card roomy" }, rows(all.map(item)));
}

function facts(job) {
  const progress = job.state === "running" ? `${DOING[job.role]}, ${job.percent}%` : job.reason;
  const whose = capital(job.person ?? "household");
  return [whose, dayName(unix(job.asked_at)), counted(job.steps, "step"), progress && capital(progress)];
}

function trouble(job) {
  const next = isOpen(job) ? " It will be tried again shortly." : "";
  return job.trouble && h("p", { class: "problem" }, `Cause: ${job.trouble.replace(/\.$/, "")}.${next}`);
}

function controls(job, change) {
  const post = (verb) => () => attempt(change("POST", `${pathOf(job.id)}/${verb}`));
  const discard = () => attempt(change("DELETE", pathOf(job.id), null, "Moved to the trash."));
  const isStuck = isOpen(job) && job.trouble;
  const fellShort = !isOpen(job) && (job.state !== "done" || job.reason);
  return [
    isStuck ? chip("Retrying", "warm") : chip(capital(job.state), TONES[job.state]),
    fellShort && iconButton(`Try again: ${job.topic}`, "again", post("retry")),
    isOpen(job)
      ? iconButton(`Cancel: ${job.topic}`, "stop", post("cancel"))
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
    trouble(job),
    job.report
      ? h("article", { class: "card report" }, markdown(job.tree, cited(job.sources)))
      : section("Questions", null, rows(questions, "None yet.")),
    section("Sources", null, rows(job.sources.map(source), "No page has been read.")),
  ];
}

/** Makes a link of each number in brackets. */
const cited = (sources) => (text) =>
  text.split(/(\[\d+\])/).map((piece, at) => {
    const source = at % 2 && sources[piece.slice(1, -1) - 1];
    return source ? link(source.url, piece) : piece;
  });
