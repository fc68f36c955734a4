"""Opens one MQTT connection from a broker's settings."""

import ssl
import struct
import time
from collections.abc import Callable

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import MQTTException, Properties
from paho.mqtt.reasoncodes import ReasonCode

from bankside.errors import InputError
from bankside.site.links import BrokerSettings
from bankside.site.secrets import credential_path, read_password

CONNECT_TIMEOUT_S = 10.0
SESSION_EXPIRY_S = 7 * 86400
LARGEST_PACKET_BYTES = 1 << 20  # an MQTT 5 broker keeps anything larger off a metered link
REFUSED_LOGIN = ("Bad user name or password", "Not authorized")


class BrokerError(Exception):
    """The broker cannot be used now. The message gives the cause and the remedy."""


class RefusalError(BrokerError):
    """The broker is there, and trying again soon will only cost data."""


def new_client(broker: BrokerSettings, client_id: str = "", *, persistent: bool = False) -> Client:
    """A client with its login and TLS set up. Raises InputError for an unusable file."""
    client = Client(
        CallbackAPIVersion.VERSION2,
        client_id,
        clean_session=None if broker.version == "5" else not persistent,
        protocol=MQTTv5 if broker.version == "5" else MQTTv311,
        reconnect_on_failure=False,
    )
    client.connect_timeout = CONNECT_TIMEOUT_S
    if broker.username:
        password = read_password(broker.password_file) if broker.password_file else None
        client.username_pw_set(broker.username, password)
    if broker.tls:
        client.tls_set_context(_tls_context(broker))
    return client


def connect(
    client: Client,
    broker: BrokerSettings,
    *,
    persistent: bool = False,
    on_new_session: Callable[[], None] = lambda: None,
) -> Client:
    """Returns `client` once the broker has accepted it. The caller then drives `client.loop()`."""
    answers: list[tuple[ReasonCode, bool]] = []
    client.on_connect = lambda _client, _data, flags, reason, _: answers.append(
        (reason, flags.session_present)
    )
    try:
        if broker.version == "5":
            properties = Properties(PacketTypes.CONNECT)
            properties.SessionExpiryInterval = SESSION_EXPIRY_S if persistent else 0
            properties.MaximumPacketSize = LARGEST_PACKET_BYTES
            properties.ReceiveMaximum = 65535
            client.connect(
                broker.host,
                broker.port,
                broker.keepalive_s,
                clean_start=not persistent,
                properties=properties,
            )
        else:
            client.connect(broker.host, broker.port, broker.keepalive_s)
    except ssl.SSLCertVerificationError as error:
        raise RefusalError(
            f"The certificate of broker {broker.address} is not trusted: {error.verify_message}. "
            "Check ca_file, host and this machine's clock."
        ) from None
    except (OSError, UnicodeError) as error:
        raise BrokerError(
            f"Cannot reach broker {broker.address}: {error}. Check host, port, tls and the network."
        ) from None
    deadline_s = time.monotonic() + CONNECT_TIMEOUT_S
    while not answers and time.monotonic() < deadline_s and poll(client, 0.2):
        pass
    reason, resumed = answers[0] if answers else (None, False)
    if reason is None or reason.is_failure:
        hang_up(client)
        raise _failure(broker, None if reason is None else str(reason))
    if not resumed:
        on_new_session()
    return client


def poll(client: Client, timeout_s: float) -> bool:
    """Reads and writes what is ready. False once the connection is of no more use."""
    try:
        return not client.loop(timeout_s)
    except (MQTTException, struct.error, LookupError, UnicodeError):  # paho's ways to meet a malformed packet
        return False


def hang_up(client: Client) -> None:
    """Closes the socket without a goodbye, so that the broker publishes the last will."""
    if (socket := client.socket()) is not None:
        socket.close()


def _failure(broker: BrokerSettings, reason: str | None) -> BrokerError:
    name = f"Broker {broker.address}"
    remedy = 'Check port, tls and cert_file; a broker without MQTT 5 needs version: "3.1.1".'
    if reason in REFUSED_LOGIN:
        return RefusalError(f"{name} refused the login. Check username and password_file.")
    if reason:
        return RefusalError(f"{name} refused the connection ({reason}). {remedy}")
    return BrokerError(f"{name} did not answer as an MQTT broker. {remedy}")


def _tls_context(broker: BrokerSettings) -> ssl.SSLContext:
    ca, cert, key = (
        path and credential_path(path) for path in (broker.ca_file, broker.cert_file, broker.key_file)
    )
    try:
        context = ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise InputError(f"{ca}: {error.strerror}. ca_file must be a readable PEM certificate.") from None
    if cert:
        try:
            context.load_cert_chain(cert, key, password="")  # never prompt
        except OSError as error:
            raise InputError(
                f"{cert}, {key or 'no key_file'}: {error.strerror}. "
                "cert_file and key_file must be a readable PEM certificate and its unencrypted key."
            ) from None
    if not broker.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context
