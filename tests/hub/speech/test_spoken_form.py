import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomtone_hub.language.clauses import split_clauses
from roomtone_hub.language.language import load_language
from roomtone_hub.language.spoken_form import spoken_form

READINGS = {
    "Done.": "Done.",
    "The kid's café - it's \"open\" (again)!": "The kid's café - it's \"open\" (again)!",
    # Times
    "It's 3:05 PM.": "It's three oh five PM.",
    "It's 3:05\u202fpm.": "It's three oh five PM.",
    "It is 12:00.": "It is twelve o'clock.",
    "At 7 a.m. tomorrow, or 9.30 p.m.": "At seven AM tomorrow, or nine thirty PM.",
    "12:00 AM": "twelve AM",
    "15:00 or 00:30": "fifteen hundred or twelve thirty AM",
    "09:05:07": "nine oh five and seven seconds",
    "2 amps": "two amps",
    # Dates
    "Friday, January 1, 2027.": "Friday, January first, twenty twenty-seven.",
    "Friday 22 May 2005": "Friday the twenty-second of May, two thousand five",
    "on the 3rd of Sept": "on the third of September",
    "2027-01-31T15:30:00": "January thirty-first, twenty twenty-seven at fifteen thirty",
    "in 1999, not the 1980s": "in nineteen ninety-nine, not the nineteen eighties",
    "March 2020": "March twenty twenty",
    "in 1250 seconds": "in one thousand two hundred fifty seconds",
    # Numbers
    "21st and 102nd": "twenty-first and one hundred second",
    "2.5 minutes": "two point five minutes",
    "0.05 or .5": "zero point zero five or point five",
    "1,200,000": "one million two hundred thousand",
    "1,2,3": "one, two, three",
    "007": "zero zero seven",
    "a 5-minute timer": "a five-minute timer",
    "1 1/2 cups and ¾ tsp": "one and one half cups and three quarters teaspoon",
    "Call 555-123-4567": "Call five five five, one two three, four five six seven",
    "10.0.0.2": "ten dot zero dot zero dot two",
    "ESP32, COVID-19": "ESP thirty-two, COVID nineteen",
    "3 x 4 = 12": "three times four equals twelve",
    "10 - 3 = 7": "ten minus three equals seven",
    "1-2 is enough": "one to two is enough",
    "Lamp 2's off": "Lamp two's off",
    "45:30 left, in 16:9": "forty-five thirty left, in sixteen to nine",
    # Units, signs and ranges
    "21.5°C": "twenty-one point five degrees Celsius",
    "It is -1 °F.": "It is minus one degree Fahrenheit.",
    "45%": "forty-five percent",
    "1h30min": "one hour thirty minutes",
    "12 km/h, 1 kWh": "twelve kilometers per hour, one kilowatt hour",
    "5 more": "five more",
    "5-10 min": "five to ten minutes",
    "750-1250 W": "seven hundred fifty to one thousand two hundred fifty watts",
    "9am\u20135pm": "nine AM to five PM",
    "-5 to -2°": "minus five to minus two degrees",
    "1939-1945": "nineteen thirty-nine to nineteen forty-five",
    "~20 ms": "about twenty milliseconds",
    # Money
    "$1.50": "one dollar and fifty cents",
    "£0.01": "one penny",
    "$3.00": "three dollars",
    "€2.5M": "two point five million euros",
    "-$3 or 5 €": "minus three dollars or five euros",
    # Addresses, Markdown and emoji
    "See https://www.example.com/a?b=1.": "See example dot com.",
    "ann.lee@example.org": "ann dot lee at example dot org",
    "## Plan\n- **Tea** and `milk`\n- [Cake](http://a.org/b_(c))": "Plan. Tea and milk. Cake",
    "Good night 😴👍🏽!": "Good night!",
    "living_room": "living room",
    "Dr. Smith & co, e.g. Ann": "Doctor Smith and co, for example Ann",
    "on Elm Dr.": "on Elm Dr.",
    "🎉 ---": "",
}


@pytest.mark.parametrize(("written", "spoken"), READINGS.items())
def test_text_is_read_as_a_person_would(written, spoken):
    assert spoken_form(written, load_language()) == spoken


PIECES = [*"0159 .,:-/$%°*#[]()\n½٣²", "00", "2027", "pm", "May ", "th", "km", "in ", "s", "😀"]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_no_digit_or_markup_is_left_for_the_voice(text):
    spoken = spoken_form(text, load_language())
    assert not any(char.isdecimal() or char in "$%°*#[]`\n😀" for char in spoken)


def test_a_number_too_long_to_name_is_read_digit_by_digit():
    assert spoken_form("7" * 5000, load_language()).split() == ["seven"] * 5000


@pytest.mark.parametrize(
    "piece", ["1", "1,", "1.", "1 ", "a.", "a-", "a", "](", "- ", " ", "\n", "$"]
)
def test_cost_grows_no_faster_than_the_text(piece):
    def cost(count):
        started = time.process_time()
        spoken_form(piece * count, load_language())
        split_clauses(piece * count, load_language())
        return time.process_time() - started

    assert cost(16_000) < 64 * cost(1000) + 0.05  # a square would be 256 times
