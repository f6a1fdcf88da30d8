"""A connection to an MQTT broker that comes back by itself."""

import os
import queue
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from rotorscope.errors import InputError, import_extra
from rotorscope.monitor.health import Health

CONNECT_SECONDS = 10
PASSWORD_VARIABLE = "ROTORSCOPE_MQTT_PASSWORD"
_PORTS = {"mqtt": 1883, "tcp": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    secure: bool
    topic: str
    user: str | None
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "Broker":
        with suppress(ValueError):
            parts = urlsplit(url, allow_fragments=False)
            if parts.hostname and parts.scheme in _PORTS:
                return cls(
                    parts.hostname,
                    parts.port or _PORTS[parts.scheme],
                    parts.scheme == "mqtts",
                    unquote(parts.path[1:]).rstrip("/"),
                    parts.username and unquote(parts.username),
                    unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE),
                )
        raise InputError("The MQTT address cannot be read. Give mqtt[s]://[USER@]HOST[:PORT][/TOPIC].")

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def connect(self, health: Health, subscription: tuple[str, Callable[[Any], None]] | None = None) -> Any:
        """A running paho client. The first connection must succeed; later ones are retried for ever."""
        mqtt = import_extra("paho.mqtt.client", "mqtt")
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        kind = "mqtt-input" if subscription else "mqtt-output"
        first_answer: queue.Queue[Any] = queue.Queue(1)

        def answered(reason: Any) -> None:
            with suppress(queue.Full):
                first_answer.put_nowait(reason)
            if not reason.is_failure:
                health.resolve(kind, f"The MQTT broker at {self} is back.")

        def connected(_client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
            if subscription and not reason.is_failure:
                client.subscribe(subscription[0], qos=1)
            else:
                answered(reason)

        if self.user:
            client.username_pw_set(self.user, self.password)
        if self.secure:
            client.tls_set()
        if subscription:
            client.on_message = lambda _client, _data, message: subscription[1](message)
        client.on_connect = connected
        client.on_subscribe = lambda _client, _data, _id, reasons, _properties: answered(reasons[0])
        client.reconnect_delay_set(1, 5)
        try:
            client.connect(self.host, self.port, keepalive=30)
            client.loop_start()
            if (reason := first_answer.get(timeout=CONNECT_SECONDS)).is_failure:
                raise ConnectionError(reason)
        except (OSError, ValueError, queue.Empty) as error:
            disconnect(client)
            raise InputError(
                f"The MQTT broker at {self} cannot be used ({str(error) or 'no answer'}). Check that it "
                "runs, and the address, user and password."
            ) from error
        client.on_disconnect = lambda *_: health.report(
            kind, f"Lost the MQTT broker at {self}. Reconnecting."
        )
        return client


def disconnect(client: Any) -> None:
    client.on_disconnect = None
    client.disconnect()
    client.loop_stop()
