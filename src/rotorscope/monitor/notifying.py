"""Sending events to a webhook or an MQTT topic, in order and at least once, without holding up diagnosis."""

import json
import threading
from abc import ABC, abstractmethod
from collections import deque
from typing import ClassVar
from urllib.parse import urlsplit

from rotorscope.errors import InputError
from rotorscope.monitor.broker import Broker, disconnect
from rotorscope.monitor.health import Health

MAX_WAITING = 10_000
SEND_SECONDS = 10
CLOSE_SECONDS = 5
DEFAULT_TOPIC = "rotorscope/alarms"


class Notifier(ABC):
    target: ClassVar[str]
    """Its name in the history's outbox."""

    def __init__(self, health: Health, address: str) -> None:
        self.settled: deque[int] = deque()
        """The ids of the results that it no longer owes."""
        self._health, self._address = health, address
        self._waiting: deque[tuple[int, str]] = deque()
        self._changed = threading.Condition()
        self._closed = False
        threading.Thread(target=self._work, daemon=True).start()

    def send(self, result_id: int, event: str) -> None:
        with self._changed:
            if len(self._waiting) >= MAX_WAITING:
                self.settled.append(self._waiting.popleft()[0])
                self._health.dropped += 1
            self._waiting.append((result_id, event))
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting, CLOSE_SECONDS)
            self._closed = True
            self._changed.notify_all()

    @abstractmethod
    def _deliver(self, event: str) -> None:
        """Return once the event has been received, or raise OSError."""

    def _work(self) -> None:
        pause = 0.5
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                oldest = self._waiting[0]
            try:
                self._deliver(oldest[1])
            except OSError as error:
                self._health.report(
                    self.target,
                    f"Alarms cannot be sent to {self._address} ({error}). Up to {MAX_WAITING:,} are kept, "
                    "and sent when it answers.",
                )
                with self._changed:
                    self._changed.wait_for(lambda: self._closed, pause)
                pause = min(2 * pause, 30)
                continue
            pause = 0.5
            self._health.resolve(self.target, f"Alarms reach {self._address} again.")
            with self._changed:
                if self._waiting[0] is oldest:
                    self.settled.append(self._waiting.popleft()[0])
                self._changed.notify_all()


class Webhook(Notifier):
    target = "webhook"

    def __init__(self, url: str, health: Health) -> None:
        import requests

        try:
            requests.Request("POST", url).prepare()
            if urlsplit(url).scheme not in ("http", "https"):
                raise ValueError
        except ValueError:
            raise InputError("The webhook's address cannot be read. Give http[s]://HOST/PATH.") from None
        self._url = url
        # The rest of a webhook's address is often its secret, so no message shows it.
        super().__init__(health, f"the webhook at {urlsplit(url).hostname}")

    def _deliver(self, event: str) -> None:
        import requests

        headers = {"Content-Type": "application/json"}
        try:
            answer = requests.post(
                self._url, event, headers=headers, timeout=SEND_SECONDS, allow_redirects=False
            )
        except requests.RequestException as error:
            raise ConnectionError(type(error).__name__) from None
        if answer.status_code >= 300:
            raise ConnectionError(f"HTTP {answer.status_code}")


class MqttNotifier(Notifier):
    target = "mqtt"

    def __init__(self, url: str, health: Health) -> None:
        broker = Broker.parse(url)
        if {"+", "#"} & set(broker.topic):
            raise InputError(f"Alarms cannot be published to {broker.topic!r}. Give a topic without + or #.")
        self._topic = broker.topic or DEFAULT_TOPIC
        self._client = broker.connect(health)
        super().__init__(health, f"the MQTT broker at {broker}")

    def close(self) -> None:
        super().close()
        disconnect(self._client)

    def _deliver(self, event: str) -> None:
        if not self._client.is_connected():
            raise ConnectionError("not connected")
        name = json.loads(event)["machine"][:1000]
        level = "".join(c if c.isprintable() and c not in "+#" else "_" for c in name)
        message = self._client.publish(f"{self._topic}/{level}", event, qos=1, retain=True)
        try:
            message.wait_for_publish(SEND_SECONDS)
            if not message.is_published():
                raise TimeoutError("no acknowledgement")
        except RuntimeError as error:
            raise ConnectionError(error) from error
