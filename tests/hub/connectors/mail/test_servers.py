"""Against a real Dovecot and a real aiosmtpd."""

import asyncio
import logging
from contextlib import aclosing
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest
from pydantic import ValidationError

from benchmarks.mail_servers import PASSWORD, running_dovecot, running_post_office
from benchmarks.relay import relay
from benchmarks.scratch_house import free_port
from roomtone_hub.config import Config
from roomtone_hub.config.mail import Contact, MailboxSettings
from roomtone_hub.connectors.mail import imap
from roomtone_hub.connectors.mail.accounts import check_mailbox, mailbox_of
from roomtone_hub.skills.mail.messages import MOST_LOOKED_AT, Letter, MailError
from tests.kit.cli import roomtone  # noqa: F401

pytestmark = pytest.mark.real_time

AT = 1_800_000_000
GRAN = Contact(name="Gran, Jörg", address="gran@example.org")


@pytest.fixture(scope="module")
def dovecot():
    with running_dovecot() as server:
        yield server


class Account:
    def __init__(self, dovecot, folder):
        self.dovecot, self.address = dovecot, dovecot.new_account()
        self.config = Config(data_dir=folder, timezone="UTC")

    def settings(self, **more):
        usual = {"address": self.address, "imap": f"imap://127.0.0.1:{self.dovecot.port}"}
        return MailboxSettings(name="Family", **usual | more)

    def open(self, **more):
        return aclosing(mailbox_of(self.settings(**more), self.config, PASSWORD))

    async def check(self, password=PASSWORD, **more):
        return await check_mailbox(self.settings(**more), self.config, password)

    def deliver(self, message, at=AT, **more):
        return self.dovecot.deliver(self.address, bytes(message), at, **more)

    def files(self, folder=""):
        return self.dovecot.messages(self.address, folder)


@pytest.fixture
def account(dovecot, tmp_path):
    return Account(dovecot, tmp_path)


def mail(subject="Hello", text="Hi.", **more):
    message = EmailMessage()
    message["From"], message["Subject"] = "Jörg Müller <Joerg@example.org>", subject
    message.set_content(text, **more)
    return message


async def test_reading_changes_nothing_and_marking_only_what_was_asked(account):
    account.deliver(mail("Grüße aus Köln", "Schön hier.", charset="latin-1"))
    account.deliver(mail("Second"), AT + 1)
    account.deliver(mail("Old"), AT - 1, is_read=True)
    before = account.files()
    async with account.open() as mailbox:
        await mailbox.look()
        second, first, old = mailbox.listing.messages
        assert (first.received, *first[3:6]) == (
            AT,
            "Jörg Müller",
            "joerg@example.org",
            "Grüße aus Köln",
        )
        assert (second.is_unread, old.is_unread) == (True, False)
        assert (await mailbox.body_of(first)).text == "Schön hier."
        assert account.files() == before
        await mailbox.mark_read([first])
        await mailbox.look()
        assert [one.is_unread for one in mailbox.listing.messages] == [True, False, False]


async def test_the_text_is_found_among_the_parts(account):
    both = mail(text="Plain words.")
    both.add_alternative("<p>Other words.</p>", subtype="html")
    stub = mail(text=" ")
    stub.add_alternative("<p>Caf&eacute; at ten</p>", subtype="html", cte="base64")
    late = mail()
    late.clear_content()
    late.add_attachment(bytes(3_000_000), "application", "pdf", filename="big.pdf")
    late.add_attachment("Not this.", filename="notes.txt")
    late.add_attachment(mail(text="Nor this."))
    late.add_attachment("After the files.", disposition="inline")
    endless = mail("word " * 3000, "Many wörds.\n" * 100_000, cte="base64")
    broken = b"From: (((<<@\nSubject: =?x?Q?\xff\nContent-Type: multipart/mixed\n\n\0"
    for number, one in enumerate([both, stub, late, endless, broken]):
        account.deliver(one, AT - number)
    async with account.open() as mailbox:
        await mailbox.look()
        bodies = [await mailbox.body_of(one) for one in mailbox.listing.messages]
        assert mailbox.listing.messages[3].name == "Jörg Müller"
    assert [one.text for one in bodies[:3]] == ["Plain words.", "Café at ten", "After the files."]
    assert [one.attachments for one in bodies[:3]] == [0, 0, 3]
    assert bodies[3].is_cut
    assert bodies[3].text.startswith("Many wörds.\nMany")


async def test_a_large_folder_is_read_from_its_end_and_only_once(account):
    async with (
        relay(account.dovecot.port) as line,
        account.open(imap=f"imap://127.0.0.1:{line.port}") as mailbox,
    ):
        await mailbox.look()
        assert mailbox.listing == ([], 0)
        files = [account.deliver(b"Subject: %d\n\nHi" % n, AT + n) for n in range(400)]
        await mailbox.look()
        newest, *_, oldest = mailbox.listing.messages
        assert (newest.subject, oldest.subject) == ("399", str(400 - MOST_LOOKED_AT))
        line.heard.clear()
        await mailbox.look()
        assert b"HEADER" not in line.heard

        files[-1].unlink()
        await line.links.aclose()  # as a router does to an idle connection
        await mailbox.look()
        assert (mailbox.trouble, mailbox.listing.messages[0].subject) == (None, "398")
        for gone in (newest, oldest._replace(validity=1)):
            with pytest.raises(MailError, match="gone"):
                await mailbox.body_of(gone)


@pytest.mark.parametrize("starttls", [True, False])
async def test_tls_is_verified(account, starttls):
    dovecot, s = account.dovecot, "" if starttls else "s"
    async with relay(dovecot.port if starttls else dovecot.tls_port) as line:
        with running_post_office(dovecot.folder, starttls) as office:
            good = {"imap": f"imap{s}://127.0.0.1:{line.port}", "ca_file": dovecot.ca_file}
            good["smtp"] = f"smtp{s}://127.0.0.1:{office.port}"
            wrong = [{key: good[key].replace("127.0.0.1", "localhost")} for key in ("imap", "smtp")]
            for change in wrong if starttls else [*wrong, {"ca_file": None}]:
                status, needs_password = await account.check(**good | change)
                assert "is not trusted" in status.detail
                assert not needs_password
            assert not office.passwords
            assert (await account.check(**good))[0].ok
            assert office.passwords == [PASSWORD]
            assert b"sesame" not in line.heard


async def test_a_server_without_starttls_gets_no_password(account):
    heard = []

    async def stripped(reader, writer):
        writer.write(b"* OK ready\r\n")
        async for line in reader:
            heard.append(line)
            writer.write(b"* CAPABILITY IMAP4rev1\r\n%s OK done\r\n" % line.split()[0])
        writer.close()

    ca_file = account.dovecot.ca_file
    async with await asyncio.start_server(stripped, "127.0.0.1", 0) as server:
        address = f"imap://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        assert "no STARTTLS" in (await account.check(imap=address, ca_file=ca_file))[0].detail
    assert {line.split()[1] for line in heard} == {b"CAPABILITY"}
    with running_post_office() as office:
        status, _ = await account.check(smtp=f"127.0.0.1:{office.port}", ca_file=ca_file)
        assert "no STARTTLS" in status.detail
        assert not office.passwords


@pytest.mark.parametrize(
    ("key", "written", "meant", "starttls"),
    [
        ("imap", "mail.example", "imaps://mail.example:993", False),
        ("imap", "mail.example:143", "imap://mail.example:143", True),
        ("imap", "imap://192.168.1.2", "imap://192.168.1.2:143", True),
        ("imap", "imap://localhost.example", "imap://localhost.example:143", True),
        ("imap", "imap://[::1]:1143", "imap://[::1]:1143", False),
        ("smtp", "mail.example", "smtp://mail.example:587", True),
        ("smtp", "mail.example:465", "smtps://mail.example:465", False),
    ],
)
def test_only_loopback_goes_without_tls(key, written, meant, starttls):
    settings = MailboxSettings(name="A", address="a@b.example", **{"imap": "x"} | {key: written})
    server = getattr(settings, key)
    assert (str(server), settings.needs_starttls(server)) == (meant, starttls)


@pytest.mark.parametrize(
    "wrong",
    [
        *({"imap": one} for one in ("", "https://x", "imap://a:secret@x", "x:0", "x:99999", "a b")),
        *({"address": one} for one in ("a", "a@b\r\nBcc: c@d", "A <a@b>", "a@b, c@d", "a@b@c")),
        {"folder": "INBOX\r\nA1 DELETE INBOX"},
    ],
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(ValidationError) as error:
        MailboxSettings(**{"name": "A", "address": "a@b.example", "imap": "x"} | wrong)
    assert "secret" not in str(error.value)


async def test_each_failure_names_its_cause_and_no_secret(account, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    dovecot = account.dovecot
    for words, settings in {
        "does not accept the login": {"password": "not sesame"},
        "No password is saved": {"password": ""},
        "No mail server answers at imap": {"imap": f"imap://127.0.0.1:{free_port()}"},
        "No mail server answers at smtp": {"smtp": f"smtp://127.0.0.1:{free_port()}"},
        "does not speak TLS": {"imap": f"127.0.0.1:{dovecot.port}"},
        'cannot open the folder "Büro"': {"folder": "Büro"},
        "no file of PEM": {"ca_file": dovecot.folder / "config"},
    }.items():
        status, _ = await account.check(**settings)
        assert words in status.detail
        assert not status.ok
    assert (await account.check(dovecot.OTHER_PASSWORD, username="user0@example.org"))[0].ok
    assert "sesame" not in caplog.text
    monkeypatch.setattr(imap, "DONE_WITHIN_S", 0.1)
    async with relay(dovecot.port) as line:
        line.hang()
        status, _ = await account.check(imap=f"imap://127.0.0.1:{line.port}")
        assert "No mail server answers" in status.detail


async def test_a_letter_arrives_as_it_was_approved_and_is_kept(account):
    text = "Grüße!\n.\r\nBcc: spy@example.org\n\nFrom me " + "long " * 300
    subjects = ["Tee für zwei", "Hi\r\nBcc: spy@example.org", "=?utf-8?q?a=0D=0ABcc:_spy@x?="]
    with running_post_office() as office:
        async with account.open(smtp=f"127.0.0.1:{office.port}") as mailbox:
            for subject in subjects:
                await mailbox.send(Letter([GRAN], subject, text, "<1@example.org>"))
            async with asyncio.timeout(30):
                while len(account.files(".Sent")) < len(subjects):  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
    messages = [message_from_bytes(one.content, policy=policy.default) for one in office.received]
    assert [one.rcpt_tos for one in office.received] == [[GRAN.address]] * 3
    assert messages[0]["Subject"] == subjects[0]
    for one in messages:
        assert "Bcc" not in one
        assert one.get_content().splitlines() == text.splitlines()
        assert [to.display_name for to in one["To"].addresses] == [GRAN.name]
        assert one["In-Reply-To"] == "<1@example.org>"


async def test_a_letter_goes_to_all_or_none_and_never_twice(account):
    with running_post_office() as office:
        async with account.open(smtp=f"127.0.0.1:{office.port}") as mailbox:
            unknown = Contact(name="Nobody", address="nobody@example.org")
            with pytest.raises(MailError, match="550"):
                await mailbox.send(Letter([GRAN, unknown], "Hi", "Hi"))
            assert not office.received
            office.hangs_up = True
            with pytest.raises(MailError) as error:
                await mailbox.send(Letter([GRAN], "Hi", "Hi"))
            assert (error.value.why, len(office.received)) == ("unsure", 1)


def test_connect_saves_a_password_that_works_for_those_servers_alone(account, roomtone, tmp_path):  # noqa: F811
    def configure(port):
        (tmp_path / "house.toml").write_text(
            f'data_dir = "data"\ntimezone = "UTC"\n[[mailbox]]\nname = "Family"\n'
            f'address = "{account.address}"\nimap = "imap://127.0.0.1:{account.dovecot.port}"\n'
            f'smtp = "127.0.0.1:{port}"'
        )

    def saved():
        return list(tmp_path.glob("data/connections/*"))

    with running_post_office() as office, running_post_office() as other:
        configure(office.port)
        assert roomtone("connect", "mail", typed=b"wrong\n").failure
        assert not saved()
        assert not roomtone("connect", "mail", typed=PASSWORD.encode() + b"\n").failure
        assert [one.stat().st_mode & 0o777 for one in saved()] == [0o600]
        assert "Connected" in roomtone("connect", "mail").out
        configure(other.port)
        assert roomtone("connect", "mail").failure
        assert not other.passwords + office.received
    roomtone("connect", "mail", "--forget")
    assert not saved()
