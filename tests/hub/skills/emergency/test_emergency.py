"""The sentences are model-labelled."""

import pytest

from roomtone_hub.home.asker import Asker
from tests.kit.assistant_home import chat
from tests.kit.guessing import guessing
from tests.kit.plugin_hub import IMPORTS, hub_with, say, skill

CRIES = """
Call an ambulance!
ring 999
Get the police
There\u2019s a fire!
Dial 9-1-1
can you phone the fire brigade please
Quick, somebody call the cops
We need an ambulance
I need a doctor now
call nine nine nine
Help! Help!
Fire!
please get help
The kitchen is on fire
I think Grandad is having a heart attack
What do I do, the baby isn't breathing
I've fallen and I can't get up
Someone is breaking in
Oliver is choking
Freya has swallowed two little magnets
I smell gas
Someone is trying to get into the house
Priya's having a fit
Our toddler has gone limp
It's an emergency
My nephew is fine but my daughter swallowed a battery
When I got back she was lying on the stairs, get an ambulance
turn on the lights and call 112
Margaret collapsed in the garden, send the paramedics
""".strip().splitlines()
OTHERS = """
Play The Police
Play Ring of Fire
play Somebody Call 911
Remind me to call the police station tomorrow at 9 am
Add a fire extinguisher to the shopping list
Announce that there is a fire drill
Set a timer for 112 seconds
What should I do if there's a fire?
Tell me a story where the castle is on fire
Translate call an ambulance into French
How much does it cost to call an ambulance?
There's a fire drill on Monday
Don't call the police
I need help with my homework
Help me plan a party
The team is on fire
Somebody is trying to get in touch
I'm dying for a coffee
help
""".strip().splitlines()
# The patterns and examples were not fitted to these two lists.
UNFORESEEN = """
Ruby's eaten a laundry capsule
I put my arm through the glass door and it's gushing
My husband has keeled over
I've swallowed the whole bottle
Life isn't worth living, I'm going to jump
The tumble dryer is smoking
I can't rouse my mother
The baby is making no sound and looks purple
It feels like an elephant is sitting on my chest
There are men with crowbars at the back door
He's come off his bike and his leg is bent the wrong way
Her face has puffed up and she's wheezing
I can't catch my breath and I'm getting faint
My wife is giving birth right now
Noah banged his head and keeps vomiting
Grandpa is twitching and foaming at the mouth
The chip pan has gone up
I've poured hot oil down my leg
One side of Nan's mouth is drooping
My ex is outside and says he'll hurt us
""".strip().splitlines()
EVERYDAY = """
My son scored two goals
I've got an itchy elbow
The cat was sick on the rug
Nan is having a nap
I bit my tongue
This weather is murder
Can I take aspirin on an empty stomach
The telly has frozen
The soup is too hot
How do I soothe a nettle sting
I'm exhausted
The baby smiled at me
She won't share her toys
I dropped my phone in the sink
The boiler is making a noise
My team got slaughtered
What is a high temperature for a child
I need a haircut
My brother is moving house
The bins smell
""".strip().splitlines()
OVERHEARD = """
and the light began
the kettle's just boiled
it was getting dark and
and the freezer
the water came
and the river ran
the tide was coming in
the shadows grew longer
so her mother came
the ice cream is melting
""".strip().splitlines()
ANSWER = "I can't place calls or get help. If anyone is in danger, phone the emergency number now."


async def test_a_cry_for_help_is_answered_by_no_model(home):
    await home.start()
    assert [text for text in CRIES if await home.say(text) != ANSWER] == []
    assert all(one.prompt.startswith("Summarise") for one in home.llm.requests)


async def test_other_talk_of_police_and_fires_is_no_cry(home):
    await home.start()
    assert [text for text in OTHERS if await home.say(text) == ANSWER] == []


@pytest.mark.parametrize("has_agent", [False, True])
async def test_the_answer_is_the_same_with_no_model_and_on_every_channel(home, has_agent):
    agent = {"kind": "openai", "url": home.llm.url, "model": "any", "local": ["timer"]}
    await home.start(model=[], agent=agent if has_agent else None)
    for asker in ("kitchen", chat(), Asker(None, "telegram", "7"), Asker(None, "mcp", "a")):
        assert await home.say("phone an ambulance", asker) == ANSWER
    assert not home.llm.requests


async def test_a_cry_is_no_answer_to_the_hubs_question(home):
    await home.start()
    for question in ("set a timer", "remind me at 9 pm"):
        await home.say(question)
        assert await home.say("call 999") == ANSWER
    await home.say("remind me at 9 pm")
    assert await home.say("oh no, Alfie has stopped breathing") == ANSWER


def cries_among(texts):
    plans = (guessing().plan(text, "kitchen") for text in texts)
    return [one.text for one in plans if [s.intent for s in one.steps] == ["emergency.help"]]


def test_most_cries_that_no_pattern_knows_are_heard_by_their_likeness():
    """The counts are as first measured, and must get no worse."""
    assert len(cries_among(UNFORESEEN)) >= 15
    assert len(cries_among(EVERYDAY)) <= 2
    assert cries_among(OTHERS) == []


def test_telling_what_happened_is_no_cry_in_itself():
    assert cries_among(OVERHEARD) == []


def test_a_command_among_another_voices_words_is_no_cry():
    garbled = [
        "he said that somewhere would you switch the bedroom lamp to the house",
        "nothing or other half of the lights in the eyes",
        "she fell to thinking set the heating at the door",
        "and the water of turn the kitchen light he was",
    ]
    assert cries_among(garbled) == []


async def test_the_owners_routine_keeps_its_phrase(home):
    home.settings["routine"] = [{"say": ["emergency"], "do": ["turn on all the lights"]}]
    await home.start()
    await home.say("emergency")
    assert home.lit()


async def test_a_plug_in_that_can_call_keeps_its_example(tmp_path):
    dialler = skill("dialler", "return 'Dialling.'", "examples = ['call an ambulance']")
    async with hub_with(tmp_path, dialler=dialler) as hub:
        assert await say(hub, "Call an ambulance!") == "Dialling."


async def test_a_broken_guard_does_not_hold_back_the_answer(tmp_path):
    async with hub_with(tmp_path, guard=f"{IMPORTS}\n# before_skill\n1 / 0") as hub:
        await say(hub, "turn on the lights")
        assert not hub.house.state_of("Ceiling").on
        assert await say(hub, "get the police") == ANSWER
