"""Start research, say how it is going, read out its summary, and cancel it."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import RUN, Outcome, Skill, SkillError
from roomtone_hub.config import Config
from roomtone_hub.config.assistant import RESEARCHER
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.free_text import answer_reader, read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.llm.connection import models_of
from roomtone_hub.memory.words import memory_words
from roomtone_hub.research.job import Job, JobState
from roomtone_hub.research.job_queue import MOST_TOPIC_CHARACTERS, JobQueue, JobRefused, as_words
from roomtone_hub.research.job_store import SUMMARY, NotStored
from roomtone_hub.research.messenger import can_be_told, is_told_when_it_writes
from roomtone_hub.skills.shared.readers import few_words_reader
from roomtone_hub.understanding.plan import Completeness, Step

START = "research.start"
LONGEST_WHICH = 8  # words
MOST_SAID = 3  # jobs
MOST_SUMMARY_CHARACTERS = 900


class Topic(BaseModel):
    topic: Annotated[str, Field(min_length=1, max_length=MOST_TOPIC_CHARACTERS)]


class Researching(Skill):
    """Until it is given a `queue`, steps can only be foreseen."""

    id = "research"
    schema = Topic
    action_kinds = dict.fromkeys(["research.cancel"], ActionKind.CANCEL)

    def __init__(self, language: Language, config: Config | None) -> None:
        super().__init__(language)
        self.queue: JobQueue | None = None
        can_search = config and (config.search or not config.research.needs_search)
        if config and any(RESEARCHER in model.roles for model in models_of(config)):
            key = None if can_search else "no_search"
        else:
            key = "no_model" if can_search else "neither"
        self.lacks = key and self.wording.phrase(key)
        if self.lacks:
            self.description = ""  # so the router is not offered it
        self._sign_off = re.compile(self.wording.data["sign_off"], re.IGNORECASE)

    def readers(self) -> Mapping[str, Reader]:
        texts = {"topic": self._read_topic, "errand": self._read_errand}
        return {
            **texts,
            "which": few_words_reader(self.language, LONGEST_WHICH),
            "answer": answer_reader(self.language),
        }

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        slots = dict(step.slots)
        name = self._without_sign_off(slots.get("topic", "")) or slots.get("which")
        missing = "topic" if step.intent == START and not name else None
        return replace(step, name=name, missing=missing), Completeness.COULD_GO_ON

    def is_personal(self, step: Step) -> bool:
        return True

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.intent != START:
            return Outcome()
        if self.lacks:
            return self._sorry(self.lacks)
        if step.missing:
            return Outcome(self.wording.say("what"), asks_for="topic")
        return Outcome(self._promise(step.name or "", step.asker or Asker(room)))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        asker, name = step.asker or Asker(room, "routine"), step.name or ""
        if step.missing:
            return self.foresee(step, room)
        if step.intent == RUN:
            return await super().carry_out(step, room)
        if step.intent == START:
            return await self.start(name, asker)
        if step.intent == "research.cancel":
            return await self.cancel(name, asker)
        return await self.tell(name, asker, step.about == "summary")

    async def run(self, arguments: Topic, asker: Asker) -> str:
        return as_result(await self.start(arguments.topic, asker))

    def is_set_up(self) -> bool:
        return not self.lacks

    async def start(self, topic: str, asker: Asker) -> Outcome:
        try:
            job = await self._queue.start(topic, asker)
        except (JobRefused, NotStored) as why:
            return self._sorry(why)
        ahead = f" {self.wording.say('queued')}" if self._queue.is_behind_another(job) else ""
        return Outcome(self._promise(job.topic, asker) + ahead)

    async def cancel(self, which: str, asker: Asker) -> Outcome:
        """The latest, and the speaker's own before the household's."""
        jobs = [job for job in self._jobs(which, asker) if job.is_open]
        if not jobs:
            return self._none(which, "none_open")
        job = max(jobs, key=lambda job: job.person is not None)
        try:
            await self._queue.cancel(job)
        except NotStored as why:
            return self._sorry(why)
        return Outcome(self.wording.say("has_cancelled", topic=job.topic))

    async def tell(self, which: str, asker: Asker, wants_summary: bool) -> Outcome:
        if not (jobs := self._jobs(which, asker)):
            return self._none(which, "none")
        reports = [job for job in jobs if job.state is JobState.DONE]
        if wants_summary and reports:
            await self._queue.note_told(reports[0])
            return Outcome(await self._summary(reports[0]))
        jobs = [job for job in jobs if job.is_open or job is jobs[0]][:MOST_SAID]
        text = " ".join(map(self._progress, jobs))
        for job in jobs:
            if job.state in (JobState.DONE, JobState.FAILED):
                await self._queue.note_told(job)
        return Outcome(text)

    def news_of(self, job: Job) -> str:
        """Others may be in the room by now, so one person's topic is not said aloud."""
        if job.person and job.asker.room:
            text = self.wording.say(f"{job.state}_for", name=job.person.title(), why=job.reason)
        else:
            text = self._progress(job)
        return f"{text} {self.wording.say('where')}" if job.state is JobState.DONE else text

    @property
    def _queue(self) -> JobQueue:
        assert self.queue
        return self.queue

    def _jobs(self, which: str, asker: Asker) -> list[Job]:
        key_words = memory_words(self.language).key_words
        jobs, words = self._queue.jobs(self._queue.person_of(asker)), set(key_words(which))
        return [job for job in jobs if not words or words <= set(key_words(job.topic))]

    def _progress(self, job: Job) -> str:
        pages = self.wording.phrase("pages", count=len(job.sources))
        facts = {"topic": job.topic, "percent": job.percent, "pages": pages, "why": job.reason}
        is_incomplete = job.state is JobState.DONE and job.reason
        keys = [job.state, "incomplete"] if is_incomplete else [job.state]
        return " ".join(self.wording.say(key, **facts) for key in keys)

    async def _summary(self, job: Job) -> str:
        lines = (await self._queue.store.read(job, SUMMARY)).splitlines()
        text = as_words(" ".join(line.lstrip("#- ") for line in lines))
        text = textwrap.shorten(text, MOST_SUMMARY_CHARACTERS, placeholder="...")
        return text or f"{self._progress(job)} {self.wording.say('no_summary')}"

    def _promise(self, topic: str, asker: Asker) -> str:
        key = "started_in_chat" if is_told_when_it_writes(asker) else "started_untold"
        return self.wording.say("started" if can_be_told(asker) else key, topic=topic)

    def _sorry(self, why: object) -> Outcome:
        return Outcome(self.wording.say("sorry", why=why), failed=True)

    def _none(self, which: str, key: str) -> Outcome:
        return Outcome(self.wording.say("none_about" if which else key, which=which))

    def _without_sign_off(self, topic: str) -> str:
        while (shorter := self._sign_off.sub("", topic.replace("\u2019", "'"))) != topic:
            topic = shorter
        return "" if topic.lower() in self.wording.data["no_topic"].split() else topic

    def _read_topic(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        if reading.words[at] not in self.wording.data["no_topic_starts"].split():
            yield from read_the_rest(reading, at)

    def _read_errand(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Words such as "look into" start a job only for someone who expects to hear back later."""
        if re.search(self.wording.data["later"], " ".join(reading.words[at:])):
            yield from read_the_rest(reading, at)


def as_result(outcome: Outcome) -> str:
    if outcome.failed:
        raise SkillError(outcome.text)
    return outcome.text
