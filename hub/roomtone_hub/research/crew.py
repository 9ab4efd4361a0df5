"""The four roles, in turn. A task that has finished is never done again."""

import asyncio
import textwrap
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

from roomtone_hub.assistant.prompts import as_data
from roomtone_hub.config.research import RoleName
from roomtone_hub.language.language import Language
from roomtone_hub.memory.words import memory_words
from roomtone_hub.research.budget import CutShort
from roomtone_hub.research.job import Trail
from roomtone_hub.research.job_store import REPORT, SUMMARY
from roomtone_hub.research.report import Citable, ReportWriter
from roomtone_hub.research.tools import STEPS_FOR_A_TOOL, Tools, form, page_file
from roomtone_hub.support.fetching import plain
from roomtone_hub.support.tasks import Tasks

# With the reply, a prompt fits the 4096 tokens that a home server often has by default.
MOST_QUOTED_CHARACTERS = 8000
MOST_PAGE_CHARACTERS = 3000
PASSAGE_CHARACTERS = 600
MOST_TOKENS = 700
MOST_QUESTION_CHARACTERS = 200
STEPS_FOR_A_QUESTION = 2 * STEPS_FOR_A_TOOL + 2  # at least: to search, read, note and write


class Crew:
    def __init__(self, tools: Tools) -> None:
        self._tools, self._job = tools, tools.job
        self._budget, self._store = tools.budget, tools.store
        self._wording, self._report = tools.wording, ReportWriter(tools.wording)

    async def run(self) -> bool:
        """Return whether there is a report. One that is cut short has what there was by then."""
        try:
            async with aclosing(Tasks()) as tasks, asyncio.timeout(self._budget.seconds_left):
                tasks.start(self._budget.keep_saving())
                await self._work()
        except CutShort as why:
            self._job.reason = self._wording.phrase(str(why))
        except TimeoutError:
            self._job.reason = self._wording.phrase("out_of_time")
        finally:
            self._budget.note_the_time()
        await self._keep_what_was_read()
        return await self._publish()

    async def _work(self) -> None:
        job = self._job
        if "planner" not in job.finished:
            await self._plan()
        for at, question in enumerate(job.questions, start=1):
            later = len(job.questions) - at
            spare = STEPS_FOR_A_QUESTION * later + 1  # and one for the assembler
            notes = _task("researcher", at)
            await self._do("researcher", notes, question, [], spare + 2)
            await self._do("writer", _task("writer", at), question, [notes], spare + 1)
        sections = [_task("writer", at) for at in range(1, len(job.questions) + 1)]
        await self._do("assembler", "assembler", "", sections, 1)

    async def _plan(self) -> None:
        job, tools = self._job, self._tools
        job.role, task = "planner", self._wording.phrase("topic", topic=job.topic)
        await tools.gather(task, job.topic, STEPS_FOR_A_QUESTION + 2)
        affordable = (self._budget.steps_left - 2) // STEPS_FOR_A_QUESTION
        most = max(1, min(tools.settings.questions, affordable))

        async def checked(values: dict[str, Any]) -> list[str]:
            if not isinstance(listed := values.get("questions"), list):
                raise ValueError("questions must be a list")
            tidy = (plain(one, MOST_QUESTION_CHARACTERS) for one in listed if isinstance(one, str))
            worded = (one for one in tidy if any(map(str.isalpha, self._report.one_line(one))))
            return list(dict.fromkeys(worded))[:most]

        question = {"type": "string", "maxLength": MOST_QUESTION_CHARACTERS}
        listing = {"type": "array", "items": question, "minItems": 1, "maxItems": most}
        leads = "\n".join(lead.label for lead in job.trail.leads)
        messages = tools.messages(
            self._wording.phrase("planner", most=most),
            task,
            leads and self._wording.phrase("leads", leads=as_data(leads)),
            *await self._pages(job.topic, MOST_QUOTED_CHARACTERS // 2),
        )
        schema, chain = form("Plan", questions=listing), tools.chain("planner")
        ask = partial(tools.llm.fill_in, chain, schema, checked, messages, background=True)
        job.questions = await self._budget.step(ask) or [job.topic]
        await self._finish("planner", [])

    async def _do(
        self, role: RoleName, name: str, question: str, inputs: Sequence[str], spare_steps: int
    ) -> None:
        """A task may cite the pages that it read, and those that its `inputs` could."""
        job, tools = self._job, self._tools
        if name in job.finished:
            return
        job.role, subject = role, question or job.topic
        task = self._wording.phrase(
            "question" if question else "topic", topic=job.topic, question=subject
        )
        await tools.gather(task, subject, spare_steps)
        inputs = [one for one in inputs if job.finished[one]]
        numbers = sorted({*job.trail.read, *(n for one in inputs for n in job.finished[one])})
        if numbers:  # with nothing to go on, a model would make it up
            share = MOST_QUOTED_CHARACTERS // (len(inputs) + len(job.trail.read))
            texts = [(await self._store.read(job, _file(one)))[:share] for one in inputs]
            messages = tools.messages(
                self._wording.phrase(role, number=numbers[0]),
                task,
                *(self._wording.phrase("notes", notes=as_data(text)) for text in texts),
                *await self._pages(subject, share * len(job.trail.read)),
                self._wording.phrase("answer" if question else "sum_up", question=question),
            )
            ask = partial(tools.llm.complete, background=True, max_tokens=MOST_TOKENS)
            text = await self._budget.step(partial(ask, tools.chain(role), messages))
            citable = {number: job.sources[number - 1] for number in numbers}
            text = await asyncio.to_thread(self._report.cleaned, text, citable)
            text = text or await self._excerpts(subject, citable)
            await self._store.write(job, _file(name), text)
            numbers = numbers if text else []
        await self._finish(name, numbers)

    async def _finish(self, name: str, numbers: list[int]) -> None:
        self._job.finished[name], self._job.trail = numbers, Trail()
        await self._budget.save()

    async def _pages(self, subject: str, most_characters: int) -> list[str]:
        quoted, read = [], self._job.trail.read
        for number in read:
            text = await self._store.read(self._job, page_file(number))
            most = min(MOST_PAGE_CHARACTERS, most_characters // len(read))
            text = await asyncio.to_thread(most_telling, text, subject, most, self._tools.language)
            quoted.append(self._wording.phrase("page", number=number, text=as_data(text)))
        return quoted

    async def _excerpts(self, subject: str, citable: Citable) -> str:
        """They stand in when a model's text was nothing but citations or markup."""
        excerpts = []
        for number in self._job.trail.read:
            page = await self._store.read(self._job, page_file(number))
            text = await asyncio.to_thread(
                most_telling, page, subject, PASSAGE_CHARACTERS, self._tools.language
            )
            excerpts.append(f'"{" ".join(text.split())}" [{number}]')
        return await asyncio.to_thread(self._report.cleaned, "\n\n".join(excerpts), citable)

    async def _keep_what_was_read(self) -> None:
        """Excerpts stand in for the notes of a researcher who was cut short."""
        job = self._job
        if job.role != "researcher" or not (numbers := job.trail.read):
            return
        for at, question in enumerate(job.questions, start=1):
            if (name := _task("researcher", at)) not in job.finished:
                citable = {number: job.sources[number - 1] for number in numbers}
                await self._store.write(job, _file(name), await self._excerpts(question, citable))
                await self._finish(name, numbers)
                return

    async def _publish(self) -> bool:
        job = self._job
        sections = {one: await self._section(at) for at, one in enumerate(job.questions, start=1)}
        if not any(sections.values()):
            job.reason = job.reason or self._wording.phrase("no_pages")
            return False
        sections = {
            one: text or self._wording.say("nothing_read") for one, text in sections.items()
        }
        warning = job.reason and self._wording.say("cut_short", why=job.reason)
        opening = [warning, await self._store.read(job, SUMMARY)]
        await self._store.write(
            job, REPORT, self._report.assembled(job.topic, opening, sections, job.sources)
        )
        return True

    async def _section(self, at: int) -> str:
        """If the writer never got to it, the researcher's notes stand in."""
        for name in (_task("writer", at), _task("researcher", at)):
            numbers = self._job.finished.get(name)
            if numbers and (text := await self._store.read(self._job, _file(name))):
                citations = [f"[{number}]" for number in numbers]
                if any(one in text for one in citations):
                    return text
                return (
                    f"{text}\n\n{self._wording.say('read_for_this', citations=' '.join(citations))}"
                )
        return ""


def most_telling(text: str, subject: str, most_characters: int, language: Language) -> str:
    """The passages that have the most of the subject's words, in the page's own order."""
    if len(text) <= most_characters:
        return text
    key_words = memory_words(language).key_words
    width, words = min(PASSAGE_CHARACTERS, most_characters), set(key_words(subject))
    passages = [
        piece
        for line in text.splitlines()
        for piece in (textwrap.wrap(line, width) if len(line) > width else [line])
    ]

    def worth(at: int) -> tuple[int, int]:
        return len(words.intersection(key_words(passages[at]))), len(passages[at])

    chosen, room = [], most_characters
    for at in sorted(range(len(passages)), key=worth, reverse=True):
        if len(passages[at]) <= room:
            chosen.append(at)
            room -= len(passages[at]) + 1
    return "\n".join(passages[at] for at in sorted(chosen))


def _task(role: RoleName, question: int) -> str:
    return f"{role}-{question}"


def _file(task: str) -> str:
    return SUMMARY if task == "assembler" else f"drafts/{task}.md"
