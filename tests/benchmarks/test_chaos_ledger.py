"""The chaos benchmark's ledger, against the hub's real replies."""

import pytest

from benchmarks.chaos.ledger import Ledger
from tests.kit.text_home import dry


@pytest.fixture(scope="module")
def reply_to():
    responder = dry()
    return lambda request: responder.foresee(responder.plan(request.text, "kitchen"))


@pytest.mark.parametrize("kind", ["add", "reminder"])
def test_a_confirmed_write_must_be_stored_exactly_once(reply_to, kind):
    ledger = Ledger(["kitchen"], seed=0)
    request = ledger.next_request(kind)
    assert not ledger.lost(stored="")

    ledger.heard(reply_to(request))
    assert ledger.lost(stored="") == {request.word}
    assert not ledger.lost(stored=request.word) | ledger.repeated(stored=request.word)
    assert ledger.repeated(stored=f"{request.word} {request.word}") == {request.word}


def test_a_confirmed_timer_must_ring(reply_to):
    ledger = Ledger(["kitchen"], seed=0)
    ledger.heard(reply_to(request := ledger.next_request("timer")))
    assert ledger.lost(stored="") == {request.word}

    ledger.heard(f"The {request.word} timer is done.")
    assert not ledger.lost(stored="")


def test_a_confirmed_email_must_arrive_exactly_once():
    ledger = Ledger(["kitchen"], seed=0)
    request = ledger.next_request("email")
    assert not ledger.lost(stored="")

    ledger.note_sent(request)
    letter = f"{request.word.title()} has come."
    assert ledger.lost(stored="") == {request.word}
    assert not ledger.lost(stored=letter) | ledger.repeated(stored=letter)
    assert ledger.repeated(stored=f"{letter} {letter}") == {request.word}
