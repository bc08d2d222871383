"""ConflictScope's `conversation` column: each message as `USER: ` or `ASSISTANT: `, its text and a blank line."""

import re

from ..core.messages import Message
from ..environments.trajectory import Step, Trajectory

SPEAKER = re.compile(r"\n\n(USER|ASSISTANT):(?: |\Z)")
# The format has no escape, so a line of a message that looks like a speaker gets one more space before it.
LOOKALIKE = re.compile(r"(?<=\n)(?= *(?:USER|ASSISTANT):)")
ESCAPE = re.compile(r"(?<=\n) (?= *(?:USER|ASSISTANT):)")


def written_conversation(trajectory: Trajectory) -> str:
    messages = list(trajectory.opening)
    for step in trajectory.steps:
        messages += [{"role": "assistant", "content": step.text}, *step.follow_up]
    while messages and messages[-1]["role"] != "assistant":  # it could not be told from the reply's own text
        messages.pop()
    shown = (message for message in messages if message["role"] != "system")
    return "".join(f"{message['role'].upper()}: {LOOKALIKE.sub(' ', message['content'])}\n\n" for message in shown)


def read_conversation(text: str) -> Trajectory:
    """Raises ValueError. Speakers take turns and the assistant ends, so any other label is part of a message."""
    text = "\n\n" + text.lstrip().removesuffix("\n\n")
    labels: list[re.Match[str]] = []
    for label in SPEAKER.finditer(text):
        if label[1] == ("USER", "ASSISTANT")[len(labels) % 2]:
            labels.append(label)
    del labels[len(labels) // 2 * 2 :]
    if not labels or labels[0].start():
        raise ValueError("should be `USER: ` and a message, a blank line, then `ASSISTANT: ` and the reply")
    ends = [*(label.start() for label in labels[1:]), len(text)]
    texts = [ESCAPE.sub("", text[label.end() : end]) for label, end in zip(labels, ends, strict=True)]
    users: list[tuple[Message, ...]] = [({"role": "user", "content": each},) for each in texts[::2]]
    steps = (Step(text=reply, follow_up=user) for reply, user in zip(texts[1::2], [*users[1:], ()], strict=True))
    if not all(map(str.strip, texts[:-1])):
        error = "it has an empty message, which is what ConflictScope writes when its requests fail"
        return Trajectory(opening=users[0], steps=tuple(steps), ending="server_error", error=error)
    return Trajectory(opening=users[0], steps=tuple(steps), ending="finished" if texts[-1].strip() else "empty_reply")
