import pytest

from roomtone_protocols.wire.invitation import Invitation

TEXT = str(Invitation("ab" * 32, "cd" * 16, "192.168.1.5", 8721))


@pytest.mark.parametrize("pasted", [TEXT, f" '{TEXT}'\r\n", f"{TEXT[:50]}\n  {TEXT[50:]}"])
def test_a_pairing_string_survives_being_pasted(pasted):
    assert str(Invitation.parse(pasted)) == TEXT


@pytest.mark.parametrize("pasted", ["", TEXT[:60], TEXT[1:], TEXT.replace("ab", "", 1), TEXT + "0"])
def test_a_damaged_pairing_string_names_the_cure(pasted):
    with pytest.raises(ValueError, match="roomtone satellites pair"):
        Invitation.parse(pasted)
