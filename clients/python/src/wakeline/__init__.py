"""Read Wakeline's feeds and recordings, and send streams into its pipelines."""

from wakeline.attachment import Attachment, attach
from wakeline.bunch import BadMessage, Bunch
from wakeline.recording import read
from wakeline.sender import Sender
from wakeline.subscription import Subscription, subscribe

__all__ = ["Attachment", "BadMessage", "Bunch", "Sender", "Subscription", "attach", "read", "subscribe"]
