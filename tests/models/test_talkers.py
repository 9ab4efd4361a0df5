"""The real encoder, on synthetic voices."""

import numpy as np

from roomtone_models.audio import RATE, from_float
from roomtone_models.talkers import EXPECTED_WITHIN, THRESHOLD, TalkerRecogniser, named
from roomtone_sim.people import Person

VOICES = ("en_US-john-medium", "en_US-ljspeech-medium")
ENROLMENT = (
    "The little brown dog is sleeping under our kitchen table, and we usually walk along the river "
    "when the weather is nice. My friend bought five yellow apples and a jar of honey."
)


def test_a_name_needs_a_good_score_and_a_clear_lead():
    good, fair = THRESHOLD + 0.05, THRESHOLD - EXPECTED_WITHIN / 2
    assert named({"anna": good, "ben": fair}) == "anna"
    assert named({"anna": good, "ben": good - 0.01}) is None
    assert named({"anna": fair}) is None
    assert named({"anna": fair}, expected="anna") == "anna"
    assert named({"anna": good, "ben": fair}, expected="ben") == "anna"


def test_it_knows_a_voice_in_other_words_and_not_another_voice():
    def said(voice, text):
        return from_float(Person(voice).saying(text).wave)

    model, asking = TalkerRecogniser(), "What are my reminders for tomorrow afternoon?"
    known = [("anna", model.voiceprint(said(VOICES[0], ENROLMENT)))]
    assert [model.identify(said(one, asking), known) for one in VOICES] == ["anna", None]
    assert model.identify(np.zeros(2 * RATE, np.int16), known) is None
    assert model.voiceprint(said(VOICES[0], asking)) is None
