"""A role's turns with its tools. It picks from a list that the hub makes, and can name no address.

There is no tool for the house, for memory or for files, so no page can talk a model into using one.
The owner may add MCP tools. Those are chosen and filled in by a model that has read nothing yet.
"""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.reply import Reply
from roomtone_hub.actions.skill import PATIENT, Skill, step_for
from roomtone_hub.assistant.prompts import as_data
from roomtone_hub.config.assistant import RESEARCHER
from roomtone_hub.config.research import Research, RoleName
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.llm.llm import Llm, Message
from roomtone_hub.research.budget import Budget
from roomtone_hub.research.fetcher import Fetcher, NotFetched
from roomtone_hub.research.job import Job, Lead, Source, research_wording
from roomtone_hub.research.job_store import JobStore
from roomtone_hub.research.search import Searcher
from roomtone_hub.support.fetching import plain
from roomtone_hub.understanding.plan import Plan

log = logging.getLogger(__name__)

SEARCH, READ, FINISH = "search", "read", "finish"
STEPS_FOR_A_TOOL = 2  # to choose it, and to use it
HITS = 6
MOST_LEADS_SHOWN = 10
MOST_QUERY_CHARACTERS = 200


def page_file(number: int) -> str:
    return f"pages/{number}.txt"


def form(title: str, **fields: object) -> dict[str, Any]:
    """A schema that a strict server takes."""
    shape = {"properties": fields, "required": [*fields], "additionalProperties": False}
    return {"title": title, "type": "object", **shape}


@dataclass
class Tools:
    job: Job
    settings: Research
    budget: Budget
    store: JobStore
    llm: Llm
    searcher: Searcher | None
    fetcher: Fetcher
    language: Language
    skills: Registry
    run: Callable[[Plan], Awaitable[Reply]]

    @property
    def wording(self) -> Wording:
        return research_wording(self.language)

    def chain(self, role: RoleName) -> str:
        return role if self.llm.has(role) else RESEARCHER

    def messages(self, orders: str, *parts: str) -> list[Message]:
        added = self.settings.role(self.job.role).instructions
        system = "\n".join(filter(None, [orders, added, self.wording.phrase("data")]))
        user = "\n\n".join(filter(None, parts))
        return [{"role": "system", "content": system}, {"role": "user", "content": user}]

    async def gather(self, task: str, query: str, spare_steps: int) -> None:
        """Let the job's role use its tools, but leave `spare_steps` for what comes after."""
        trail, role = self.job.trail, self.settings.role(self.job.role)
        await self._use_skills(task, spare_steps)
        while not trail.is_over and trail.steps < role.tool_steps:
            if not {*(actions := self._actions())} - {FINISH} or not self._affords(spare_steps):
                return
            choice = await self.budget.step(partial(self._choose, task, actions))
            action = str(choice.get("action")).strip().lower()
            if action not in actions:
                trail.events.append(self.wording.phrase("no_such_action"))
            elif action == SEARCH:
                words = plain(str(choice.get("query") or ""), MOST_QUERY_CHARACTERS) or query
                await self.budget.step(partial(self._search, words))
            elif action == FINISH:
                trail.is_over = True
            else:
                await self.budget.step(partial(self._read, int(action.split()[1])))
            trail.steps += 1

    def _affords(self, spare_steps: int) -> bool:
        if self.budget.steps_left - STEPS_FOR_A_TOOL < spare_steps:
            self.job.reason = self.wording.phrase("out_of_steps")
        elif self.budget.is_time_to_write:
            self.job.reason = self.wording.phrase("out_of_time")
        else:
            return True
        return False

    async def _use_skills(self, task: str, spare_steps: int) -> None:
        """Each at most once for a task, and only those that whoever asked may use."""
        job, role = self.job, self.settings.role(self.job.role)
        if self.settings.planner.tools:  # then its questions come from fetched text
            task = self.wording.phrase("topic", topic=job.topic)
        theirs = [self.skills[id] for id in role.skills if self.skills[id].is_for(job.asker)]
        while job.trail.steps < role.tool_steps:
            left = {one.id: one for one in theirs if one.id not in job.trail.used}
            if not left or not self._affords(spare_steps + 1):  # and one for the arguments
                return
            skill = await self.budget.step(partial(self._choose_skill, task, left))
            if not skill:
                job.trail.used += left
                return
            arguments = await self.budget.step(partial(self._arguments, task, skill))
            job.trail.used.append(skill.id)  # saved with the next step, so no restart repeats it
            job.trail.steps += 1
            await self.budget.step(partial(self._use, skill, arguments))

    async def _choose_skill(self, task: str, skills: dict[str, Skill]) -> Skill | None:
        async def chosen(values: dict[str, Any]) -> Skill | None:
            return skills.get(str(values.get("tool")))

        lines = (
            self.wording.phrase("tool", id=x, description=skills[x].description) for x in skills
        )
        messages = self.messages(self.wording.phrase("use", tools="\n".join(lines)), task)
        schema = form("Tool", tool={"type": "string", "enum": [*skills, FINISH]})
        chain = self.chain(self.job.role)
        return await self.llm.fill_in(chain, schema, chosen, messages, background=True)

    async def _arguments(self, task: str, skill: Skill) -> dict[str, Any]:
        async def checked(arguments: dict[str, Any]) -> dict[str, Any]:
            await skill.check(arguments)
            return arguments

        if not (schema := skill.json_schema())["properties"]:
            return {}
        orders = self.wording.phrase("fill", id=skill.id, description=skill.description)
        messages, chain = self.messages(orders, task), self.chain(self.job.role)
        return await self.llm.fill_in(chain, schema, checked, messages, background=True)

    async def _use(self, skill: Skill, arguments: dict[str, Any]) -> None:
        job, step = self.job, step_for(skill, arguments)
        plan = Plan.stored([replace(step, slots=(*step.slots, PATIENT))], job.asker.room or "")
        if (reply := await self.run(plan.asked_by(job.asker))).failed:
            log.info("Research job %s passes over %s, which failed", job.id, skill.id)
            return
        await self.store.write(job, page_file(len(job.sources) + 1), reply.to_reword or reply.text)
        job.sources.append(Source(url="", found_at="", title=skill.spoken_name()))
        job.trail.read.append(len(job.sources))

    def _unread(self) -> dict[int, Lead]:
        leads = enumerate(self.job.trail.leads, start=1)
        return dict([one for one in leads if not one[1].is_tried][-MOST_LEADS_SHOWN:])

    def _actions(self) -> list[str]:
        """A small model would finish at once, or search for ever. So it has to read first."""
        trail, tools = self.job.trail, self.settings.role(self.job.role).tools
        reads = [f"{READ} {number}" for number in self._unread() if READ in tools]
        if reads and not trail.read:
            return reads
        may_finish = bool(trail.read or (trail.leads and READ not in tools))
        return [*reads, *[SEARCH] * (SEARCH in tools), *[FINISH] * may_finish]

    async def _choose(self, task: str, actions: list[str]) -> dict[str, Any]:
        async def as_it_is(values: dict[str, Any]) -> dict[str, Any]:
            return values

        schema = form(
            "Action",
            action={"type": "string", "enum": actions},
            query={"type": "string", "maxLength": MOST_QUERY_CHARACTERS},
        )
        kinds = dict.fromkeys(action.split()[0] for action in actions)
        tools = "\n".join(map(self.wording.phrase, kinds))
        events = "\n".join(self.job.trail.events)
        leads = "\n".join(f"{number}. {lead.label}" for number, lead in self._unread().items())
        messages = self.messages(
            self.wording.phrase("choose", role=self.job.role, tools=tools),
            task,
            events and self.wording.phrase("so_far", events=as_data(events)),
            leads and self.wording.phrase("leads", leads=as_data(leads)),
        )
        chain = self.chain(self.job.role)
        return await self.llm.fill_in(chain, schema, as_it_is, messages, background=True)

    async def _search(self, query: str) -> None:
        assert self.searcher
        trail, hits = self.job.trail, await self.searcher.search(query, HITS)
        known = {lead.url for lead in trail.leads}
        new = {hit.url: hit for hit in hits if hit.url not in known}
        trail.leads += [
            Lead(url=url, label=plain(f"{hit.title} ({hit.site}): {hit.snippet}", 300))
            for url, hit in new.items()
        ]
        trail.events.append(self.wording.phrase("searched", query=query, count=len(new)))

    async def _read(self, result: int) -> None:
        trail, lead = self.job.trail, self.job.trail.leads[result - 1]
        try:
            number = self._number_of(lead.url) or await self._fetch(lead.url)
        except NotFetched as why:
            log.info("Research job %s passes over a page: %s", self.job.id, why)
            trail.events.append(self.wording.phrase("not_read", number=result, why=why))
        else:
            start = plain(await self.store.read(self.job, page_file(number)), 300)
            trail.events.append(self.wording.phrase("was_read", number=result, start=start))
            trail.read = list(dict.fromkeys([*trail.read, number]))
        lead.is_tried = True

    async def _fetch(self, url: str) -> int:
        page, sources = await self.fetcher.fetch(url), self.job.sources
        if number := self._number_of(page.url):
            return number
        await self.store.write(self.job, page_file(len(sources) + 1), page.text)
        title = page.title or urlsplit(page.url).hostname or ""
        sources.append(Source(url=page.url, found_at=url, title=title))
        return len(sources)

    def _number_of(self, url: str) -> int | None:
        sources = enumerate(self.job.sources, start=1)
        return next((number for number, one in sources if url in (one.url, one.found_at)), None)
