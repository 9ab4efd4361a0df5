"""Short conversations: the turns, and then a pattern that the last reply must hold."""

import re

import pytest

TIMERS = """
set a rice timer for 9 minutes > set a tea timer for 2 > how long has the rice got = ^9 minutes left
set a bun timer for 9 minutes > give the bun 3 more minutes > is the bun ready = ^12 minutes left
set a timer for 8 minutes > name it leeks > cancel the leeks one > list my timers = no timers
set a timer for 2 hours 15 = 2 hours and 15 minutes
set a timer for 2 minutes 15 = 2 minutes and 15 seconds
start a 5 minute timer in the hall > how long is left on the hall timer = in the hall has 5 minutes
tell me when 10 minutes have passed = set for 10 minutes
set a timer till 5 pm = Alarm set for 5 PM
start a stopwatch > pause the stop watch > start timing me > start the stopwatch = already running
start the stopwatch > reset the stopwatch > undo that > check the stopwatch = is at 1 second
what does the stopwatch say = no stopwatch
remind Sam to do his homework at 5 pm = 5 PM today to tell Sam: do his homework
"""
LISTS = """
we've run out of dish soap = Added dish.* to the shopping list
we're running low on rice and beans > tick off the rice > read the list = one item: beans
add rice beans and olive oil to the list > read the list = 3 items: rice, beans and olive oil
put pasta tuna peanut butter and jam on the list = pasta, tuna, peanut butter and jam
add orange juice rice crackers and coffee beans to the list = juice, rice crackers and coffee beans
add chicken noodle soup and cream cheese to the list > read the list = 2 items
we are out of tahini = ^Shall I add tahini
we are out of tahini > no > read the list = empty
add tahini > yes > I've bought the tahini > read the list = empty
we need to leave > we need a plan > we need milk? > I need a tea > read the list = empty
add tea to the list > I bought a bike > did I buy tea > I bought tea? > read the list = item: tea
"""
OTHERS = """
how many grams are in 2 cups of brown sugar = about 431 grams
how many cups of flour is 250 grams = about 2 US cups
what is gas mark 6 = 200 degrees Celsius, or 400
what's 400 in celsius = 400 degrees Fahrenheit is about 204
toss a coin > again = ^(Heads|Tails).$
throw a pair of dice = ^It's [1-6] and [1-6], which makes
choose a number from 4 to 3 = ^[34].$
count backwards from 3 = ^3, 2, 1.$
count to 5000 = up to 100 numbers
how is rhythm spelt = R, H, Y, T, H, M
"""


@pytest.mark.parametrize("line", [one for one in (TIMERS + LISTS + OTHERS).splitlines() if one])
async def test_it_is_understood(home, line):
    turns, pattern = line.split(" = ")
    replies = [await home.say(text) for text in turns.split(" > ")]
    assert re.search(pattern, replies[-1]), replies
