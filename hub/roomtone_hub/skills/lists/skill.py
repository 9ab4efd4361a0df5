"""Named lists, and notes, which are one more list. An item is text, and is never acted on.

Lists are the household's. A note is its maker's, who sees the household's beside their own.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.free_text import answer_reader, read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.language.wording import is_unsaid
from roomtone_hub.skills.lists.items import ItemWords
from roomtone_hub.skills.lists.store import Contents, Items, ListStore
from roomtone_hub.skills.shared.readers import compound_reader, new_name_reader
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.plan import Completeness, Step

log = logging.getLogger(__name__)

MOST_LISTS = 50
MOST_ITEMS = 200  # on each


def step_to_write(name: str, adds: bool) -> Step:
    """What a form of the page stands for."""
    return Step("list.add" if adds else "list.remove", name=name)


def spoken_name(written: str, language: Language) -> str:
    """The name under which speech would keep such a list: "Grocery List" is "shopping"."""
    data = language.wording_of(__file__).data
    name = " ".join(split_words(written)).removesuffix(f" {data['items']['list']}")
    return str(data["names"]["aliases"].get(name, name or written))


def written_name(written: str, language: Language) -> str:
    """As `spoken_name`, but a list of one's own keeps its accents and marks: "tom's", "café"."""
    data, spoken = language.wording_of(__file__).data, spoken_name(written, language)
    name = written.lower().removesuffix(f" {data['items']['list']}")
    is_own = spoken not in data["names"]["usual"] and split_words(name) == spoken.split()
    return name if is_own else spoken


@dataclass(frozen=True)
class _Decision:
    outcome: Outcome
    writes: bool = False
    items: Items | None = None  # None deletes the list


def _divided(items: Items | None, before: Contents) -> Contents:
    """What was the household's stays so, and what is new is the person's."""
    shared = before.shared and tuple(item for item in before.shared if item in (items or ()))
    own = tuple(item for item in items or () if item not in (shared or ()))
    return Contents(None if items is None else shared, own)


class Lists(Skill):
    id = "list"

    def __init__(self, language: Language, store: ListStore) -> None:
        super().__init__(language)
        self._store = store
        self._names = self.wording.data["names"]
        self._words = ItemWords(self.wording.data["items"], language)

    async def load(self) -> None:
        await self._store.load()

    def readers(self) -> Mapping[str, Reader]:
        return {
            "name": self._read_name,
            "compound": compound_reader(self._read_name, self.wording.data["items"]["list"]),
            "item": self._words.read,
            "thing": self._words.read_thing,
            "goods": self._words.read_goods,
            "listed": self._read_listed,
            "text": read_the_rest,
            "note": self._words.read_note,
            "answer": answer_reader(self.language),
        }

    def names(self) -> Mapping[Reader, Sequence[str]]:
        return {self._read_name: (*self._lists, *self._names["usual"])}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        step = self._with_list_apart(step)
        if (unknown := dict(step.slots).get("unknown_item")) and "item" not in dict(step.slots):
            step = replace(step, slots=(*step.slots, Slot("item", unknown)))
        slots = [s for s in step.slots if s.name != "item" or not self._words.is_vague(s.value)]
        step = replace(step, slots=tuple(slots))
        step = replace(step, name=self._which_list(step))
        if step.about in ("clear", "delete") and "agreed" not in dict(slots):
            # A yes covers what the question counted, and nothing that is added meanwhile.
            step = replace(step, slots=(*slots, Slot("counted", self._everyones(step))))
        return replace(step, missing=self.foresee(step, room).asks_for), Completeness.CLOSED

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        settled = (Slot("name", earlier.name),) if earlier.name else ()
        return earlier.slots + settled + more

    def action_kind(self, step: Step) -> ActionKind:
        return ActionKind.ERASE if step.about in ("clear", "delete") else super().action_kind(step)

    def foresee(self, step: Step, room: str) -> Outcome:
        return self._decide(step).outcome

    async def carry_out(self, step: Step, room: str) -> Outcome:
        async with self._store.lock:
            decision = self._decide(step)
            if step.missing or not decision.writes or not step.name:
                return decision.outcome
            owner = self._owner(step)
            before = self._store.contents(step.name, owner)
            after = _divided(decision.items, before) if owner else Contents(decision.items)
            if not await self._write(step.name, after, owner):
                return Outcome(self.wording.say("not_saved"), failed=True)
        undo = partial(self._restore, step.name, before, after, owner)
        return replace(decision.outcome, undo=undo, called_off="")

    async def held_for(self, person: str) -> list[str]:
        count = len(self._store.contents(self._names["notes"], person).own)
        return [self.wording.phrase("held", count=count)] if count else []

    async def erase_for(self, person: str) -> None:
        async with self._store.lock:
            notes = self._names["notes"]
            await self._store.write(notes, self._lists.get(notes), (), person)

    def is_personal(self, step: Step) -> bool:
        return self._is_notes(step)

    def common_replies(self) -> Iterator[str]:
        yield from (self.wording.say(key) for key in ("noted", "add_what"))

    @property
    def _lists(self) -> Mapping[str, Items]:
        return self._store.lists

    def _items(self, step: Step) -> Items:
        shared, own = self._store.contents(step.name or "", self._owner(step))
        return (*(shared or ()), *own)

    def _exists(self, step: Step) -> bool:
        return step.name in self._lists or bool(self._items(step))

    def _everyones(self, step: Step) -> Items:
        """For a step that is being read, and so has no asker yet."""
        own = self._store.own.items()
        others = (item for (name, _), items in own if name == step.name for item in items)
        return (*self._items(step), *others)

    def _owner(self, step: Step) -> str | None:
        return step.asker.person if step.asker and self._is_notes(step) else None

    async def _write(self, name: str, contents: Contents, owner: str | None) -> bool:
        try:
            await self._store.write(name, *contents, owner)
        except StoreError as error:
            log.error("%s", error)
            return False
        return True

    async def _restore(
        self, name: str, before: Contents, after: Contents, owner: str | None
    ) -> bool:
        async with self._store.lock:
            is_as_left = self._store.contents(name, owner) == after
            return is_as_left and await self._write(name, before, owner)

    def _read_name(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        aliases = self._names["aliases"]
        known = (*self._lists, *self._names["usual"], *aliases)
        for found in plain_names(self.language, known).read(reading, at):
            name = found.value and found.value[0]
            yield found._replace(value=aliases.get(name, name))
        yield from new_name_reader(self.language)(reading, at)

    def _read_listed(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """What is on a list now. Notes are not, as one may be somebody's own."""
        lists = (items for name, items in self._lists.items() if name != self._names["notes"])
        items = [item for some in lists for item in some]
        for end, text, _ in self._words.read_thing(reading, at):
            if all(self._words.find(one, items) for one in self._words.split(text)):
                yield Found(end, text, UNKNOWN_COST)

    def _with_list_apart(self, step: Step) -> Step:
        """With words after the list's name, a guess takes all of it for the item."""
        said = dict(step.slots)
        if "item" not in said or "name" in said:
            return step
        item, name = self._words.list_within(said["item"])
        named = [Slot("name", self._names["aliases"].get(name, name))] if name else []
        others = (slot for slot in step.slots if slot.name != "item")
        return replace(step, slots=(*others, Slot("item", item), *named))

    def _which_list(self, step: Step) -> str | None:
        """With no name, "the list" is the only one that fits."""
        said = dict(step.slots)
        if "name" in said or step.about in ("create", "lists"):
            return said.get("name")
        if step.about == "goods":
            return str(self._names["default"])
        names = [name for name in self._lists if name != self._names["notes"]]
        if "item" in said and step.intent != "list.add":
            holding = [n for n in names if self._words.find(said["item"], self._lists[n])]
            names = holding or names
        return None if len(names) > 1 else names[0] if names else str(self._names["default"])

    def _decide(self, step: Step) -> _Decision:
        decision = self._decide_here(step)
        if step.name not in self._store.out_of_step or (outcome := decision.outcome).asks_for:
            return decision
        warning = self.wording.say("out_of_step")
        text = outcome.text if is_unsaid(warning) else f"{outcome.text} {warning}"
        return replace(decision, outcome=replace(outcome, text=text))

    def _decide_here(self, step: Step) -> _Decision:
        if "declined" in dict(step.slots):
            return self._say(step, "left_alone")
        if step.about == "lists":
            names = self.language.listed([*map(self._called, self._lists)] or [""])
            return self._say(
                step, "lists" if self._lists else "no_lists", names=names, count=len(self._lists)
            )
        if not step.name:
            return self._say(step, "call_it" if step.about == "create" else "which", "name")
        if step.intent == "list.add":
            return self._add(step, step.name)
        if step.intent == "list.query":
            return self._read_out(step)
        return self._empty(step) if step.about in ("clear", "delete") else self._remove(step)

    def _add(self, step: Step, name: str) -> _Decision:
        said, items, exists = dict(step.slots), self._items(step), self._exists(step)
        if not exists and len(self._lists) >= MOST_LISTS:
            return self._say(step, "too_many_lists", failed=True)
        if step.about == "create":
            return self._say(step, "exists") if exists else self._change(step, "started", ())
        if "item" not in said:
            return self._say(step, "note_what" if self._is_notes(step) else "add_what", "item")
        if not exists and name not in self._names["usual"] and "agreed" not in said:
            return self._say(step, "start_it", "agreement")  # the name may have been misheard
        wanted = self._each(step)
        if "unknown_item" in said and "agreed" not in said:
            return self._say(step, "add_it", "agreement", items=self.language.listed(wanted))
        if not (new := [item for item in wanted if not self._words.same(item, items)]):
            return self._say(step, "already", items=self.language.listed(wanted))
        if len(items) + len(new) > MOST_ITEMS:
            return self._say(step, "full", failed=True)
        key = "noted" if self._is_notes(step) else "added"
        return self._change(step, key, (*items, *new), items=self.language.listed(new))

    def _remove(self, step: Step) -> _Decision:
        said, items = dict(step.slots), self._items(step)
        if "item" not in said and "position" not in said:
            return self._say(step, "remove_what", "item")
        if not items:
            return self._nothing_there(step)
        found, absent = ([items[int(said["position"])]], []) if "position" in said else ([], [])
        for wanted in [] if found else self._each(step):
            fitting = self._words.find(wanted, items)
            if len(fitting) > 1:
                return self._say(
                    step, "which_item", "item", items=self.language.listed(fitting, "or")
                )
            found += fitting
            absent += [] if fitting else [wanted]
        missed = self.language.listed(absent, "or") if absent else ""
        if not found:
            return self._say(step, "not_on", missed=missed)
        left = tuple(item for item in items if item not in found)
        key = "removed_some" if absent else "removed"
        return self._change(step, key, left, items=self.language.listed(found), missed=missed)

    def _empty(self, step: Step) -> _Decision:
        said, items = dict(step.slots), self._items(step)
        if not self._exists(step) or (step.about == "clear" and not items):
            return self._nothing_there(step)
        if items and "agreed" not in said:
            return self._say(step, f"{step.about}_it", "agreement", count=len(items))
        left = tuple(item for item in items if item not in said["counted"])
        if left:
            return self._change(step, "cleared_but", left, items=self.language.listed(left))
        return (
            self._change(step, "cleared", ())
            if step.about == "clear"
            else self._change(step, "deleted", None)
        )

    def _read_out(self, step: Step) -> _Decision:
        said, items = dict(step.slots), self._items(step)
        if not items:
            return self._nothing_there(step)
        if "item" in said:
            if found := self._words.find(said["item"], items):
                return self._say(step, "is_on", items=self.language.listed(found))
            return self._say(step, "not_on", missed=said["item"])
        if "position" in said:
            return self._say(step, "one", items=items[int(said["position"])])
        if step.about == "count":
            return self._say(step, "count", count=len(items))
        text = ". ".join(items) if self._is_notes(step) else self.language.listed(items)
        return self._say(step, "contents", count=len(items), items=text)

    def _each(self, step: Step) -> list[str]:
        """A note or a job is one item, whatever it holds, and so is one that is there already."""
        text = dict(step.slots)["item"]
        if self._is_notes(step) or self._words.same(text, self._items(step)):
            return [text]
        return self._words.corrected(text, divides=step.name not in self._names["unsplit"])

    def _is_notes(self, step: Step) -> bool:
        return bool(step.name == self._names["notes"])

    def _called(self, name: str) -> str:
        """The usual lists are stored under one name in all languages, so a house shares them."""
        return str(self._names["called"].get(name) or self.wording.phrase("name", name=name))

    def _nothing_there(self, step: Step) -> _Decision:
        known = step.name in self._lists or step.name in self._names["usual"]
        return self._say(step, "empty" if known else "no_such")

    def _say(
        self,
        step: Step,
        key: str,
        asks_for: str | None = None,
        failed: bool = False,
        **values: object,
    ) -> _Decision:
        name = self._called(step.name or "")
        label = self.wording.phrase("notes" if self._is_notes(step) else "list", name=name)
        text = self.wording.say(key, list=label, name=name, **values)
        return _Decision(Outcome(text, asks_for, failed=failed))

    def _change(self, step: Step, key: str, left: Items | None, /, **values: str) -> _Decision:
        return _Decision(self._say(step, key, None, False, **values).outcome, True, left)
