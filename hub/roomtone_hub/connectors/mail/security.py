"""What IMAP and SMTP share: whom to trust, and what to say when a connection fails."""

import ssl
from functools import cache
from pathlib import Path

from roomtone_hub.config.mail import Server
from roomtone_hub.skills.mail.messages import MailError

CURE = "Give its password under Settings, or run `roomtone connect mail`."


@cache
def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Call it on a thread. Raises `MailError`."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError:
        raise MailError("unsafe", f"ca_file: {ca_file} is no file of PEM certificates.") from None


def no_starttls(server: Server) -> MailError:
    return MailError("unsafe", f"{server} offers no STARTTLS, so it was not given the password.")


def bad_login(server: Server, password: str) -> MailError:
    if not password:
        return MailError("login", f"No password is saved for {server}. {CURE}")
    advice = "Gmail and iCloud need an app password."
    return MailError("login", f"{server} does not accept the login. {advice} {CURE}")


def unreachable(server: Server, error: BaseException | None) -> MailError:
    """It has none of the server's own words, which could repeat the password."""
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    if isinstance(error, ssl.SSLCertVerificationError):
        why = f"The certificate of {server} is not trusted: {error.verify_message.rstrip('.')}."
        return MailError("unsafe", f"{why} If the server is your own, set ca_file.")
    if isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER":
        cure = f"For STARTTLS, start its address with {server.scheme[:-1]}://"
        return MailError("unsafe", f"{server} does not speak TLS. {cure}")
    return MailError("away", f"No mail server answers at {server}. Check its name and port.")
