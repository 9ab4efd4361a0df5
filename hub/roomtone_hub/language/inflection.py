"""Filling in a reply, with each value in the form that its place in the sentence needs.

`{time:dative}` asks for a form. A reply has those that its table lists, and a name has those that
the language's file gives for its gender. What has no such form stays as it is.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from string import Formatter
from typing import Any

from roomtone_hub.language.numbers import number_marks

USUAL = "usual"  # the form when none is asked for
SAME = "same"  # asks a part for the form that the whole is in

Template = str | Sequence[str] | Mapping[str, str | Sequence[str]]


class Phrase(str):
    """Words that can still be put in another form."""

    in_form: Callable[[str], str]

    @classmethod
    def of(cls, in_form: Callable[[str], str]) -> "Phrase":
        phrase = cls(in_form(USUAL))
        phrase.in_form = in_form
        return phrase


class Inflection(Formatter):
    def __init__(self, data: Mapping[str, Any]) -> None:
        """Takes the data of language.py."""
        self._marks = number_marks(data["numbers"])
        self._noun_forms: Mapping[str, Mapping[str, str]] = data.get("noun_forms", {})
        self._own_name: Mapping[str, str] = data.get("own_name", {})
        genders = data.get("genders", {}).items()
        self._genders = {ending: gender for gender, some in genders for ending in some.split()}

    def fill(self, template: Template, values: Mapping[str, object]) -> str:
        """Of a pair, `count` picks the singular or the plural."""
        forms = template if isinstance(template, Mapping) else {USUAL: template}

        def in_form(form: str) -> str:
            text = forms.get(form, forms[USUAL])
            text = text if isinstance(text, str) else text[values["count"] != 1]
            filled = self._format(text.replace(f":{SAME}}}", f":{form}}}"), values)
            return filled if form in forms or f":{SAME}}}" in text else self._noun(filled, form)

        return Phrase.of(in_form)

    def inflected(self, words: str, form: str) -> str:
        return words.in_form(form) if isinstance(words, Phrase) else self._noun(words, form)

    def format_field(self, value: Any, format_spec: str) -> str:
        if len(format_spec) > 1 and format_spec.isidentifier():
            return self.inflected(value if isinstance(value, str) else str(value), format_spec)
        if isinstance(value, float):
            return self.written(format(value, format_spec or ".15g"))  # so 21.0 is 21
        return format(value, format_spec)

    def written(self, digits: str) -> str:
        """ "1,234.5" with the language's own marks."""
        return digits.translate(self._marks)

    def _format(self, text: str, values: Mapping[str, object]) -> str:
        """A room that is named after someone takes no article: "in Max's room"."""
        for place in re.finditer(self._own_name["place"], text) if self._own_name else ():
            if re.match(self._own_name["name"], name := str(values[place["slot"]])):
                text = text.replace(place[0], f"{{{place['slot']}}}")
                values = {**values, place["slot"]: name[:1].upper() + name[1:]}
        return self.vformat(text, (), values)

    def _noun(self, name: str, form: str) -> str:
        """Its gender goes by the longest known ending of its first word."""
        if form not in self._noun_forms:
            return name
        first = [word for word in name.lower().split() if word[-1].isalpha()]
        endings = [word[at:] for word in first[:1] for at in range(len(word))]
        gender = next((self._genders[one] for one in endings if one in self._genders), "unknown")
        forms = self._noun_forms[form]
        # An ending may have its own: "auf dem Dachboden", though "im Keller".
        own = self._noun_forms.get(f"{form}_by_ending", {})
        template = next((own[one] for one in endings if one in own), forms[gender])
        return template.format(name[:1].upper() + name[1:])
