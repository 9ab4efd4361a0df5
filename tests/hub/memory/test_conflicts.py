import pytest

from roomtone_hub.language.language import load_language
from roomtone_hub.memory.conflicts import Conflicts, Relation
from roomtone_hub.memory.words import memory_words

WORDS = memory_words(load_language())


def pairs(text):
    return [tuple(line.split(" / ")) for line in map(str.strip, text.strip().splitlines())]


@pytest.mark.parametrize(
    ("old", "new"),
    pairs("""
    the spare key is under the mat / our spare key is in the shed
    I put my passport in the safe / my passport is now in the desk
    I parked the car behind the bank / I parked the car by the station
    the wifi password is hunter2 / the new wifi password is marmalade
    Anna's birthday is on the 5th of May / Anna's birthday is on the 6th of May
    my favourite colour is red / my favourite colour is green
    I live in Leeds / I now live in York
    I like olives / I don't like olives any more
    I'm vegetarian / I am no longer vegetarian
    I can swim / I can't swim
    the Wi-Fi password is Sunflower42 / the wifi password is marmalade
    my favorite color is red / my favourite colour is green
    the gate code is 4-8-2-1 / the gate code has changed to 7730
    the gate code is 4821 / the gate code's 7730
    """),
)
def test_a_new_value_replaces_the_old(old, new):
    assert Conflicts(WORDS).relation(new, old) is Relation.CORRECTS


@pytest.mark.parametrize(
    ("old", "new"),
    pairs("""
    Anna's birthday is in May / Ben's birthday is in May
    the spare key is under the mat / the spare car key is under the mat
    the wifi password is hunter2 / the guest wifi password is hunter3
    the wifi password is hunter2 / the wifi password is on the router
    the wifi password is hunter2 / the wifi password is case sensitive
    my number is 0770 / my work number is 0771
    I like tea / I like coffee
    I'm allergic to nuts / I'm allergic to eggs
    Sam owes Jo 5 pounds / Jo owes Sam 5 pounds
    my sister is in the choir / my sister is in the garden
    my sister is called Anna / my sister is called Beth
    the boiler is in the loft / the boiler is under warranty
    the party is on the 5th / the party is in the garden
    the party is at the pub / the party is on the first of May
    the bins go out on Monday / the bins go out on Thursday
    a torch is in the shed / a torch is in the car
    I keep the tools in the shed / I keep the tools in good condition
    my favourite film is Alien / my favourite film is on Netflix
    my birthday is in May / my birthday is a day off
    I live in York / I live in a flat
    I take 2 pills / I take 2.5 pills
    I don't like olives / I like green olives
    I like C / I like C++
    my sister's name is Anna / my sister's name is Beth
    my daughter's birthday is June 3rd / my daughter's birthday is October 9th
    the car is in the garage / the new car is on the drive
    The passport is in the desk / The passport is in the name of Smith
    the deeds are in the safe / the deeds are now in the hands of the solicitor
    the piano is in the lounge / the piano is on the insurance schedule
    the boiler is in the loft / the boiler is at the end of its life
    the ladder is in the shed / the ladder is on the short side
    I put the van in the garage / I put the van in the name of the firm
    the van is in my name / the van is in the garage
    my email is sam@example.com / my email is down
    my favourite cafe is Luigi's / my favourite cafe is closed
    """),
)
def test_a_fact_that_only_looks_alike_is_never_overwritten(old, new):
    assert Conflicts(WORDS).relation(new, old) not in (Relation.SAME, Relation.CORRECTS)
    assert Conflicts(WORDS).relation(old, new) not in (Relation.SAME, Relation.CORRECTS)


@pytest.mark.parametrize(
    ("old", "new"),
    pairs("""
    the bins go out on Tuesday / the bins go out on Thursday now
    recycling day is Monday / recycling day is Friday
    Tom owes me $20 / Tom owes me $30
    I work at Tesco / I work at Lidl
    I drive a Fiat / I drive a Skoda now
    my doctor is Dr. Shah / my doctor is Dr. Okafor
    """),
)
def test_what_may_have_changed_is_asked_about(old, new):
    assert Conflicts(WORDS).relation(new, old) is Relation.MAY_CORRECT


async def test_a_password_that_differs_only_in_its_marks_is_a_correction(home):
    await home.memory.remember("the wifi password is hunter2", None)
    await home.memory.remember("the wifi password is Hunter_2", None)
    assert list(await home.facts()) == ["the wifi password is Hunter_2"]
